// Moves the target branch forward together with its checkout: all the way, or not at all.
// git writes the files, then the index, then the branch, and undoes none of it when it fails or is stopped.

import { existsSync, mkdirSync, readFileSync, rmdirSync, rmSync, type Stats, statSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { OwnerLock } from "../../system/files/owner-lock.ts";
import { CHILD_GRACE_SECONDS } from "../../system/processes/child.ts";
import { findProgram, thisTea } from "../../system/processes/find-program.ts";
import { readProcesses } from "../../system/processes/process-table.ts";
import { stopTree, TAGS_VARIABLE } from "../../system/processes/process-tree.ts";
import { runTool } from "../../system/processes/tool.ts";
import { unlessMissing } from "../../system/system-error.ts";
import { shellQuote } from "../../text/shell/words.ts";
import { contentOf, copyFileOrLink, statsOf } from "./folder.ts";
import { Git, GitKilled, LOCKED_WITHIN_MS, patiently } from "./git.ts";

// Removes the locks that a git left when it was killed in a fast-forward, and none that another git may hold.

/** Only once that git is gone. `begunAt` is by the file system's clock. */
async function removeLeftLocks(
  checkout: Git,
  { target, from, to }: Readonly<Record<"target" | "from" | "to", string>>,
  begunAt: number,
): Promise<void> {
  const words = ["ORIG_HEAD", "index", `refs/heads/${target}`, "HEAD"].flatMap((name) => [
    "--git-path",
    `${name}.lock`,
  ]);
  const paths = (await checkout.ask("rev-parse", ...words))?.split("\n") ?? [];
  const [original, index, branch, head] = paths.map((name) => {
    const path = resolve(checkout.directory, name);
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats || stats.mtimeMs < begunAt) return undefined;
    const content = unlessMissing(() => readFileSync(path, "latin1").trim());
    return { path, content, isEarly: stats.mtimeMs - begunAt < LOCKED_WITHIN_MS };
  });
  // After a slow checkout these two come late, but only this merge writes its commit there.
  const wasMovingBranch = branch?.content === to;
  // git lets go of the index before it moves the branch.
  const hasMoved = (await checkout.ask("rev-parse", "HEAD")) === to;
  const left = [
    original?.isEarly && (original.content === "" || original.content === from) && original,
    !hasMoved && index?.isEarly && index.content === "" && index,
    (wasMovingBranch || (branch?.isEarly && branch.content === "")) && branch,
    (wasMovingBranch || head?.isEarly) && head?.content === "" && head,
  ];
  for (const lock of left) if (lock) rmSync(lock.path, { force: true });
}

// Saves the part of a checkout that a merge will write, and puts it back when git gives up half way.
// It keeps copies, since writing the old files anew would need the very filter that may have failed.

const LARGEST_COMPARED = 2 ** 28;

export interface SavedPath {
  readonly path: string;
  /** Its mode and object in the index before the merge, and after it. Undefined where it has no entry. */
  readonly before: string | undefined;
  readonly after: string | undefined;
  /** Undefined when there was no file. */
  readonly stamp: string | undefined;
}

function fileAt(path: string): Stats | undefined {
  const stats = statsOf(path);
  return stats?.isDirectory() ? undefined : stats;
}

const stampOf = (stats: Stats | undefined) => stats && `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.mode}`;

function copy(from: string, to: string): void {
  mkdirSync(dirname(to), { recursive: true });
  copyFileOrLink(from, to);
}

/** From the lines of `ls-files --stage` or `ls-tree`, each path's mode and object. */
function entries(lines: readonly string[]): Map<string, string> {
  return new Map(
    lines.map((line) => {
      const [, mode, object, path = ""] = /^(\d+) (?:blob |commit )?(\w+)[^\t]*\t(.*)$/s.exec(line) ?? [];
      return [path, `${mode} ${object}`];
    }),
  );
}

function removeEmptyFolders(root: string, path: string): void {
  try {
    for (let folder = dirname(path); folder !== "."; folder = dirname(folder)) rmdirSync(join(root, folder));
  } catch {
    // This one has something else in it.
  }
}

