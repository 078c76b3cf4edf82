// A run's state, and the one function that changes it. It touches no file and no process.
import type { Job, Plan } from "../plan/plan.ts";
import type { EventOf, RunEvent, RunOptions } from "./events.ts";

export type Outcome = Pick<EventOf<"node_complete">, "status" | "exit_code" | "error" | "elapsed">;
export type StopReason = EventOf<"node_stopping">["reason"];
export type SkipReason = EventOf<"node_skipped">["skip_reason"] | "deselected";

export interface AttemptState {
  readonly number: number;
  readonly window: string;
  /** Milliseconds since the epoch. */
  readonly startedAt: number;
  stopping?: StopReason;
  /** A resume found that the node must run again. This attempt is left to end, and its result does not count. */
  isOutdated?: boolean;
  ended?: Outcome;
}

export type Progress =
  | { readonly status: "pending" }
  | { readonly status: "running"; readonly attempt: AttemptState }
  | { readonly status: "skipped"; readonly reason: SkipReason }
  | Outcome;

export type NodeStatus = Progress["status"];

export interface NodeState {
  job: Job;
  readonly attempts: AttemptState[];
  progress: Progress;
}

export interface RunState {
  readonly start: EventOf<"start">;
  /** The latest one, alive or not. */
  controller: EventOf<"start">["controller"];
  plan: Plan;
  options: RunOptions;
  /** By id, in the plan's order. Markers are left out. */
  nodes: Map<string, NodeState>;
  /** The same nodes by status, so that nothing has to walk a large plan to count or find them. */
  readonly byStatus: Record<NodeStatus, Set<NodeState>>;
  /** Every name given out so far. */
  readonly windows: Set<string>;
  phase: number;
  cancelledBy: EventOf<"cancel">["by"] | undefined;
  end: EventOf<"complete"> | undefined;
}

export const DEFAULT_OPTIONS: RunOptions = {
  on_failure: "stop",
  max_parallel: 3,
  timeout: 54000,
  poll_interval: 1,
  keep_windows: "none",
  input: "{}",
};

const PENDING: Progress = { status: "pending" };

export function initialState(start: EventOf<"start">): RunState {
  return {
    start,
    controller: start.controller,
    plan: { nodes: [] },
    options: DEFAULT_OPTIONS,
    nodes: new Map(),
    byStatus: {
      pending: new Set(),
      running: new Set(),
      succeeded: new Set(),
      failed: new Set(),
      skipped: new Set(),
      cancelled: new Set(),
    },
    windows: new Set(),
    phase: 0,
    cancelledBy: undefined,
    end: undefined,
  };
}

export function nodeOf(state: RunState, id: string): NodeState {
  const node = state.nodes.get(id);
  if (!node) throw new Error(`node "${id}" is not in the plan`);
  return node;
}

/** The attempt that is under way, if there is one. */
export function liveAttempt({ progress }: NodeState): AttemptState | undefined {
  return "attempt" in progress ? progress.attempt : undefined;
}

export function liveAttempts({ byStatus }: RunState): { node: NodeState; attempt: AttemptState }[] {
  return [...byStatus.running].map((node) => ({ node, attempt: requireLiveAttempt(node) }));
}

export function isFinal(node: NodeState): boolean {
  return node.progress.status !== "pending" && !liveAttempt(node);
}

function requireLiveAttempt(node: NodeState): AttemptState {
  const attempt = liveAttempt(node);
  if (!attempt) throw new Error(`node "${node.job.id}" is not running`);
  return attempt;
}

function setProgress(state: RunState, node: NodeState, progress: Progress): void {
  state.byStatus[node.progress.status].delete(node);
  state.byStatus[progress.status].add(node);
  node.progress = progress;
}

/** Nodes keep their history from the plan before. Those that the new plan lacks are dropped. */
function applyPlan(state: RunState, event: EventOf<"plan">): void {
  const earlier = state.nodes;
  state.plan = { nodes: event.nodes };
  state.options = event.options;
  state.nodes = new Map();
  for (const nodes of Object.values(state.byStatus)) nodes.clear();
  for (const job of event.nodes) {
    if (job.marker) continue;
    const node = Object.assign(earlier.get(job.id) ?? { attempts: [], progress: PENDING }, { job });
    state.nodes.set(job.id, node);
    state.byStatus[node.progress.status].add(node);
  }
  for (const id of event.deselected) setProgress(state, nodeOf(state, id), { status: "skipped", reason: "deselected" });
  for (const { node: id } of event.rerun ?? []) {
    const node = nodeOf(state, id);
    const attempt = liveAttempt(node);
    if (attempt) attempt.isOutdated = true;
    else setProgress(state, node, PENDING);
  }
}

function applyToNode(state: RunState, node: NodeState, event: Extract<RunEvent, { node: string }>): void {
  const at = Date.parse(event.timestamp);
  const become = (progress: Progress) => setProgress(state, node, progress);
  switch (event.type) {
    case "node_start": {
      const attempt = { number: event.attempt, window: event.window, startedAt: at };
      node.attempts.push(attempt);
      state.windows.add(event.window);
      become({ status: "running", attempt });
      break;
    }
    case "node_unstarted":
      requireLiveAttempt(node);
      node.attempts.pop();
      become(PENDING);
      break;
    case "node_stopping":
      requireLiveAttempt(node).stopping = event.reason;
      break;
    case "node_complete": {
      const { status, exit_code, error, elapsed } = event;
      const ended = { status, exit_code, error, elapsed };
      const attempt = requireLiveAttempt(node);
      attempt.ended = ended;
      become(attempt.isOutdated && status !== "cancelled" ? PENDING : ended);
      break;
    }
    case "node_skipped":
      become({ status: "skipped", reason: event.skip_reason });
      break;
    case "node_cancelled":
      become({ status: "cancelled", exit_code: null, error: "Cancelled before it started", elapsed: 0 });
      break;
  }
}

/** Changes the state in place: a copy per event would make a large run quadratic. Throws on an impossible event. */
export function applyEvent(state: RunState, event: RunEvent): void {
  if ("node" in event) applyToNode(state, nodeOf(state, event.node), event);
  else if (event.type === "plan") applyPlan(state, event);
  else if (event.type === "resume")
    Object.assign(state, { controller: event.controller, cancelledBy: undefined, end: undefined });
  else if (event.type === "phase_start") state.phase = event.phase;
  else if (event.type === "cancel") state.cancelledBy ??= event.by;
  else if (event.type === "complete") state.end = event;
}
