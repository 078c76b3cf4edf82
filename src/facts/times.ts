// Where a run's time went: work, waits, stops and the critical path.

import { criticalPath } from "../plan/graph.ts";
import { type NodeState, nodeOf, type Pause, type RunState, workedMs } from "../run/model/state.ts";
import { activeSpans, type Period } from "../run/model/timeline.ts";

/** Over all its attempts. */
export function secondsWorked({ attempts }: NodeState, now: number): number {
  return attempts.reduce((sum, attempt) => sum + workedMs(attempt, attempt.endedAt ?? now), 0) / 1000;
}

/** Without the `stops` of its run. */
export function secondsWaited({ attempts }: NodeState, now: number, stops: readonly Period[]): number {
  const length = ({ from, to = now }: Pause) =>
    stops.reduce((rest, stop) => rest - Math.max(0, Math.min(to, stop.to) - Math.max(from, stop.from)), to - from);
  return attempts.flatMap(({ pauses }) => pauses).reduce((sum, pause) => sum + length(pause), 0) / 1000;
}

/** Once a service is ready, nobody waits for it. */
function secondsHeldUp({ attempts }: NodeState, now: number): number {
  return attempts.reduce((sum, each) => sum + workedMs(each, each.readyAt ?? each.endedAt ?? now), 0) / 1000;
}

/** The chain of dependencies that took longest, with its attempts and waits. */
export function criticalNodes(state: RunState, now: number): { nodes: NodeState[]; seconds: number } {
  const stops = stopsOf(state, now, true);
  const spent = (node: NodeState) => secondsHeldUp(node, now) + secondsWaited(node, now, stops);
  const { jobs, seconds } = criticalPath(state.plan, ({ id }) => spent(nodeOf(state, id)));
  return { nodes: jobs.map(({ id }) => nodeOf(state, id)).filter(({ attempts }) => attempts.length > 0), seconds };
}

/** The times in which it lay stopped. The last one of a run that was interrupted lasts until now. */
export function stopsOf(state: RunState, now: number, hasController: boolean): Period[] {
  const spans = activeSpans(state, now, hasController);
  const lastEnd = state.end || hasController ? 0 : now;
  return spans
    .map(({ to }, place) => ({ from: to, to: spans[place + 1]?.from ?? lastEnd }))
    .filter(({ from, to }) => to > from);
}
