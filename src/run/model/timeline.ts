// Where a run's time went: who held which slot when, who waited, and the critical path. Pure.

import { criticalPath } from "../../plan/graph.ts";
import { Heap } from "../../system/heap.ts";
import { type Attempt, type NodeState, nodeOf, type Pause, type RunState, UNKNOWN_EXIT, workedMs } from "./state.ts";

export interface Stretch {
  readonly node: NodeState;
  readonly attempt: Attempt;
  readonly kind: "working" | Pause["kind"];
  /** Milliseconds since the epoch. */
  readonly from: number;
  readonly to: number;
}

function stretchesOf(node: NodeState, attempt: Attempt, now: number): Stretch[] {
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

/** Each goes into the first lane that is free. */
function inLanes(stretches: Stretch[]): Stretch[][] {
  const lanes: Stretch[][] = [];
  const [busy, free] = [new Heap<number>(), new Heap<number>()];
  for (const stretch of stretches.sort((a, b) => a.from - b.from)) {
    while ((busy.lowestKey ?? Infinity) <= stretch.from) {
      const lane = busy.pop() ?? 0;
      free.push(lane, lane);
    }
    const lane = free.pop() ?? lanes.push([]) - 1;
    lanes[lane]?.push(stretch);
    busy.push(stretch.to, lane);
  }
  return lanes;
}

/** A node that waits for an answer holds no slot, so it has lanes of its own. */
export function lanesOf(state: RunState, now: number): { slots: Stretch[][]; waiting: Stretch[][] } {
  const all = [...state.nodes.values()].flatMap((node) =>
    node.attempts.flatMap((attempt) => stretchesOf(node, attempt, now)),
  );
  return {
    slots: inLanes(all.filter(({ kind }) => kind !== "waiting")),
    waiting: inLanes(all.filter(({ kind }) => kind === "waiting")),
  };
}

/** Over all its attempts. */
export function secondsWorked({ attempts }: NodeState, now: number): number {
  return attempts.reduce((sum, attempt) => sum + workedMs(attempt, attempt.endedAt ?? now), 0) / 1000;
}

export function secondsWaited({ attempts }: NodeState, now: number): number {
  return attempts.flatMap(({ pauses }) => pauses).reduce((sum, { from, to }) => sum + (to ?? now) - from, 0) / 1000;
}

/** The chain of dependencies that took longest, with its attempts and waits. */
export function criticalNodes(state: RunState, now: number): { nodes: NodeState[]; seconds: number } {
  const spent = (node: NodeState) => secondsWorked(node, now) + secondsWaited(node, now);
  const { jobs, seconds } = criticalPath(state.plan, ({ id }) => spent(nodeOf(state, id)));
  return { nodes: jobs.map(({ id }) => nodeOf(state, id)).filter(({ attempts }) => attempts.length > 0), seconds };
}

export interface Span {
  readonly from: number;
  to: number;
}

/** The times in which the run had a controller or a node at work, in order. `now` is for one that has a controller. */
function activeSpans(state: RunState, now?: number): Span[] {
  const all = state.controlled.map(({ from, to }) => ({ from: Date.parse(from), to: Date.parse(to) }));
  const last = all.at(-1);
  if (last && now !== undefined) last.to = Math.max(last.to, now);
  for (const node of all.length > 1 || now === undefined ? state.nodes.values() : []) {
    // Nobody knows when a lost attempt ended, and one that waits for an answer does no work.
    const known = node.attempts.filter(({ ended }) => ended && ended.error !== UNKNOWN_EXIT);
    for (const attempt of known) all.push(...stretchesOf(node, attempt, 0).filter(({ kind }) => kind === "working"));
  }
  const spans: Span[] = [];
  for (const { from, to } of all.sort((a, b) => a.from - b.from)) {
    const open = spans.at(-1);
    if (open && from <= open.to) open.to = Math.max(open.to, to);
    else spans.push({ from, to });
  }
  return spans;
}

export function activeSeconds(state: RunState, now?: number): number {
  return (
    state.end?.elapsed ?? Math.round(activeSpans(state, now).reduce((sum, { from, to }) => sum + to - from, 0)) / 1000
  );
}
