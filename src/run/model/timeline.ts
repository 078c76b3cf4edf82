// Where a run's time went: who held which slot when, who waited, and the critical path. Pure.
import { criticalPath } from "../../plan/graph.ts";
import { Heap } from "../../system/heap.ts";
import { type Attempt, type NodeState, nodeOf, type Pause, type RunState, workedMs } from "./state.ts";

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
