// One try of a verified task, from its worktree to its exit code. It does not know the scheduler.

import { relative } from "node:path";
import type { AskMode } from "../mailbox/ask.ts";
import type { Receipt } from "../mailbox/messages.ts";
import type { NodeLink } from "../mailbox/node-link.ts";
import { reasonOf } from "../system/system-error.ts";
import { EXIT } from "../text/diagnostic.ts";
import { shellQuote } from "../text/shell/words.ts";
import { DiffKeeper } from "./diff.ts";
import { checkForChanges, checkOnlyRead, forgetIdleStart, noteStart } from "./empty-work.ts";
import { GuardedFiles } from "./guarded-files.ts";
import { GuardedSteps } from "./guarded-steps.ts";
import { handOff } from "./handoff/handoff.ts";
import { forgetGuarded, TaskProgress } from "./progress.ts";
import type { TaskContext } from "./steps.ts";
import { followStrategy } from "./strategies.ts";
import { digestOfWork, say, type Task, TaskFailure } from "./task.ts";
import { branchAt } from "./worktree/git.ts";
import { mergeBack, textsRewritten } from "./worktree/merge.ts";
import { prepare } from "./worktree/prepare.ts";
import { restoreStash } from "./worktree/stash.ts";
import { unlockBranch } from "./worktree/task-branch.ts";
import { Worktree } from "./worktree/worktree.ts";

const MOST_FILES = 200;

async function carryOut(context: TaskContext, worktree: Worktree | undefined, diff: DiffKeeper): Promise<Receipt> {
  const { task, progress, steps } = context;
  if ((progress.record.basis ?? task.basis) !== task.basis) {
    say("An ancestor has run again, so the task starts over.");
    if (worktree && progress.record.target) say(`Its earlier work is on the branch ${await worktree.setAside()}`);
    progress.startOver();
    forgetGuarded(progress);
  }
  progress.save({ basis: task.basis });
  if (worktree) {
    steps.directory = await worktree.open(steps.signal);
    steps.worktree = worktree;
    await restoreStash(worktree, progress);
    say(`Working in ${steps.directory}, on the branch ${worktree.branch}`);
  } else await noteStart(context);
  // The steps that wrote them may not run again.
  if (progress.record.outputs) steps.link?.mailbox.append("output", progress.record.outputs);
  if (worktree) await prepare(context, worktree);
  diff.begin(worktree);
  await new GuardedFiles(context).check();
  await followStrategy(context);
  if (worktree) await checkOnlyRead(context, worktree);
  const isUnchanged = await checkForChanges(context);
  progress.save({ outputs: steps.outputs() });
  if (worktree) await mergeBack(context, worktree);
  await worktree?.ignored.keep().catch((error) => say(`Could not keep its ignored files: ${reasonOf(error)}`));
  const { merge, kept } = progress.record;
  return {
    work: digestOfWork(task),
    isUnchanged,
    outputs: steps.outputs(),
    ...(task.merge === "never" ? { kept } : { merge: worktree && merge && { ...merge, target: worktree.target } }),
  };
}

async function reportFailure(
  context: TaskContext,
  failure: TaskFailure,
  worktree: Worktree | undefined,
): Promise<number> {
  const { isPermanent: isFinal, handsOff, more, remedy, exitCode = EXIT.failure } = failure.details;
  const { progress, steps } = context;
  steps.tellFacts();
  steps.link?.fail(failure.message, { isFinal, remedy });
  progress.save({ outputs: steps.outputs() || progress.record.outputs, running: undefined });
  say(`\n${[`The task failed. ${failure.message}.`, more, remedy].filter(Boolean).join("\n")}`);
  const kept = progress.record.target ? worktree : undefined;
  if (handsOff || kept) {
    const file = await handOff(context, failure, kept);
    steps.link?.record?.write("handoff", file);
    say(`Open the handoff with: tea debug ${shellQuote(relative(context.task.home, file))}`);
  }
  await forgetIdleStart(context);
  return exitCode;
}

