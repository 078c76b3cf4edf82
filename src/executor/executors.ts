// The executors by name, and which of them a node or an attempt uses.

import type { Mailbox } from "../mailbox/mailbox.ts";
import type { Work } from "../plan/attributes/table.ts";
import { isOnlyAGate, jobsOf, type Plan } from "../plan/plan.ts";
import type { Environment } from "../system/processes/environment.ts";
import { type Executor, local } from "./executor.ts";
import { slurm } from "./slurm/executor.ts";

type ExecutorName = NonNullable<Work["executor"]>;

const BY_NAME: Record<ExecutorName, Executor> = { local, slurm };

const ALL_EXECUTORS: readonly Executor[] = Object.values(BY_NAME);

/** A gate has no command to send anywhere. */
export function executorFor(work: Work, ofRun: ExecutorName): Executor {
  return isOnlyAGate(work) || work.service ? local : BY_NAME[work.executor ?? ofRun];
}

export function executorOfAttempt(mailbox: Mailbox): Executor {
  return ALL_EXECUTORS.find((executor) => executor.hasWrapped(mailbox)) ?? local;
}

export function requireExecutors(
  plan: Plan,
  ofRun: ExecutorName,
  deselected: readonly string[],
  environment: Environment,
): void {
  const leftOut = new Set(deselected);
  const used = new Set(jobsOf(plan).flatMap(({ id, work }) => (leftOut.has(id) ? [] : executorFor(work, ofRun))));
  for (const executor of used) executor.require(environment);
}