class CheckoutBackup {
  /** `source` is the worktree, which has the new files. */
  constructor(
    private readonly checkout: Git,
    private readonly source: string,
    private readonly copies: string,
  ) {}

  async save(from: string, to: string): Promise<SavedPath[]> {
    const { checkout } = this;
    rmSync(this.copies, { recursive: true, force: true });
    mkdirSync(this.copies, { recursive: true, mode: 0o700 });
    const before = entries(await checkout.list("ls-files", "--stage"));
    const after = entries(await checkout.list("ls-tree", "-r", to));
    return (await checkout.changedPaths(from, to)).map((path, number) => {
      const stamp = stampOf(fileAt(join(checkout.directory, path)));
      if (stamp) copy(join(checkout.directory, path), join(this.copies, String(number)));
      return { path, before: before.get(path), after: after.get(path), stamp };
    });
  }

  /** Undoes only what git did. What somebody has edited since stays as it is. */
  async restore(all: readonly SavedPath[], spared?: ReadonlySet<string>): Promise<void> {
    const saved = all.filter(({ path }) => !spared?.has(path));
    const root = this.checkout.directory;
    for (const each of saved) {
      const stats = fileAt(join(root, each.path));
      if (!stats || stampOf(stats) === each.stamp || !(await this.isFromMerge(each, stats))) continue;
      rmSync(join(root, each.path));
      removeEmptyFolders(root, each.path);
    }
    for (const [number, { path, stamp }] of all.entries())
      if (stamp && !spared?.has(path) && !statsOf(join(root, path)))
        copy(join(this.copies, String(number)), join(root, path));
    const now = entries(await this.checkout.list("ls-files", "--stage"));
    const lines = saved
      .filter(({ path, before, after }) => before !== after && now.get(path) === after)
      .map(({ path, before, after = "" }) => `${before ?? after.replace(/^\d+/, "0")}\t${path}\0`);
    if (lines.length > 0)
      await patiently(() => this.checkout.run(["update-index", "--replace", "-z", "--index-info"], lines.join("")));
  }

  /** True for the new file, and for the start of it. */
  private async isFromMerge({ path, after }: SavedPath, stats: Stats): Promise<boolean> {
    if (!after) return false;
    const original = fileAt(join(this.source, path));
    if (original && stats.size <= original.size && original.size <= LARGEST_COMPARED) {
      const start = contentOf(join(this.source, path), original).subarray(0, stats.size);
      if (start.equals(contentOf(join(this.checkout.directory, path), stats))) return true;
    }
    return after.endsWith(` ${await this.checkout.ask("hash-object", "--", path)}`);
  }
}

/**
 * git does not write a file that the index has already, so the checkout would lack the merged work. A person's git can
 * leave that behind, by writing back an index that it read during a merge that was then undone. Returns whether it had.
 */
async function unstageUnwritten(checkout: Git, from: string, saved: readonly SavedPath[]): Promise<boolean> {
  const staged = saved.filter(({ before, after }) => after !== undefined && before === after);
  if (staged.length === 0 || (await checkout.run(["rev-parse", "HEAD"])) !== from) return false;
  const written = new Set(await checkout.list("diff", "--name-only", "--no-renames", "--ignore-submodules=none", from));
  const paths = staged.flatMap(({ path }) => (written.has(path) ? [] : `:(literal)${path}\0`));
  const reset = ["reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul", from];
  if (paths.length > 0) await patiently(() => checkout.run(reset, paths.join("")));
  return paths.length > 0;
}

/** Arguments: the note, tea's pid, and the command to run if tea dies while the note is there. */
const WATCHER = `note=$1 pid=$2; shift 2
(while [ -e "$note" ]; do kill -0 "$pid" || exec "$@"; sleep 0.1; done) >/dev/null 2>&1 &`;

/**
 * `git merge` cannot be told where the branch must be, and would follow a person's reset or switch in that moment. But it
 * notes its start in ORIG_HEAD before it writes a file, and a hook may refuse that, or the move itself.
 * The user's own hook runs after this.
 */
