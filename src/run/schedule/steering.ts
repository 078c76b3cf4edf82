// What becomes pending again when a person retries or skips a node of a live run. Pure.

import { dependentsOf, reachableFrom } from "../../plan/graph.ts";
import { isTeardown } from "../../plan/teardowns.ts";
import type { Rerun } from "../model/events.ts";
import type { NodeState, RunState } from "../model/state.ts";
import { failsTheRun, hasWorkToUndo, isDeselected, isSkippedFor, liveAttempt } from "../model/state.ts";
import { withNeededAgain } from "./needed-again.ts";

/** Whether the failures that are left would skip a node again. Its `always` descendants would then run twice. */
function stillStopped({ options, plan }: RunState, failures: readonly NodeState[]): (node: NodeState) => boolean {
  if (options.on_failure === "keep_going") {
    const after = reachableFrom(
      failures.map(({ job }) => job.id),
      dependentsOf(plan),
    );
    return ({ job }) => after.has(job.id);
  }
  const first = failures.reduce((lowest, { job }) => Math.min(lowest, job.phase), Infinity);
  if (options.on_failure === "continue" || first === Infinity) return () => false;
  return ({ job }) =>
    options.schedule === "eager" || job.phase > first || (job.phase === first && job.work.approve !== undefined);
}

export function rerunsAfter(state: RunState, kind: "retry" | "skip", target: NodeState): Rerun[] {
  const dependents = dependentsOf(state.plan);
  const descendantsOf = (nodes: readonly NodeState[]) =>
    reachableFrom(
      nodes.flatMap(({ job }) => dependents.get(job.id) ?? []),
      dependents,
    );
  const others = [...state.nodes.values()].filter((node) => node !== target);
  // A teardown follows its node.
  const planned = others.filter(({ job }) => !isTeardown(job));
  const redone = descendantsOf(kind === "retry" ? [target] : []);
  const isStopped = stillStopped(
    state,
    others.filter((node) => failsTheRun(node) && !redone.has(node.job.id)),
  );
  // A gate whose question is being withdrawn is as good as skipped.
  const wasStopped = (node: NodeState) => isSkippedFor(node, "upstream") || liveAttempt(node)?.stopping === "withdraw";
  const freed = new Set(others.filter((node) => wasStopped(node) && !isStopped(node)));
  // A service or a set-up that only comes back undoes nothing.
  const anew = [...freed].filter(({ hasServed }) => !hasServed);
  const downstream = descendantsOf([...anew, ...(kind === "retry" ? [target] : [])]);
  const reruns = planned.flatMap((node): Rerun[] => {
    const { id } = node.job;
    if (freed.has(node) && node.hasServed && !downstream.has(id)) return [{ node: id, reason: "needed" }];
    if (freed.has(node)) return [{ node: id, reason: "skipped", upstream: downstream.has(id) || undefined }];
    const staysOut = wasStopped(node) || isDeselected(node) || isSkippedFor(node, "user");
    return downstream.has(id) && hasWorkToUndo(node) && !staysOut
      ? [{ node: id, reason: "dependency", upstream: true }]
      : [];
  });
  if (kind === "retry") reruns.unshift({ node: target.job.id, reason: "from" });
  return withNeededAgain(state, state.plan, reruns);
}
