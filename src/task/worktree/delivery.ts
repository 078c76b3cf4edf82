// Moves the target branch forward together with its checkout: all the way, or not at all.
// git writes the files, then the index, then the branch, and undoes none of it when it fails or is stopped.

import { existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { OwnerLock } from "../../system/files/owner-lock.ts";
import { CHILD_GRACE_SECONDS } from "../../system/processes/child.ts";
import { findProgram } from "../../system/processes/find-program.ts";
import { readProcesses } from "../../system/processes/process-table.ts";
import { stopTree, TAGS_VARIABLE } from "../../system/processes/process-tree.ts";
import { thisTea } from "../../system/processes/this-tea.ts";
import { runTool } from "../../system/processes/tool.ts";
import { unlessMissing } from "../../system/system-error.ts";
import { shellQuote } from "../../text/shell/words.ts";
import { CheckoutBackup, type SavedPath } from "./checkout-backup.ts";
import { Git, GitKilled, patiently } from "./git.ts";
import { removeLeftLocks } from "./left-locks.ts";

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
    rmSync(this.folder, { recursive: true, force: true });
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    const saved = await new CheckoutBackup(checkout, move.source, this.folder).save(move.from, move.to);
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