/** The task is done, whatever becomes of its leftovers. */
async function finish({ progress, steps }: TaskContext, receipt: Receipt, worktree: Worktree | undefined) {
  if (worktree) progress.save({ isMerged: true, running: undefined });
  const { from, to } = receipt.merge ?? receipt.kept ?? {};
  const files = from && to && from !== to ? await worktree?.repository.changedPaths(from, to) : undefined;
  steps.tellFacts(files && { commit: to, files: files.slice(0, MOST_FILES) });
  if (receipt.kept) steps.addOutput("branch", receipt.kept.branch);
  const isGuest = steps.link?.finish(receipt) === false;
  await worktree?.remove().catch((error) => say(`Could not remove the worktree ${worktree.path}: ${reasonOf(error)}`));
  // A node that is being stopped runs its whole command again, and this task must then find that it is merged.
  if (!(worktree && isGuest && steps.signal.aborted)) progress.remove();
  say(`\nThe task is done.${receipt.isUnchanged ? " The agent changed nothing." : ""}`);
}

async function tryTask(context: TaskContext, restart: boolean | undefined): Promise<number> {
  const { task, progress, steps } = context;
  const wasKilled = await steps.takeOver();
  const diff = new DiffKeeper(context);
  let worktree: Worktree | undefined;
  try {
    worktree = task.sandbox === "worktree" ? await Worktree.of(task, progress, steps.tag) : undefined;
    if (wasKilled) worktree?.unlock();
    if (worktree) await unlockBranch(worktree.gitFolder, worktree.branch);
    // A killed try's merge may be under way still, or half made.
    if (progress.record.merge) await worktree?.delivery.exclusively(async () => undefined, steps.signal);
    const earlier = restart ? undefined : await earlierResult(context, worktree);
    if (worktree && !earlier) await dropMergedWork(context, worktree);
    if (restart) progress.startOver();
    if (restart && !worktree) forgetGuarded(progress);
    if (earlier) {
      say("An earlier try finished this task.");
      if (earlier.outputs) steps.link?.mailbox.append("output", earlier.outputs);
    }
    const receipt = earlier ?? (await carryOut(context, worktree, diff));
    await diff.keepResult(receipt, worktree);
    const rewrote =
      worktree && receipt.merge && (await textsRewritten(worktree.repository, receipt.merge, task.prompt_file));
    await finish(context, { ...receipt, rewrote }, worktree);
    return EXIT.success;
  } catch (error) {
    if (!(error instanceof TaskFailure)) throw error;
    // A stop is the real cause of whatever failed during it.
    const stop = await steps.checkStop().catch((reason: unknown) => reason);
    const code = await reportFailure(context, stop instanceof TaskFailure ? stop : error, worktree);
    await diff.keepFailure();
    return code;
  }
}

export async function runTask(
  task: Task,
  {
    link,
    askMode,
    restart,
  }: { link: NodeLink | undefined; askMode: AskMode | undefined; restart: boolean | undefined },
): Promise<number> {
  // Before anything is written.
  if (task.sandbox === "worktree") await branchAt(process.cwd(), task.branches);
  const progress = await TaskProgress.claim(task);
  const steps = new GuardedSteps(task, progress, link, askMode);
  return tryTask({ task, progress, steps }, restart).finally(() => steps.close());
}

// Finds out whether an earlier try finished the task, although nobody heard of it.

/** The first release noted only that it had merged. It removed the branch last. */
async function holdsUnnotedMerge(worktree: Worktree): Promise<boolean> {
  return !(await worktree.hasBranch()) || worktree.repository.isAncestor(worktree.branch, await worktree.tip());
}

async function earlierResult(
  { task, progress }: TaskContext,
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
  return undefined;
}

/**
 * For a task that is to work anew. On top of a try that was merged, it would conflict with its own work, or bring back what
 * a person has reverted.
 */
async function dropMergedWork({ progress }: TaskContext, worktree: Worktree): Promise<void> {
  const { merge, isMerged } = progress.record;
  if (!isMerged && !(merge && (await worktree.hasMerged(merge)) && !(await worktree.hasMoreThan(merge.to)))) return;
  // First, since a worktree that is half removed seems to have changes.
  progress.save({ isMerged: true });
  await worktree.remove();
  progress.save({ target: undefined });
  progress.startOver();
}
