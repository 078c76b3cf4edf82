// What an attempt may take over from the node's earlier ones: a task's finished steps, an inner run, and a `when` that
// was met. Each rests on a part of the node's basis. Pure.

import type { Job } from "../../plan/plan.ts";
import { inputOf } from "../model/lists.ts";
import { type Attempt, type NodeState, type RunState, requireLiveAttempt } from "../model/state.ts";
import { changeIn, namesUsedIn } from "./basis.ts";
import { Refills } from "./refills.ts";
import { changeBefore } from "./standing.ts";

const SURROUNDINGS = ["cwd", "shell", "env", "dotenv"];

/** Whether something before the node has run since that attempt. Nothing of it can be built on then. */
export function hasLostItsGround(state: RunState, node: NodeState, earlier: Attempt): boolean {
  return changeBefore(state, node, earlier, requireLiveAttempt(node).basis) !== undefined;
}

/** Whether its finished steps and inner runs still count. A step notices by itself that its own text has changed. */
export function goesOnFrom(state: RunState, node: NodeState, earlier: Attempt, hasProducts: (job: Job) => boolean) {
  const { basis } = requireLiveAttempt(node);
  const values = state.options.workflow
    ? Object.keys(inputOf(state.options))
    : namesUsedIn(state, node.job, ["command", "write_test", ...SURROUNDINGS]);
  return (
    node.askedAt < earlier.order &&
    !hasLostItsGround(state, node, earlier) &&
    !changeIn(earlier.basis, basis, { attributes: [...SURROUNDINGS, "workflow", "label"], values }) &&
    (earlier.basis.sources ?? basis.sources) === basis.sources &&
    !new Refills(state, hasProducts).emptiedSince(node.job, earlier.order)
  );
}

export function hasSameCondition(state: RunState, node: NodeState, earlier: Attempt): boolean {
  const attributes = ["when", ...SURROUNDINGS];
  const values = namesUsedIn(state, node.job, attributes);
  return !changeIn(earlier.basis, requireLiveAttempt(node).basis, { attributes, values });
}
