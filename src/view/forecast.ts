// How long a plan will take, found by letting the real scheduler run it on expected durations. Pure.

import { criticalPath } from "../plan/graph.ts";
import type { Job } from "../plan/plan.ts";
import type { RunEvent } from "../run/model/events.ts";
import { isServing } from "../run/model/leases.ts";
import { applyEvent } from "../run/model/reducer.ts";
import { hasEnded, holdsSlot, initialState, liveAttempt, nodeOf, type RunState, workedMs } from "../run/model/state.ts";
import { type Durations, durationsOf } from "../run/schedule/durations.ts";
import { Scheduler } from "../run/schedule/scheduler.ts";
import { Heap } from "../system/heap.ts";

const timestamp = "1970-01-01T00:00:00Z";
const SUCCESS = { type: "node_complete", status: "succeeded", success: true, exit_code: 0, error: null } as const;

export type Prospect = Pick<RunState, "plan" | "options" | "history">;

/** The state of a run that is only thought of, before anything has started. */
export function imaginedRun(
  { plan, options, history }: Prospect,
  deselected: string[],
  place: Pick<RunState["start"], "cwd" | "plan_file"> = { cwd: "", plan_file: null },
): RunState {
  const state = initialState({
    type: "start",
    timestamp,
    version: 0,
    sequence: 0,
    run_id: "",
    ...place,
    parent: null,
    controller: { pid: 0, host: "" },
    tmux: { socket: "", session: "" },
    temp_folder: "",
  });
  applyEvent(state, { type: "plan", timestamp, ...plan, options, deselected, history: [...history] });
  return state;
}

/** Seconds, if every node succeeds. `underWay` has the seconds left of the nodes that run already. */
export function forecast(prospect: Prospect, over: string[], underWay = new Map<Job, number>()): number {
  const { secondsOf } = durationsOf(prospect);
  const state = imaginedRun(prospect, over);
  const scheduler = new Scheduler(state);
  const happen = (event: RunEvent) => {
    applyEvent(state, event);
    scheduler.observe(event);
  };
  const endings = new Heap<string>();
  let now = 0;
  const start = (job: Job, seconds: number) => {
    happen({ type: "node_start", timestamp, node: job.id, attempt: 1, window: "", basis: { work: [] } });
    endings.push(now + seconds, job.id);
  };
  for (const [job, seconds] of underWay) start(job, seconds);
  for (;;) {
    let hasEndedOne = false;
    for (const next of scheduler.decide(0)) {
      if (next.kind === "start") start(next.node.job, secondsOf(next.node.job));
      if (next.kind !== "pass" && next.kind !== "release") continue;
      const node = next.node.job.id;
      if (next.kind === "pass") happen({ type: "node_skipped", timestamp, node, skip_reason: "condition" });
      else happen({ timestamp, node, elapsed: 0, ...SUCCESS });
      hasEndedOne = true;
    }
    if (hasEndedOne) continue;
    now = endings.lowestKey ?? now;
    const node = endings.pop();
    if (node === undefined) return now;
    if (nodeOf(state, node).job.work.service) happen({ type: "node_ready", timestamp, node });
    else happen({ timestamp, node, elapsed: 0, ...SUCCESS });
  }
}

/** What a dry run tells of the time. */
export interface TimeEstimate {
  readonly seconds: number;
  readonly critical: { readonly jobs: readonly Job[]; readonly seconds: number };
  readonly durations: Durations;
}

export function timeEstimateOf(prospect: Prospect, deselected: string[]): TimeEstimate {
  const durations = durationsOf(prospect);
  const leftOut = new Set(deselected);
  const { jobs, seconds } = criticalPath(prospect.plan, (job) => (leftOut.has(job.id) ? 0 : durations.secondsOf(job)));
  const critical = { jobs: jobs.filter(({ id }) => !leftOut.has(id)), seconds };
  return { seconds: forecast(prospect, deselected), critical, durations };
}

/** Undefined when no node has history or an estimate. */
function secondsLeft(state: RunState, now: number): number | undefined {
  const { secondsOf, known } = durationsOf(state);
  if (known === 0) return undefined;
  const over: string[] = [];
  const underWay = new Map<Job, number>();
  for (const node of state.nodes.values()) {
    const attempt = holdsSlot(node) && liveAttempt(node);
    if (attempt) underWay.set(node.job, Math.max(0, secondsOf(node.job) - workedMs(attempt, now) / 1000));
    else if (hasEnded(node) || isServing(node)) over.push(node.job.id);
  }
  return forecast(state, over, underWay);
}

// The time left of a run, worked out again only as often as its cost allows.

/** Keeps forecasting under 0.5% of a core. */
const PAUSE_PER_MS_SPENT = 200;

export class TimeLeft {
  private endsAt: number | undefined;
  private freshUntil = 0;

  constructor(private readonly state: RunState) {}

  /** Seconds; undefined when there is nothing to go by. */
  at(now: number): number | undefined {
    if (now >= this.freshUntil) {
      const startedAt = performance.now();
      const seconds = secondsLeft(this.state, now);
      this.endsAt = seconds === undefined ? undefined : now + seconds * 1000;
      this.freshUntil = now + PAUSE_PER_MS_SPENT * (performance.now() - startedAt);
    }
    return this.endsAt === undefined ? undefined : Math.max(0, this.endsAt - now) / 1000;
  }
}