const guardingHook = ({ from, to, target }: FastForward, own: string) => `#!/bin/sh
hook=${shellQuote(own)}/\${0##*/}
GIT_CONFIG_PARAMETERS=$(printf %s "$GIT_CONFIG_PARAMETERS" | sed "s/ *'core[.]hooksPath[='].*//")
[ -n "$GIT_CONFIG_PARAMETERS" ] || unset GIT_CONFIG_PARAMETERS
if [ "\${0##*/}" != reference-transaction ]; then exec "$hook" "$@"; fi
refs=$(cat)
[ "$1" != prepared ] || printf '%s\\n' "$refs" | while read -r _ new ref; do
  case $ref in
    ORIG_HEAD) [ "$new" = ${from} ] && [ "$(git symbolic-ref HEAD)" = ${shellQuote(`refs/heads/${target}`)} ] ;;
    refs/heads/*) [ "$new" != ${to} ] || [ "$ref" = ${shellQuote(`refs/heads/${target}`)} ] ;;
  esac || { : > "\${0%/*}/refused"; exit 1; }
done || exit 1
[ ! -x "$hook" ] || exec "$hook" "$@" <<END
$refs
END
`;
const HOOKS_OF_A_MERGE = ["post-merge", "post-index-change", "pre-auto-gc"];

export interface FastForward {
  readonly target: string;
  readonly from: string;
  readonly to: string;
  /** The worktree. */
  readonly source: string;
  /** That of the task's processes. */
  readonly tag: string;
}

interface Note extends FastForward {
  /** Relative to the git folder, with which it may be renamed. */
  readonly checkout: string;
  readonly saved: readonly SavedPath[];
}

export class Delivery {
  private readonly lock: OwnerLock;
  private readonly folder: string;
  /** It is there while a checkout may be half written. */
  private readonly noteFile: string;

  constructor(private readonly gitFolder: string) {
    this.lock = new OwnerLock(join(gitFolder, "tea/merge"));
    this.folder = join(gitFolder, "tea/delivery");
    this.noteFile = join(this.folder, "note.json");
  }

  /** One task merges at a time, and first clears up after one that was killed. */
  exclusively<T>(work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    return this.lock.hold(async () => {
      const text = unlessMissing(() => readFileSync(this.noteFile, "utf8"));
      if (text) await this.takeOver(JSON.parse(text));
      return work();
    }, signal);
  }

  /**
   * Only within `exclusively`. git refuses where it would touch an uncommitted change. False when a person has switched
   * or moved the branch meanwhile: git would merge into whatever is checked out.
   */
  async fastForward(directory: string, move: FastForward): Promise<boolean> {
    const checkout = new Git(directory);
    const backup = new CheckoutBackup(checkout, move.source, this.folder);
    const found = await backup.save(move.from, move.to);
    const saved = (await unstageUnwritten(checkout, move.from, found)) ? await backup.save(move.from, move.to) : found;
    const note: Note = { ...move, checkout: relative(this.gitFolder, directory), saved };
    writeFileAtomic.sync(this.noteFile, JSON.stringify(note));
    await this.leaveWatcher();
    const hooks = await this.guardingHooks(checkout, move);
    const place = await checkout.run(["rev-parse", "HEAD", "--symbolic-full-name", "HEAD"]);
    if (place !== `${move.from}\nrefs/heads/${move.target}`) {
      this.forget();
      return false;
    }
    try {
      const options = ["--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore"];
      await checkout
        .stoppedWith(move.tag)
        .withSetting(`core.hooksPath=${hooks}`)
        .run(["merge", ...options, move.to]);
    } catch (error) {
      if (error instanceof GitKilled) await this.removeLeftLocks(note);
      // A stop in the post-merge hook comes when all is done.
      if (!(await this.hasMoved(note))) {
        const wasRefused = existsSync(join(hooks, "refused"));
        await this.undo(note);
        if (wasRefused) return false;
        throw error;
      }
    }
    this.forget();
    return !(await this.takeBackIfAstray(note)) && this.hasMoved(note);
  }

