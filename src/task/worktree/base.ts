// The commit that a task's change is against. It is noted when the worktree is cut, since ancestry misleads: after a
// step's `git reset --soft main` its commit descends from work that its files lack.

import type { ProgressRecord } from "../progress.ts";
import type { Git } from "./git.ts";

const linesOf = (text: string | undefined) => text?.split("\n").filter(Boolean) ?? [];

/** The commits whose files a merge, a rebase or a switch has really brought in. */
async function takenIn(git: Git, base: string, target: string): Promise<string[]> {
  const merges = await git.ask("rev-list", "--merges", "--parents", "HEAD", `^${base}`, `^refs/heads/${target}`);
  const moves = await git.ask("log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "HEAD");
  return [
    ...linesOf(await git.mergeHead()),
    ...linesOf(merges).flatMap((line) => line.split(" ").slice(1)),
    ...linesOf(moves).flatMap(
      (line) =>
        /^(\w+) (?:(?:rebase|pull)[^:]*\(start\)|checkout: |(?:merge|pull).*: Fast-forward)/.exec(line)?.[1] ?? [],
    ),
  ];
}

/** It moves on only where a step or a person has merged the target, or has rebased on it. */
export async function baseOf(git: Git, target: string, { base, trial }: Pick<ProgressRecord, "base" | "trial">) {
  if (trial) return trial.onto;
  const ref = `refs/heads/${target}`;
  // A task of an earlier release has none on record.
  let latest = base ?? (await git.run(["merge-base", ref, "HEAD", ...linesOf(await git.mergeHead())]));
  if ((await git.ask("rev-parse", "HEAD")) === latest && !(await git.mergeHead())) return latest;
  for (const commit of await takenIn(git, latest, target)) {
    if (await git.isAncestor(commit, latest)) continue;
    const isInFiles = (await git.isAncestor(commit, "HEAD")) || commit === (await git.mergeHead());
    // It may have been taken off the target since, and must not come back as the task's own work.
    const wasOnTarget = async () => linesOf(await git.ask("rev-list", "--walk-reflogs", ref)).includes(commit);
    if (isInFiles && ((await git.isAncestor(commit, ref)) || (await wasOnTarget()))) latest = commit;
  }
  return latest;
}
