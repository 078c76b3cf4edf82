// The commits that tea makes in a worktree, with the user's hooks and signature.

import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { shellQuote } from "../../text/shell/words.ts";
import { say } from "../announce.ts";
import { forgetGuarded } from "../guarded-files.ts";
import type { Progress } from "../progress.ts";
import { TaskFailure } from "../task.ts";
import { signatureOf, statsOf } from "./files.ts";
import { type Git, partingFrom, patiently } from "./git.ts";
import { Overlay } from "./overlay.ts";
import { stageSubmodules, updateSubmodules } from "./submodules.ts";

const unmerged = (git: Git) => git.list("diff", "--name-only", "--diff-filter=U");

const hasMarks = (git: Git, file: string) =>
  statsOf(join(git.directory, file))?.isFile() === true &&
  /^<{7} /m.test(readFileSync(join(git.directory, file), "utf8"));

/** Has the conflicts in these files resolved. False when it gave up. */
export type Resolver = (files: readonly string[]) => Promise<boolean>;

/** The files of a merge that still have conflict marks. */
export async function unresolvedIn(git: Git): Promise<string[]> {
  const isMerging = await git.ask("rev-parse", "--verify", "--quiet", "MERGE_HEAD");
  // `git add` ends a conflict, marks and all.
  const staged = isMerging ? await git.list("diff-index", "--cached", "--name-only", "-G^<<<<<<< ", "HEAD") : [];
  return [...new Set([...(await unmerged(git)), ...staged])].filter((file) => hasMarks(git, file));
}

export class Commits {
  private readonly stoppable: Git;
  /** The staged files that still have edits of `setup`. */
  private mixed: readonly string[] = [];

  constructor(
    private readonly git: Git,
    private readonly target: string,
    private readonly progress: Progress,
    tag: string,
  ) {
    this.stoppable = git.stoppedWith(tag);
  }

  head(): Promise<string> {
    return this.git.run(["rev-parse", "HEAD"]);
  }

  get overlay(): Overlay {
    return new Overlay(this.stoppable, this.progress.folder);
  }

  /** Stages all that is neither ignored nor from `copy` or `setup`, and returns that tree. */
  async stage(): Promise<string> {
    const { overlay } = this;
    await patiently(() => overlay.addTheRest());
    if (!overlay.isEmpty)
      this.mixed = await patiently(async () => overlay.unstage(await partingFrom(this.git, this.target)));
    await stageSubmodules(this.git);
    return this.git.run(["write-tree"]);
  }

  /** True when a hook changed something. */
  async commit(message: string): Promise<boolean> {
    const { git } = this;
    const merging = await git.ask("rev-parse", "--verify", "--quiet", "MERGE_HEAD");
    const unresolved = await unresolvedIn(git);
    if (unresolved.length > 0) throw this.conflict(unresolved, merging ?? this.target);
    const committed = () => git.run(["rev-parse", "HEAD^{tree}"]);
    if (!merging) await this.dropOverlayFromHistory();
    const staged = await this.stage();
    if (staged === (await committed()) && !merging) return false;
    // git takes a commit for empty when all that it changes is a submodule that it is set to ignore.
    await patiently(() => this.stoppable.run(["commit", "--quiet", "--allow-empty", "--file=-"], message));
    for (const path of this.mixed) say(`${path} is committed whole: a step changed the same lines as the setup.`);
    if (staged === (await committed())) return false;
    // A hook may have run `git add --all`.
    if (!this.overlay.isEmpty && (await this.stage()) !== (await committed()))
      await this.stoppable.run(["commit", "--quiet", "--amend", "--no-edit", "--no-verify", "--allow-empty"]);
    return true;
  }

  /** A step's own commits are undone if they hold such files: a later commit would only hide a secret. Its work stays. */
  async dropOverlayFromHistory(): Promise<void> {
    const { git, overlay } = this;
    if (overlay.isEmpty) return;
    const options = ["--format=", "--name-only", "--no-renames", "--no-show-signature", "-c"];
    const paths = await git.list("log", ...options, "HEAD", `^refs/heads/${this.target}`, "--");
    if (paths.some((path) => overlay.touches(path)))
      await git.run(["update-ref", "HEAD", await partingFrom(git, this.target)]);
  }

