// A task's own change as a commit, the candidate, and that change on top of another commit. The user's hooks run, and
// commits are signed as the user has set.

import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { unlessMissing } from "../../system/system-error.ts";
import { shellQuote } from "../../text/shell/words.ts";
import { forgetGuarded, type ProgressRecord, type TaskProgress } from "../progress.ts";
import { say, TaskFailure } from "../task.ts";
import { signatureOf, statsOf } from "./folder.ts";
import { Git, patiently } from "./git.ts";
import { withTrailers } from "./once.ts";
import { Overlay } from "./overlay.ts";

// The commit that a task's change is against. It is noted when the worktree is cut, since ancestry misleads: after a
// step's `git reset --soft main` its commit descends from work that its files lack.

const linesOf = (text: string | undefined) => text?.split("\n").filter(Boolean) ?? [];

/** The commits whose files a merge, a rebase or a switch has really brought in. */
async function takenIn(git: Git, base: string, target: string, reflog: readonly string[]): Promise<string[]> {
  const merges = await git.ask("rev-list", "--merges", "--parents", "HEAD", `^${base}`, `^refs/heads/${target}`);
  return [
    ...linesOf(await git.mergeHead()),
    ...linesOf(merges).flatMap((line) => line.split(" ").slice(1)),
    ...reflog.flatMap(
      (line) =>
        /^(\w+) (?:(?:rebase|pull)[^:]*\(start\)|checkout: |(?:merge|pull).*: Fast-forward)/.exec(line)?.[1] ?? [],
    ),
  ];
}

/** A commit of somebody else's that a step has switched to, such as the tip of another branch. */
async function switchedTo(git: Git, reflog: readonly string[]): Promise<string | undefined> {
  const moves = reflog.map((line) => line.split(" "));
  const index = moves.findIndex(([, deed]) => deed === "checkout:");
  const [[commit = ""] = [], earlier] = [moves[index], moves.slice(index + 1)];
  if (index === -1 || earlier.some(([each]) => each === commit) || !(await git.isAncestor(commit, "HEAD")))
    return undefined;
  for (const [own = "", deed] of earlier)
    if (deed?.startsWith("commit") && (await git.isAncestor(own, commit))) return undefined;
  return commit;
}

