// What a run's state adds up to.

import { EXIT } from "../../text/diagnostic.ts";
import type { Counts, EventOf } from "./events.ts";
import { failsTheRun, isSkippedFor, type NodeState, type RunState } from "./state.ts";

export function countsOf({ nodes, byStatus }: RunState): Counts {
  const [succeeded, failed] = [byStatus.succeeded.size, byStatus.failed.size];
  return { total: nodes.size, succeeded, failed, skipped: byStatus.skipped.size, cancelled: byStatus.cancelled.size };
}

/** A node that a failure kept from running has no result, even once that failure is gone. */
export function hasFailure({ byStatus: { cancelled, failed, skipped } }: RunState): boolean {
  const wasStopped = (node: NodeState) => isSkippedFor(node, "upstream");
  return cancelled.size > 0 || [...failed].some(failsTheRun) || [...skipped].some(wasStopped);
}

export function verdictOf(state: RunState): Pick<EventOf<"complete">, "status" | "exit_code" | "counts"> {
  const counts = countsOf(state);
  const bySignal = state.cancelledBy === "SIGTERM" ? EXIT.terminated : EXIT.interrupted;
  if (state.cancelledBy) return { status: "cancelled", exit_code: bySignal, counts };
  return hasFailure(state)
    ? { status: "failed", exit_code: EXIT.failure, counts }
    : { status: "succeeded", exit_code: EXIT.success, counts };
}
