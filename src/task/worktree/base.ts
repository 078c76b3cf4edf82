// The commit that a task's change is against. It is noted when the worktree is cut, since ancestry misleads: after a
// step's `git reset --soft main` its commit descends from work that its files lack.

import type { ProgressRecord } from "../progress.ts";
import type { Git } from "./git.ts";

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
