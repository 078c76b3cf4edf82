// The commits that tea makes in a worktree, with the user's hooks and signature.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { unlessMissing } from "../../system/system-error.ts";
import { shellQuote } from "../../text/shell-words.ts";
import type { Progress } from "../progress.ts";
import { TaskFailure } from "../task.ts";
import { type Git, patiently } from "./git.ts";
import { stageSubmodules, updateSubmodules } from "./submodules.ts";

const unmerged = (git: Git) => git.list("diff", "--name-only", "--diff-filter=U");

/** The files of a merge that still have conflict marks. */
export async function unresolvedIn(git: Git): Promise<string[]> {
  const hasMarks = (file: string) =>
    /^<{7} /m.test(unlessMissing(() => readFileSync(join(git.directory, file), "utf8")) ?? "");
  const isMerging = await git.ask("rev-parse", "--verify", "--quiet", "MERGE_HEAD");
  // `git add` ends a conflict, marks and all.
  const staged = isMerging ? await git.list("diff-index", "--cached", "--name-only", "-G^<<<<<<< ", "HEAD") : [];
  return [...new Set([...(await unmerged(git)), ...staged])].filter(hasMarks);
}

export class Commits {
  private readonly stoppable: Git;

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

  /** Stages all that is not ignored, and returns that tree. */
  async stage(): Promise<string> {
    await patiently(() => this.stoppable.run(["add", "--all"]));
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
    const staged = await this.stage();
    if (staged === (await committed()) && !merging) return false;
    // git takes a commit for empty when all that it changes is a submodule that it is set to ignore.
    await patiently(() => this.stoppable.run(["commit", "--quiet", "--allow-empty", "--file=-"], message));
    return staged !== (await committed());
  }

  /** Merges in the worktree, where a conflict harms nobody. */
  async catchUp(tip: string, message: string): Promise<void> {
    const { git, progress } = this;
    const work = await this.head();
    progress.save({ beforeCatchUp: work });
    try {
      const options = ["--no-ff", "--no-edit", "--no-squash", "--no-autostash", "--commit"];
      await patiently(() => this.stoppable.run(["merge", ...options, "-m", message, tip]));
      await updateSubmodules(this.stoppable);
      // The hooks may have added to the message.
      await this.joinTo(tip, work, await git.run(["log", "-1", "--no-show-signature", "--format=%B"]));
    } catch (error) {
      const files = await unmerged(git);
      await this.undoCatchUp();
      throw files.length > 0 ? this.conflict(files, tip) : error;
    }
    progress.save({ beforeCatchUp: undefined });
  }

  /** The files that half a merge left would otherwise be committed as the task's own work. */
  async undoCatchUp(): Promise<void> {
    const { beforeCatchUp: work } = this.progress.record;
    if (!work) return;
    await this.git.run(["reset", "--quiet", "--hard", "--no-recurse-submodules", work]);
    await this.git.run(["clean", "--quiet", "--force", "-d"]);
    await updateSubmodules(this.git);
    this.progress.save({ beforeCatchUp: undefined });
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
