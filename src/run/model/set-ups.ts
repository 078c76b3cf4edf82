// What can be read off a run's state about its services and teardowns.

import { teardownId } from "../../plan/teardowns.ts";
import { type Attempt, liveAttempt, NO_WINDOW, type NodeState, type RunState, wasHeldAtGate } from "./state.ts";

/** Its dependents may use it. */
export function isServing(node: NodeState): boolean {
  const attempt = liveAttempt(node);
  return attempt?.isReady === true && !attempt.isOutdated;
}

export function teardownOf({ nodes }: RunState, id: string): NodeState | undefined {
  const teardown = nodes.get(teardownId(id));
  return teardown?.job.tearsDown === id ? teardown : undefined;
}

/** The node that a teardown is for. */
export function targetOf({ nodes }: RunState, { job }: NodeState): NodeState | undefined {
  return job.tearsDown === undefined ? undefined : nodes.get(job.tearsDown);
}

/** In doubt it did, since a teardown too many does less harm than one too few. */
export function mayHaveSetUp(attempt: Attempt): boolean {
  const { ended } = attempt;
  return !wasHeldAtGate(attempt) && ended?.skip_reason !== "condition" && !ended?.error?.startsWith(NO_WINDOW);
}

/** The teardowns of what is still set up. */
export function owedTeardowns(state: RunState): NodeState[] {
  return [...state.nodes.values()].filter((node) => targetOf(state, node)?.isSetUp);
}

/** Those of them that failed or were cancelled, and that nothing will run unasked. */
export function leftTeardowns(state: RunState): NodeState[] {
  return owedTeardowns(state).filter(({ progress: { status } }) => status === "cancelled" || status === "failed");
}
