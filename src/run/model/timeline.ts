// When a run and its attempts were at work. Pure.

import type { Attempt, NodeState, Pause, RunState } from "./state.ts";

const FIRST_LOOK_MS = 3000;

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
export function activeSpans(state: RunState, now: number, hasController: boolean): Period[] {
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

/** For an attempt that a resume found gone at `foundAt`: when a controller last knew of it. It did not work since. */
export function lastSeenBeforeResume({ controlled }: RunState, { startedAt }: Attempt, foundAt: number) {
  const resumedAt = Date.parse(controlled.at(-1)?.from ?? "");
  const isFirstLook = startedAt < resumedAt && foundAt >= resumedAt && foundAt - resumedAt < FIRST_LOOK_MS;
  return isFirstLook ? Math.max(startedAt, Date.parse(controlled.at(-2)?.to ?? "")) : undefined;
}