/** It moves on only where a step or a person has merged the target, has rebased on it, or has switched branch. */
export async function baseOf(git: Git, target: string, { base, trial }: Pick<ProgressRecord, "base" | "trial">) {
  if (trial) return trial.onto;
  const ref = `refs/heads/${target}`;
  // A task of an earlier release has none on record.
  let latest = base ?? (await git.run(["merge-base", ref, "HEAD", ...linesOf(await git.mergeHead())]));
  if ((await git.ask("rev-parse", "HEAD")) === latest && !(await git.mergeHead())) return latest;
  // The latest first. Each line is a commit, and what led HEAD there.
  const reflog = linesOf(await git.ask("log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "HEAD"));
  const other = await switchedTo(git, reflog);
  if (other && !(await git.isAncestor(other, latest))) latest = other;
  for (const commit of await takenIn(git, latest, target, reflog)) {
    if (await git.isAncestor(commit, latest)) continue;
    const isInFiles = (await git.isAncestor(commit, "HEAD")) || commit === (await git.mergeHead());
    // It may have been taken off the target since, and must not come back as the task's own work.
    const wasOnTarget = async () => linesOf(await git.ask("rev-list", "--walk-reflogs", ref)).includes(commit);
    if (isInFiles && ((await git.isAncestor(commit, ref)) || (await wasOnTarget()))) latest = commit;
  }
  return latest;
}

// Repositories inside a worktree. A commit holds only a pointer to one, so what is in it alone goes with the worktree.

async function submodulesOf(git: Git): Promise<{ name: string; commit: string; path: string; isThere: boolean }[]> {
  return (await git.list("ls-files", "--stage")).flatMap((entry) => {
    const [, commit, name] = /^160000 (\S+) \d\t(.*)$/s.exec(entry) ?? [];
    if (commit === undefined || name === undefined) return [];
    const path = join(git.directory, name);
    return { name, commit, path, isThere: existsSync(join(path, ".git")) };
  });
}

async function isKeptElsewhere(inner: Git): Promise<boolean> {
  return (
    !!(await inner.ask("for-each-ref", "--contains", "HEAD", "refs/remotes", "refs/tags")) &&
    !!(await inner.ask("remote")) &&
    (await inner.ask("status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none")) === ""
  );
}

/** Stages each pointer, which `git add` may be set to pass over. Throws when one does not hold all the work. */
async function stageSubmodules(git: Git): Promise<void> {
  for (const { name, path, isThere } of await submodulesOf(git)) {
    const isSafe = isThere ? await isKeptElsewhere(new Git(path)) : !unlessMissing(() => readdirSync(path))?.length;
    if (!isSafe)
      throw new TaskFailure(`The repository ${name} inside the worktree has work that a merge would lose`, {
        isPermanent: true,
        more: "Commit and push it there, or make it an ordinary folder.",
      });
    if (isThere) await git.run(["update-index", "--", name]);
  }
}

/** After a merge. Else the test would see a submodule's old commit, and the next commit would move it back there. */
async function updateSubmodules(git: Git): Promise<void> {
  for (const { name, commit, path, isThere } of await submodulesOf(git))
    if (isThere && (await new Git(path).ask("rev-parse", "HEAD")) !== commit)
      await git.run(["submodule", "--quiet", "update", "--checkout", "--recursive", "--", name]);
}

const unmerged = (git: Git) => git.list("diff", "--name-only", "--diff-filter=U");

const hasMarks = (git: Git, file: string) =>
  statsOf(join(git.directory, file))?.isFile() === true &&
  /^<{7} /m.test(readFileSync(join(git.directory, file), "utf8"));

/** Has the conflicts in these files resolved. False when it gave up. */
export type Resolver = (files: readonly string[]) => Promise<boolean>;

/** The files of a merge that still have conflict marks. */
export async function unresolvedIn(git: Git): Promise<string[]> {
  const isMerging = await git.mergeHead();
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
    private readonly progress: TaskProgress,
    tag: string,
  ) {
    this.stoppable = git.stoppedWith(tag);
  }

  head(): Promise<string> {
    return this.git.run(["rev-parse", "HEAD"]);
  }

  treeOf(commit = "HEAD"): Promise<string> {
    return this.git.run(["rev-parse", `${commit}^{tree}`]);
  }

  base(): Promise<string> {
    return baseOf(this.git, this.target, this.progress.record);
  }

  get overlay(): Overlay {
    return new Overlay(this.stoppable, this.progress.folder);
  }

  /** Stages all that is neither ignored nor from `copy` or `setup`, and returns that tree. */
  async stage(): Promise<string> {
    const { overlay } = this;
    await patiently(() => overlay.addTheRest());
    if (!overlay.isEmpty) this.mixed = await patiently(async () => overlay.unstage(await this.base()));
    await stageSubmodules(this.git);
    return this.git.run(["write-tree"]);
  }

  /** Makes HEAD the candidate, and returns its tree. A hook may have changed that. */
  async commit(message: string): Promise<string> {
    const { git, progress } = this;
    const [unresolved, merging] = [await unresolvedIn(git), await git.mergeHead()];
    if (unresolved.length > 0) throw this.conflict(unresolved, merging ?? this.target);
    const base = await this.base();
    progress.save({ base });
    const staged = await this.stage();
    await this.returnToOwnBranch();
    if (merging || !(await this.hasOwnLine(base, staged))) await this.moveHead(base);
    if (staged !== (await this.treeOf())) {
      // git takes a commit for empty when all that it changes is a submodule that it is set to ignore.
      await patiently(() => this.stoppable.run(["commit", "--quiet", "--allow-empty", "--file=-"], message));
      for (const path of this.mixed) say(`${path} is committed whole: a step changed the same lines as the setup.`);
    }
    // A hook may have run `git add --all`.
    const mayHoldOverlay = !this.overlay.isEmpty && staged !== (await this.treeOf());
    if (mayHoldOverlay && (await this.stage()) !== (await this.treeOf()))
      await this.stoppable.run(["commit", "--quiet", "--amend", "--no-edit", "--no-verify", "--allow-empty"]);
    progress.save({ offered: await this.head() });
    return this.treeOf();
  }

  /** Commits without hooks, and also a conflict that is open. */
  async keepAsItIs(message: string): Promise<void> {
    const [base, staged] = [await this.base(), await this.stage()];
    await this.returnToOwnBranch();
    if (!(await this.hasOwnLine(base, staged))) await this.moveHead(base);
    await this.git.run(["commit", "--quiet", "--no-verify", "--allow-empty", `--message=${message}`]);
  }

  /** A step may have switched to a branch of the user's, which tea must not move. */
  async returnToOwnBranch(): Promise<void> {
    const branch = `tea/${this.progress.key}`;
    if (await this.git.isOn(branch)) return;
    await patiently(() => this.git.run(["update-ref", `refs/heads/${branch}`, "HEAD"]));
    await patiently(() => this.git.run(["symbolic-ref", "HEAD", `refs/heads/${branch}`]));
  }

  /** Whether the commits since the base may stay. A later commit would only hide a secret, or what was rejected. */
  private async hasOwnLine(base: string, staged: string): Promise<boolean> {
    const { git, overlay } = this;
    const [head, { offered }] = [await this.head(), this.progress.record];
    if (head === base) return true;
    if (offered !== undefined && (offered !== head || staged !== (await this.treeOf()))) return false;
    const all = await git.run(["rev-list", "HEAD", `^${base}`]);
    const own = await git.run(["rev-list", "--no-merges", "HEAD", `^${base}`, `^refs/heads/${this.target}`]);
    if (all !== own || !(await git.isAncestor(base, "HEAD"))) return false;
    const options = ["--format=", "--name-only", "--no-renames", "--no-show-signature"];
    const paths = overlay.isEmpty ? [] : await git.list("log", ...options, "HEAD", `^${base}`, "--");
    return !paths.some((path) => overlay.touches(path));
  }

  /** The index and the files stay. */
  private async moveHead(commit: string): Promise<void> {
    await this.git.run(["merge", "--quit"]);
    await patiently(() => this.git.run(["update-ref", "HEAD", commit]));
  }

  /**
   * Makes HEAD one commit on top of `onto` that adds the candidate's change, until `leaveTrial` or `adoptTrial`. It works
   * in the worktree, where a conflict harms nobody. One that stays unresolved is undone, and thrown.
   */
  async tryOn(onto: string, message: string, resolver?: Resolver, trailers: readonly string[] = []): Promise<void> {
    const { git, progress } = this;
    const [work, base] = [await this.head(), await this.base()];
    const count = Number(await git.run(["rev-list", "--count", work, `^${base}`]));
    // A commit with trailers is a record. It is made even if it is empty, and is never a merge, which a rebase would drop.
    const isRecord = trailers.length > 0;
    if (onto === base && count <= 1 && !isRecord) return;
    progress.save({ beforeCatchUp: work });
    try {
      // Else a person has taken something off the target, and the candidate's history would bring it back.
      const hasBase = await git.isAncestor(base, onto);
      const theirs = hasBase ? onto : await git.run(["commit-tree", "-p", base, "-m", this.target, `${onto}^{tree}`]);
      if (onto !== base) await this.mergeFiles(theirs, onto, resolver);
      const tree = await git.run(["write-tree"]);
      const parents = ["-p", onto, ...(count > 1 && hasBase && !isRecord ? ["-p", work] : [])];
      // The hooks may have added to the candidate's message.
      const own = count !== 1 ? message : await git.run(["log", "-1", "--no-show-signature", "--format=%B", work]);
      const text = withTrailers(parents.length > 2 ? `Merge ${own}` : own, trailers);
      const signed = (await git.ask("config", "--bool", "commit.gpgSign")) === "true" ? ["-S"] : [];
      const isEmpty = !isRecord && tree === (await this.treeOf(onto));
      await this.moveHead(
        isEmpty ? onto : await this.stoppable.run(["commit-tree", ...signed, ...parents, tree], text),
      );
      await updateSubmodules(this.stoppable);
      if (onto !== base) await this.overlay.layAgain();
      progress.save({ trial: { onto, tree } });
    } catch (error) {
      await this.leaveTrial();
      throw error;
    }
  }

  /** `theirs` has the files of `onto`, and descends from the base. */
  private async mergeFiles(theirs: string, onto: string, resolver: Resolver | undefined): Promise<void> {
    const { git, overlay } = this;
    await overlay.lift(theirs);
    const options = ["--no-ff", "--no-squash", "--no-autostash", "--no-commit", "--no-verify-signatures"];
    await patiently(() => this.stoppable.run(["merge", ...options, theirs])).catch(async (error) => {
      const files = await unmerged(git);
      if (files.length === 0) throw error;
      if (!resolver || !(await this.resolve(files, theirs, resolver))) throw this.conflict(files, onto);
      await patiently(() => overlay.addTheRest());
      await overlay.unstageAdded(theirs);
      await stageSubmodules(git);
    });
  }

  private async resolve(files: readonly string[], tip: string, resolver: Resolver): Promise<boolean> {
    const { git } = this;
    const signature = (file: string) => signatureOf(join(git.directory, file));
    const before = new Map(files.map((file) => [file, signature(file)]));
    if (!(await resolver(files))) return false;
    // After `git merge --abort`, a merge commit would throw the target's changes away.
    const merging = await git.mergeHead();
    if (merging !== tip && !(await git.isAncestor(tip, "HEAD"))) return false;
    // A deleted or binary file conflicts without marks.
    const isUntouched = (await unmerged(git)).some((file) => signature(file) === before.get(file));
    return !isUntouched && !files.some((file) => hasMarks(git, file));
  }

  /** The files of the trial become the task's own, so that a fix can be made on them. */
  async adoptTrial(): Promise<void> {
    const { trial } = this.progress.record;
    if (!trial) return;
    const { overlay } = this;
    // The target may have taken in some of the overlay, which must then not be taken out of it again.
    if (!overlay.isEmpty) await overlay.learn(trial.tree, { onlyKnown: true });
    this.progress.save({ base: trial.onto, trial: undefined, beforeCatchUp: undefined });
  }

  /** The files that a trial or half a merge left would otherwise be committed as the task's own work. */
  async leaveTrial(): Promise<void> {
    const { beforeCatchUp: work } = this.progress.record;
    if (!work) return;
    this.progress.save({ trial: undefined });
    await this.resetTo(work);
    // What was protected during a conflict's resolution were the files of that merge.
    forgetGuarded(this.progress);
    this.progress.save({ beforeCatchUp: undefined });
  }

  /** After a try that was killed. A person may have gone on from the files that it left. */
  async settleTrial(): Promise<void> {
    const { trial } = this.progress.record;
    return trial && (await this.stage()) !== trial.tree ? this.adoptTrial() : this.leaveTrial();
  }

  /** Drops all that is neither in this commit, nor ignored, nor the overlay's. */
  async resetTo(commit: string): Promise<void> {
    const { git, overlay } = this;
    // The index first: a hard reset deletes the overlay's files if a step has staged them.
    await patiently(() => git.run(["reset", "--quiet", "--mixed", commit]));
    await patiently(() => git.run(["reset", "--quiet", "--hard", "--no-recurse-submodules", commit]));
    for (const path of await overlay.otherNewFiles())
      if (!statsOf(join(git.directory, path))?.isDirectory()) rmSync(join(git.directory, path), { force: true });
    await updateSubmodules(git);
    await overlay.layAgain();
  }

  private conflict(files: readonly string[], conflictsWith: string): TaskFailure {
    const more = `In conflict:\n${files.join("\n")}\n\nIn the worktree, run: git merge ${shellQuote(this.target)}\nResolve the conflicts there, then go on.`;
    return new TaskFailure(`Its changes conflict with ${this.target}`, { isPermanent: true, more, conflictsWith });
  }
}
