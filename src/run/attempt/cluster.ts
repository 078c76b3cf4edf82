// Which of a run's nodes go to Slurm, and seeing that no job of theirs is left behind.
import { appendFileSync } from "node:fs";
import { requireSlurm, wasSubmitted } from "../../executor/slurm/job.ts";
import type { SlurmQueue } from "../../executor/slurm/queue.ts";
import { isOnlyAGate, type Job, jobsOf, type Plan } from "../../plan/plan.ts";
import { TeaError } from "../../text/diagnostic.ts";
import type { AttemptFiles } from "../../tmux/window/attempt-files.ts";
import type { RunOptions } from "../model/events.ts";
import { type Attempt, liveAttempts, type RunState } from "../model/state.ts";

export function runsOnSlurm({ work }: Job, options: RunOptions): boolean {
  return (work.executor ?? options.executor) === "slurm" && !isOnlyAGate(work);
}

export function requireExecutors(plan: Plan, options: RunOptions, deselected: readonly string[]): void {
  const leftOut = new Set(deselected);
  if (jobsOf(plan).some((job) => !leftOut.has(job.id) && runsOnSlurm(job, options))) requireSlurm();
}

/** When Slurm does not answer, the node gets no further attempt, since this one may still run. */
export async function cancelJob(
  queue: SlurmQueue,
  { mailbox, window, log }: AttemptFiles,
  killNow: AbortSignal | undefined,
): Promise<void> {
  if (!wasSubmitted(mailbox) || mailbox.has("uncancelled")) return;
  try {
    await queue.cancel(window, killNow);
  } catch (error) {
    if (!(error instanceof TeaError)) throw error;
    mailbox.write("uncancelled", `its Slurm job may still be there: ${error.message}`);
    mailbox.write("final", "");
    appendFileSync(log, `\r\ntea: ${error.message}\r\n`);
  }
}

/** Throws when Slurm cannot say that there are none: a node must not run beside its own earlier job. */
export async function cancelOrphans(queue: SlurmQueue, state: RunState): Promise<void> {
  const mayBeLeft = ({ job, ended }: Attempt) => job !== undefined && ended?.status !== "succeeded";
  if ([...state.nodes.values()].some(({ attempts }) => attempts.some(mayBeLeft)))
    await queue.cancelOrphans(new Set(liveAttempts(state).map(({ attempt }) => attempt.window)));
}
