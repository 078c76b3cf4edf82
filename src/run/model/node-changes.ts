// The reducer's changes to one node, each of which keeps the run's indexes and totals right.

import { teardownOf } from "./set-ups.ts";
import { leaveSeat } from "./slot-numbers.ts";
import { liveAttempt, type NodeState, type Progress, type RunState, sizeOfOutputs } from "./state.ts";

export const PENDING: Progress = { status: "pending" };
export const NO_OUTPUTS: ReadonlyMap<string, string> = new Map();
/** A node as it is before it runs, and when a resume runs it again. */
export const AFRESH = { isUndone: false, retried: 0, isApproved: false };

export function setProgress(state: RunState, node: NodeState, progress: Progress): void {
  const ending = "attempt" in progress ? undefined : liveAttempt(node);
  if (ending) leaveSeat(state.slotNumbers, ending.seat);
  state.byStatus[node.progress.status].delete(node);
  state.byStatus[progress.status].add(node);
  node.progress = progress;
}

export function setOutputs(state: RunState, node: NodeState, outputs: ReadonlyMap<string, string>): void {
  state.outputSize += sizeOfOutputs(outputs) - sizeOfOutputs(node.outputs);
  node.outputs = outputs;
}

export function startAfresh(state: RunState, node: NodeState): void {
  if (node.isSetUp && teardownOf(state, node.job.id)) node.owesTeardown = true;
  else setOutputs(state, node, NO_OUTPUTS);
  setProgress(state, Object.assign(node, AFRESH), PENDING);
}
