// When a run and its attempts were at work, and where its time went: waits, stops and the critical path. Pure.

import { criticalPath } from "../plan/graph.ts";
import { type Attempt, type NodeState, nodeOf, type Pause, type RunState, workedMs } from "../run/model/state.ts";

export interface Stretch {
  readonly node: NodeState;
  readonly attempt: Attempt;
  readonly kind: "working" | Pause["kind"];
  /** Milliseconds since the epoch. */
  readonly from: number;
  readonly to: number;
}

export function stretchesOf(node: NodeState, attempt: Attempt, now: number): Stretch[] {
  const end = Math.max(attempt.endedAt ?? now, attempt.startedAt);
  const stretches: Stretch[] = [];
  let from = attempt.startedAt;
  const add = (kind: Stretch["kind"], until: number) => {
    const to = Math.max(from, Math.min(until, end));
    if (to > from || attempt.pauses.length === 0) stretches.push({ node, attempt, kind, from, to });
    from = to;
  };
  for (const pause of attempt.pauses) {
    add("working", pause.from);
    add(pause.kind, pause.to ?? end);
  }
  add("working", end);
  return stretches;
}

export interface Period {
  readonly from: number;
  to: number;
}

/** The times in which the run had a controller or a node at work, in order. */
function activeSpans(state: RunState, now: number, hasController: boolean): Period[] {
  const all = state.controlled.map(({ from, to }) => ({ from: Date.parse(from), to: Date.parse(to) }));
  const last = all.at(-1);
  if (last && hasController && !state.end) last.to = Math.max(last.to, now);
  for (const node of all.length > 1 || !hasController ? state.nodes.values() : [])
    for (const attempt of node.attempts)
      all.push(...stretchesOf(node, attempt, now).filter(({ kind }) => kind === "working"));
  const spans: Period[] = [];
  for (const { from, to } of all.sort((a, b) => a.from - b.from)) {
    const open = spans.at(-1);
    if (open && from <= open.to) open.to = Math.max(open.to, to);
    else spans.push({ from, to });
  }
  return spans;
}

export function activeSeconds(state: RunState, now = Date.now(), hasController = true): number {
  const length = () => activeSpans(state, now, hasController).reduce((sum, { from, to }) => sum + to - from, 0);
  return state.end?.elapsed ?? Math.round(length()) / 1000;
}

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
