// One try of a verified task, from its worktree to its exit code. It does not know the scheduler.

import { relative } from "node:path";
import type { AskMode } from "../mailbox/ask.ts";
import type { NodeLink } from "../mailbox/node-link.ts";
import { EXIT } from "../text/diagnostic.ts";
import { shellQuote } from "../text/shell-words.ts";
import { snapshot } from "./changes.ts";
import { handOff } from "./handoff.ts";
import type { TaskContext } from "./healing.ts";
import { Progress } from "./progress.ts";
import { Steps, say } from "./steps.ts";
import { followStrategy } from "./strategies.ts";
import { type Task, TaskFailure } from "./task.ts";
import { branchAt } from "./worktree/git.ts";
import { mergeBack } from "./worktree/merge.ts";
import { Worktree } from "./worktree/worktree.ts";

async function carryOut(context: TaskContext, worktree: Worktree | undefined): Promise<void> {
  const { task, progress, steps } = context;
  if ((progress.record.basis ?? task.basis) !== task.basis) {
    say("An ancestor has run again, so the task starts over.");
    if (worktree && progress.record.target) say(`Its earlier work is on the branch ${await worktree.setAside()}`);
    progress.startOver();
  }
  progress.save({ basis: task.basis });
  if (worktree) {
    steps.directory = await worktree.open(progress, steps.signal);
    say(`Working in ${steps.directory}, on the branch ${worktree.branch}`);
  } else if (!progress.record.snapshot) progress.save({ snapshot: await snapshot(steps.directory, progress) });
  await followStrategy(context);
  if (worktree) await mergeBack(context, worktree);
}

async function reportFailure(
  context: TaskContext,
  failure: TaskFailure,
  worktree: Worktree | undefined,
): Promise<number> {
  const { isFinal, handsOff, more, exitCode = EXIT.failure } = failure.details;
  const { link } = context.steps;
  const mailbox = link?.mailbox;
  link?.fail(failure.message, { isFinal });
  context.progress.save({ outputs: mailbox?.read("output") ?? "" });
  say(`\n${[`The task failed. ${failure.message}.`, ...(more ? [more] : [])].join("\n")}`);
  const kept = context.progress.record.target ? worktree : undefined;
  if (handsOff || kept) {
    const file = await handOff(context, failure, kept);
    mailbox?.write("handoff", file);
    say(`Open the handoff with: tea debug ${shellQuote(relative(context.task.home, file))}`);
  }
  return exitCode;
}

export async function runTask(
  task: Task,
  {
    link,
    askMode,
    restart,
  }: { link: NodeLink | undefined; askMode: AskMode | undefined; restart: boolean | undefined },
): Promise<number> {
  const isSandboxed = task.sandbox === "worktree";
  // Before anything is written.
  if (isSandboxed) await branchAt(process.cwd(), task.branches);
  const progress = await Progress.claim(task);
  if (restart) progress.startOver();
  const context = { task, progress, steps: new Steps(task, progress, link), askMode };
  // The steps that wrote them may not run again.
  if (progress.record.outputs && progress.record.basis === task.basis)
    link?.mailbox.append("output", progress.record.outputs);
  let worktree: Worktree | undefined;
  try {
    worktree = isSandboxed ? await Worktree.of(task, progress) : undefined;
    if (!progress.record.isMerged) await carryOut(context, worktree);
  } catch (error) {
    if (!(error instanceof TaskFailure)) throw error;
    // A stop is the real cause of whatever failed during it.
    const stop = await context.steps.checkStop().catch((reason: unknown) => reason);
    return reportFailure(context, stop instanceof TaskFailure ? stop : error, worktree);
  }
  await worktree?.remove();
  progress.remove();
  say("\nThe task is done.");
  return EXIT.success;
}
