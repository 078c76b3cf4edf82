// Finds out whether an earlier try finished the task, although nobody heard of it.

import type { Receipt } from "../mailbox/messages.ts";
import { say } from "./announce.ts";
import type { TaskContext } from "./steps.ts";
import { digestOfWork } from "./task.ts";
import type { Worktree } from "./worktree/worktree.ts";

/** The first release noted only that it had merged. It removed the branch last. */
async function holdsUnnotedMerge(worktree: Worktree): Promise<boolean> {
  return !(await worktree.hasBranch()) || worktree.repository.isAncestor(worktree.branch, await worktree.tip());
}

export async function earlierResult(
  { task, progress, steps }: TaskContext,
  worktree: Worktree | undefined,
): Promise<Receipt | undefined> {
  const work = digestOfWork(task);
  const { merge, isMerged, outputs, basis } = progress.record;
  const receipt = task.receipt?.work === work ? task.receipt : undefined;
  if (!worktree) return receipt;
  const { kept: branch } = progress.record;
  const kept = receipt?.kept ?? (branch?.work === work ? branch : undefined);
  if (kept && task.merge === "never" && (await worktree.repository.isAncestor(kept.to, `refs/heads/${kept.branch}`)))
    return receipt ?? { work, isUnchanged: false, outputs, kept };
  // A killed try's merge may be under way still, or half made.
  if (merge) await worktree.delivery.exclusively(async () => undefined, steps.signal);
  const noted = { work, isUnchanged: false, outputs, merge: merge && { ...merge, target: worktree.target } };
  const isUnnoted = isMerged && !merge && !branch && basis === task.basis;
  const claimed = kept ? undefined : (receipt ?? (merge?.work === work || isUnnoted ? noted : undefined));
  // Somebody may have merged it by hand after a failure, and gone on working there.
  if (!receipt && !isMerged && merge && (await worktree.hasMoreThan(merge.to))) return undefined;
  if (
    claimed &&
    (await (claimed.merge
      ? worktree.repository.holdsMerge(worktree.target, claimed.merge)
      : holdsUnnotedMerge(worktree)))
  )
    return claimed;
  if (claimed && (receipt || isMerged))
    say(`An earlier try was merged, but ${worktree.target} no longer has its work.`);
  if (isMerged) {
    await worktree.remove();
    progress.save({ target: undefined });
    progress.startOver();
  }
  return undefined;
}
