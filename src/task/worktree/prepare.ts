// Makes a worktree ready for its first step, with `copy` and `setup`.

import { cpSync, existsSync, readlinkSync, symlinkSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { globFrom } from "../../system/files/glob.ts";
import { isWithin, realPath } from "../../system/files/paths.ts";
import { reasonOf } from "../../system/system-error.ts";
import { excludedBy, isExclusion, withoutBraces } from "../../text/globs.ts";
import { shorten } from "../../text/printable.ts";
import { splitWords } from "../../text/shell/words.ts";
import type { TaskContext } from "../steps.ts";
import { digest, say, TaskFailure } from "../task.ts";
import { copyEntry, makeRoom, statsOf } from "./folder.ts";
import { Git } from "./git.ts";
import type { Twins } from "./leads-back.ts";
import type { Worktree } from "./worktree.ts";

const TEAS_OWN = /(?:^|\/)\.(?:tea|sandbox)(?:\/|$)/;

const PATHS_AT_ONCE = 500;

const MANIFEST =
  /^(?:package\.json|.*[.-]lock(?:b|\.json|\.yaml)?|npm-shrinkwrap\.json|pnpm-workspace\.yaml|requirements.*\.txt|pyproject\.toml|setup\.(?:py|cfg)|Pipfile|environment\.ya?ml|Gemfile|go\.(?:mod|sum)|Cargo\.toml|composer\.json|mix\.exs|.*\.patch)$/;

function copyOne(checkout: string, worktree: string, name: string): void {
  const from = join(checkout, name);
  const stats = statsOf(from);
  const linked = stats?.isSymbolicLink() ? resolve(dirname(from), readlinkSync(from)) : undefined;
  // A relative link that leaves the checkout would lead nowhere from the worktree.
  if (linked && !isWithin(linked, checkout)) symlinkSync(linked, makeRoom(worktree, name));
  // git lists a repository inside the checkout as one entry.
  else if (stats?.isDirectory()) cpSync(from, makeRoom(worktree, name), { recursive: true, verbatimSymlinks: true });
  else if (stats) copyEntry(from, worktree, name);
}

/** Of what a glob matches, all that git does not track. The paths start at the checkout's top. */
async function untrackedAt(from: string, globs: readonly string[]): Promise<string[]> {
  const matched = new Set(globFrom(from, globs, { folders: "name", hidden: true, keepsLinks: true }));
  const paths = [...matched].flatMap((path) => (matched.has(dirname(path)) ? [] : `:(literal)${path}`));
  const found: string[][] = [];
  while (paths.length > 0)
    found.push(
      await new Git(from).list("ls-files", "--others", "--full-name", "--", ...paths.splice(0, PATHS_AT_ONCE)),
    );
  return found.flat();
}

/** The globs start at `from`, in the checkout. */
export async function copyFiles(list: string, from: string, { checkout, worktree }: Twins): Promise<void> {
  const globs = splitWords(list) ?? [];
  const [isExcluded, top] = [excludedBy(globs, realPath(from)), realPath(checkout)];
  const tracked = new Set(await new Git(worktree).list("ls-files"));
  for (const glob of globs.filter((each) => !isExclusion(each)).flatMap(withoutBraces)) {
    const names = (await untrackedAt(from, [glob, ...globs.filter(isExclusion)]))
      .filter((name) => !isExcluded(join(top, name)))
      .map((name) => name.replace(/\/$/, ""))
      .filter((name) => !TEAS_OWN.test(name) && !tracked.has(name));
    if (names.length === 0) say(`Nothing to copy for ${glob}: the checkout has no such file outside git.`);
    try {
      for (const name of names) copyOne(checkout, worktree, name);
    } catch (error) {
      throw new TaskFailure(`Cannot copy ${glob} into the worktree: ${reasonOf(error)}`);
    }
  }
}

/** A digest of what `setup` reads of a tree: the manifests of packages, and the files that its text names. */
export async function inputsOfSetup({ task, steps }: TaskContext, { git, path: top }: Worktree, tree: string) {
  const { setup } = task;
  if (setup === undefined) return digest();
  const words = [
    ...setup.replace(/>+\s*\S+/g, "").split(/[\s"'=;&|<>()]+/),
    ...(/\bmake\b/.test(setup) ? ["Makefile"] : []),
  ];
  const named = new Set(words.map((word) => relative(top, resolve(steps.directory, word))));
  const entries = await git.list("ls-tree", "-r", tree);
  const isInput = (path: string) => named.has(path) || MANIFEST.test(basename(path));
  return digest(entries.filter((entry) => isInput(entry.slice(entry.indexOf("\t") + 1))));
}

/** Runs `copy` and `setup`, and returns the exit code. */
export async function prepareAnew(context: TaskContext, worktree: Worktree, log?: string): Promise<number> {
  const { task, progress, steps } = context;
  const { copy, setup } = task;
  // It is kept through a crash, after which half a setup would pass for the task's own work.
  const tree = progress.record.beforeSetup ?? (await worktree.commits.stage());
  progress.save({ beforeSetup: tree, preparedFor: "" });
  let code: number;
  try {
    steps.enter("setup");
    const from = join(worktree.checkout, relative(worktree.path, steps.directory));
    if (copy !== undefined && existsSync(from)) await copyFiles(copy, from, worktree.twins);
    const env = { TEA_CHECKOUT: worktree.checkout };
    code = setup === undefined ? 0 : await steps.run("setup", setup, { env, log });
    // The links that this mends are no step's writing.
    if (code === 0) worktree.leadHere(steps.directory);
  } finally {
    await learnOverlay(context, worktree, tree);
  }
  worktree.ignored.vouchForOverlay();
  if (code === 0) {
    const preparedFor = await inputsOfSetup(context, worktree, tree);
    progress.save({ prepared: digest(copy, setup), preparedFor, outputs: steps.outputs() });
  }
  return code;
}

async function learnOverlay({ progress }: TaskContext, worktree: Worktree, tree: string): Promise<void> {
  const unignored = await worktree.commits.overlay.learn(tree);
  progress.save({ beforeSetup: undefined });
  if (unignored.length > 0) say(`What the setup did to these is not committed: ${shorten(unignored.join(" "), 300)}`);
}

/** Once for each worktree, unless it did not finish or has been changed. */
export async function prepare(context: TaskContext, worktree: Worktree): Promise<void> {
  const { copy, setup } = context.task;
  const { prepared, beforeSetup } = context.progress.record;
  if ((copy ?? setup) === undefined || prepared === digest(copy, setup))
    return beforeSetup ? learnOverlay(context, worktree, beforeSetup) : undefined;
  context.progress.save({ prepared: undefined });
  const code = await prepareAnew(context, worktree);
  if (code !== 0) throw new TaskFailure(`The step "setup" failed with exit code ${code}`);
}