  /** Merges in the worktree, where a conflict harms nobody. One that stays unresolved is undone, and thrown. */
  async catchUp(tip: string, message: string, resolver?: Resolver): Promise<void> {
    const { git, progress, overlay } = this;
    const work = await this.head();
    progress.save({ beforeCatchUp: work });
    try {
      await overlay.lift(tip);
      const options = ["--no-ff", "--no-edit", "--no-squash", "--no-autostash", "--commit"];
      await patiently(() => this.stoppable.run(["merge", ...options, "-m", message, tip])).catch(async (error) => {
        const files = await unmerged(git);
        if (files.length === 0) throw error;
        if (!resolver || !(await this.resolve(files, tip, resolver))) throw this.conflict(files, tip);
        await patiently(() => overlay.addTheRest());
        await overlay.unstageAdded(tip);
        await stageSubmodules(git);
        await this.stoppable.run(["commit", "--quiet", "--allow-empty", "--file=-"], message);
      });
      await updateSubmodules(this.stoppable);
      await overlay.layAgain();
      // The hooks may have added to the message.
      await this.joinTo(tip, work, await git.run(["log", "-1", "--no-show-signature", "--format=%B"]));
    } catch (error) {
      await this.undoCatchUp();
      throw error;
    }
    // The target may have taken in some of the overlay, which must then not be taken out of it again.
    const beforeSetup = overlay.isEmpty ? undefined : await this.head();
    progress.save({ beforeCatchUp: undefined, beforeSetup });
    if (beforeSetup) await overlay.learn(beforeSetup);
    progress.save({ beforeSetup: undefined });
  }

  private async resolve(files: readonly string[], tip: string, resolver: Resolver): Promise<boolean> {
    const { git } = this;
    const signature = (file: string) => signatureOf(join(git.directory, file));
    const before = new Map(files.map((file) => [file, signature(file)]));
    if (!(await resolver(files))) return false;
    // After `git merge --abort`, a merge commit would throw the target's changes away.
    const merging = await git.ask("rev-parse", "--verify", "--quiet", "MERGE_HEAD");
    if (merging !== tip && !(await git.isAncestor(tip, "HEAD"))) return false;
    // A deleted or binary file conflicts without marks.
    const isUntouched = (await unmerged(git)).some((file) => signature(file) === before.get(file));
    return !isUntouched && !files.some((file) => hasMarks(git, file));
  }

  /** The files that half a merge left would otherwise be committed as the task's own work. */
  async undoCatchUp(): Promise<void> {
    const { beforeCatchUp: work } = this.progress.record;
    if (!work) return;
    const { git, overlay } = this;
    // The index first: a hard reset deletes the overlay's files if a step has staged them.
    await git.run(["reset", "--quiet", "--mixed", work]);
    await git.run(["reset", "--quiet", "--hard", "--no-recurse-submodules", work]);
    for (const path of await overlay.otherNewFiles())
      if (!statsOf(join(git.directory, path))?.isDirectory()) rmSync(join(git.directory, path), { force: true });
    await updateSubmodules(git);
    await overlay.layAgain();
    // What was protected during a conflict's resolution were the files of that merge.
    forgetGuarded(this.progress);
    this.progress.save({ beforeCatchUp: undefined, unchecked: undefined });
  }

  /** After `git merge TARGET` by hand, a fast-forward would push the target's own commits off its first-parent line. */
  async keepFirstParents(tip: string, message: string): Promise<void> {
    const line = await this.git.run(["rev-list", "--first-parent", "--parents", "HEAD", `^${tip}`]);
    if (line.split("\n").at(-1)?.split(" ")[1] !== tip) await this.joinTo(tip, await this.head(), message);
  }

  /** Commits the present tree with the target as its first parent, as if the merge had been made there. */
  private async joinTo(tip: string, work: string, message: string): Promise<void> {
    const signed = (await this.git.ask("config", "--bool", "commit.gpgSign")) === "true" ? ["-S"] : [];
    const merge = await this.stoppable.run(["commit-tree", ...signed, "-p", tip, "-p", work, "HEAD^{tree}"], message);
    await patiently(() => this.git.run(["reset", "--soft", merge]));
  }

  private conflict(files: readonly string[], conflictsWith: string): TaskFailure {
    const more = `In conflict:\n${files.join("\n")}\n\nIn the worktree, run: git merge ${shellQuote(this.target)}\nResolve the conflicts there, then go on.`;
    return new TaskFailure(`Its changes conflict with ${this.target}`, { isFinal: true, more, conflictsWith });
  }
}
