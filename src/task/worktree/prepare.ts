// Makes a worktree ready for its first step, with `copy` and `setup`.

import { cpSync, existsSync, readlinkSync, symlinkSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { isWithin } from "../../system/files/paths.ts";
import { reasonOf } from "../../system/system-error.ts";
import { globsIn, isExclusion, pathspecsOf } from "../../text/pathspecs.ts";
import { shorten } from "../../text/printable.ts";
import { say } from "../announce.ts";
import type { TaskContext } from "../healing.ts";
import { digest, TaskFailure } from "../task.ts";
import { copyEntry, makeRoom, statsOf } from "./files.ts";
import { Git } from "./git.ts";
import type { Twins } from "./leads-back.ts";
import type { Worktree } from "./worktree.ts";

const TEAS_OWN = /(?:^|\/)\.(?:tea|sandbox)(?:\/|$)/;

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

/** The globs start at `from`, in the checkout. */
export async function copyFiles(list: string, from: string, { checkout, worktree }: Twins): Promise<void> {
  const globs = globsIn(list);
  const here = new Git(from);
  const tracked = new Set(await new Git(worktree).list("ls-files"));
  for (const glob of globs.filter((each) => !isExclusion(each))) {
    const found = await here.list(
      "ls-files",
      "--others",
      "--full-name",
      "--",
      ...pathspecsOf([glob, ...globs.filter(isExclusion)]),
    );
    const names = found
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

/** Once for each worktree, unless it did not finish or has been changed. */
export async function prepare(
  { task, progress, steps }: Omit<TaskContext, "askMode">,
  worktree: Worktree,
): Promise<void> {
  const { copy, setup } = task;
  const given = digest(copy, setup);
  const { prepared, beforeSetup } = progress.record;
  const isReady = (copy ?? setup) === undefined || prepared === given;
  if (isReady && !beforeSetup) return;
  // It is kept through a crash, after which half a setup would pass for the task's own work.
  const tree = beforeSetup ?? (await worktree.commits.stage());
  try {
    if (isReady) return;
    progress.save({ beforeSetup: tree, prepared: undefined });
    steps.enter("setup");
    const from = join(worktree.checkout, relative(worktree.path, steps.directory));
    if (copy !== undefined && existsSync(from)) await copyFiles(copy, from, worktree.twins);
    const env = { TEA_CHECKOUT: worktree.checkout };
    const code = setup === undefined ? 0 : await steps.run("setup", setup, task.shell, { env });
    if (code !== 0) throw new TaskFailure(`The step "setup" failed with exit code ${code}`);
    // The links that this mends are no step's writing.
    worktree.leadHere(steps.directory);
    worktree.ignored.vouchForOverlay();
    progress.save({ prepared: given, outputs: steps.outputs() });
  } finally {
    const unignored = await worktree.commits.overlay.learn(tree);
    progress.save({ beforeSetup: undefined });
    if (unignored.length > 0) say(`What the setup did to these is not committed: ${shorten(unignored.join(" "), 300)}`);
  }
}
