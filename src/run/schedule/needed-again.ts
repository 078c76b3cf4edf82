// Finds the services and set-ups that are gone, and that a node which is still to run needs. Pure.

import { dependentsOf, needsOf, reachableFrom } from "../../plan/graph.ts";
import { jobsOf, type Plan } from "../../plan/plan.ts";
import { withoutTeardowns } from "../../plan/teardowns.ts";
import type { Rerun } from "../model/events.ts";
import { teardownOf } from "../model/set-ups.ts";
import { isFinal, liveAttempt, type NodeState, type RunState } from "../model/state.ts";

/** A service that ended by itself while it was in use. */
export function hasDied({ progress, attempts }: NodeState): boolean {
  return progress.status === "failed" && progress.exit_code !== null && attempts.at(-1)?.isReady === true;
}

function isGone(state: RunState, node: NodeState): boolean {
  if (hasDied(node)) return true;
  if (liveAttempt(node)?.stopping === "done") return true;
  if (node.progress.status !== "succeeded") return false;
  const teardown = teardownOf(state, node.job.id);
  // One that failed or was cut short has still undone a part.
  return node.job.work.service === true || node.isUndone || (teardown !== undefined && hasRun(teardown));
}

const hasRun = ({ progress: { status } }: NodeState) => status !== "pending" && status !== "skipped";

/** Adds them to `reruns`. */
export function withNeededAgain(state: RunState, plan: Plan, reruns: readonly Rerun[]): Rerun[] {
  const again = new Set(reruns.map(({ node }) => node));
  const written = withoutTeardowns(plan);
  const remaining = jobsOf(written).filter(({ id }) => {
    const node = state.nodes.get(id);
    return !node || again.has(id) || !(isFinal(node) || liveAttempt(node)?.stopping === "done");
  });
  // A service without descendants is there for the run as a whole.
  const dependents = dependentsOf(written);
  const standing = jobsOf(written).filter(
    ({ id, work }) => work.service && !dependents.get(id)?.length && state.nodes.get(id)?.hasServed,
  );
  const ancestors = reachableFrom(
    [...remaining.flatMap(({ needs }) => needs), ...(remaining.length > 0 ? standing.map(({ id }) => id) : [])],
    needsOf(plan),
  );
  const needed = [...ancestors].flatMap((id): Rerun[] => {
    const node = state.nodes.get(id);
    return node && !again.has(id) && isGone(state, node) ? [{ node: id, reason: "needed" }] : [];
  });
  return [...reruns, ...needed];
}
