// The event that records a decision of the scheduler.

import { executorFor } from "../../executor/executors.ts";
import type { NewEvent } from "../model/events.ts";
import type { RunState } from "../model/state.ts";
import type { Decision } from "../schedule/scheduler.ts";
import { nextWindowName } from "../store/attempt-files.ts";

/** A cluster node with nothing to do before its job is queued from its first moment. */
export function eventsFor(state: RunState, decision: Decision): NewEvent[] {
  const event = eventFor(state, decision);
  if (decision.kind !== "start") return [event];
  const { job } = decision.node;
  const isQueued =
    executorFor(job.work, state.options.executor).hasQueue && (job.work.when ?? job.work.approve) === undefined;
  return isQueued ? [event, { type: "node_queued", node: job.id }] : [event];
}

export function eventFor(state: RunState, decision: Decision): NewEvent {
  if (decision.kind === "enter_phase") return { type: "phase_start", phase: decision.phase };
  const { job, attempts, progress } = decision.node;
  const node = job.id;
  switch (decision.kind) {
    case "start":
      return { type: "node_start", node, attempt: attempts.length + 1, window: nextWindowName(state, decision.node) };
    case "continue":
      return { type: "node_continued", node };
    case "withdraw":
      return { type: "node_stopping", node, reason: "withdraw" };
    case "release":
      return { type: "node_stopping", node, reason: decision.reason };
    case "pass":
      return { type: "node_skipped", node, skip_reason: "condition" };
    case "cancel":
      return { type: "node_cancelled", node };
    case "skip": {
      // A node that was to retry has failed, and must not pass for one that never ran.
      const failure = "retryAt" in progress ? attempts.at(-1)?.ended : undefined;
      if (failure) return { type: "node_complete", node, ...failure, success: false, allowed: job.work.allow_failure };
      return { type: "node_skipped", node, skip_reason: "upstream" };
    }
  }
}