  private async guardingHooks(checkout: Git, move: FastForward): Promise<string> {
    const own = resolve(checkout.directory, await checkout.run(["rev-parse", "--git-path", "hooks"]));
    const folder = join(this.folder, "hooks");
    mkdirSync(folder);
    for (const name of ["reference-transaction", ...HOOKS_OF_A_MERGE.filter((each) => findProgram(join(own, each)))])
      writeFileSync(join(folder, name), guardingHook(move, own), { mode: 0o700 });
    return folder;
  }

  /** Where git runs no such hook, a switch or a reset may have come in the last moment. The merge is then taken back. */
  private async takeBackIfAstray(note: Note): Promise<boolean> {
    const checkout = this.checkoutOf(note);
    const [head, branch] = (await checkout.ask("rev-parse", "HEAD", "--symbolic-full-name", "HEAD"))?.split("\n") ?? [];
    if (head !== note.to) return false;
    const moves = await checkout.ask(
      "log",
      "--walk-reflogs",
      "--no-show-signature",
      "-2",
      "--format=%H %gs",
      `${branch}`,
    );
    const [last = "", earlier = note.from] = moves?.split("\n") ?? [];
    const [was = note.from] = earlier.split(" ");
    // A branch that a person has made from the merge since is not tea's doing.
    if (!last.includes(`merge ${note.to}`) || (was === note.from && branch === `refs/heads/${note.target}`))
      return false;
    // Unlike a reset, this cannot drop a commit that the person makes just now.
    await patiently(() => checkout.run(["update-ref", "-m", "tea: undo a merge", `${branch}`, was, note.to]));
    await patiently(() => checkout.run(["read-tree", "-m", "-u", note.to, was]));
    return true;
  }

  /** It is neither a child nor tagged, so a stop that kills tea at once spares it. It ends with the merge. */
  private async leaveWatcher(): Promise<void> {
    const words = [this.noteFile, String(process.pid), ...thisTea(), "settle-merge", this.gitFolder];
    const environment = { ...process.env, [TAGS_VARIABLE]: undefined };
    await runTool("/bin/sh", ["-c", WATCHER, "sh", ...words], { environment, cwd: this.gitFolder });
  }

  private checkoutOf({ checkout }: Note): Git {
    return new Git(resolve(this.gitFolder, checkout));
  }

  private hasMoved(note: Note): Promise<boolean> {
    return this.checkoutOf(note).isAncestor(note.to, `refs/heads/${note.target}`);
  }

  private async takeOver(note: Note): Promise<void> {
    // By its words too, since macOS may hide its tag.
    const git = (await readProcesses()).find((entry) =>
      new RegExp(`--no-overwrite-ignore.${note.to}`).test(entry.commandLine()),
    );
    await stopTree({ tag: note.tag, root: git?.pid }, { seconds: CHILD_GRACE_SECONDS });
    const head = await this.checkoutOf(note).ask("rev-parse", "HEAD");
    if (head === note.from || head === note.to) await this.removeLeftLocks(note);
    if (!head || (await this.takeBackIfAstray(note)) || (await this.hasMoved(note))) return this.forget();
    // What somebody has committed since is theirs.
    const taken = new Set(await this.checkoutOf(note).changedPaths(note.from, head));
    await this.undo(note, taken);
  }

  private removeLeftLocks(note: Note): Promise<void> {
    return removeLeftLocks(this.checkoutOf(note), note, statSync(this.noteFile).mtimeMs);
  }

  private async undo(note: Note, spared?: ReadonlySet<string>): Promise<void> {
    await new CheckoutBackup(this.checkoutOf(note), note.source, this.folder).restore(note.saved, spared);
    this.forget();
  }

  private forget(): void {
    // The note first: without all its copies it could not be carried out.
    rmSync(this.noteFile, { force: true });
    rmSync(this.folder, { recursive: true, force: true });
  }
}
