// A run's state, and what can be read off it. Only the reducer changes it.

import type { AgentStatus, Question } from "../../mailbox/messages.ts";
import type { Job, Plan } from "../../plan/plan.ts";
import type { Usage } from "../../text/usage.ts";
import type { EventOf, RunEvent, RunOptions } from "./events.ts";
import type { Fingerprint } from "./fingerprint.ts";
import type { Seat, SlotNumbers } from "./slot-numbers.ts";

export type Outcome = Pick<
  EventOf<"node_complete">,
  "status" | "exit_code" | "error" | "elapsed" | "skip_reason" | "handoff" | "remedy" | "unchanged"
>;
export type StopReason = EventOf<"node_stopping">["reason"] | "retry" | "skip";
export type SkipReason = "upstream" | "condition" | "deselected" | "user";

export interface AskedQuestion extends Question {
  answer?: string;
}

/** A time in which an attempt's timeout does not run. */
export interface Pause {
  readonly kind: "waiting" | "queued";
  readonly from: number;
  to?: number;
  /** The event with which it began. */
  readonly cause: RunEvent;
}

export interface Attempt extends Pick<EventOf<"node_start">, "run_reason" | "idle_sources" | "fingerprint"> {
  readonly number: number;
  readonly window: string;
  /** The node's attributes when it started. A resume or a retry may change them. */
  readonly work: Job["work"];
  /** Milliseconds since the epoch. */
  readonly startedAt: number;
  readonly questions: AskedQuestion[];
  readonly pauses: Pause[];
  /** Those that a task has entered. */
  readonly steps: string[];
  /** Once it has gone to an executor that has a queue. */
  job?: { readonly id?: string | undefined; readonly reason?: string | undefined; readonly host?: string };
  agent?: AgentStatus;
  readonly seat: Seat;
  /** Its service has passed its readiness check. */
  isReady?: boolean;
  stopping?: StopReason;
  /** A resume found that the node must run again. This attempt is left to end, and its result does not count. */
  isOutdated?: boolean;
  /** The node was cancelled as this attempt ended. */
  isLast?: boolean;
  /** It rises with `--from` and when an ancestor runs again. Nothing of an attempt with a lower one is carried on. */
  readonly basis: number;
  outputs?: readonly (readonly [string, string])[] | undefined;
  ended?: Outcome;
  endedAt?: number;
}

export type Progress =
  | { readonly status: "pending"; readonly retryAt?: number }
  | { readonly status: "queued" | "running" | "waiting"; readonly attempt: Attempt }
  | { readonly status: "skipped"; readonly reason: SkipReason }
  | (Outcome & {
      readonly status: "succeeded" | "failed" | "cancelled";
      readonly isAllowed?: boolean | undefined;
      readonly isUpToDate?: true;
    });

export type NodeStatus = Progress["status"];

export interface NodeState {
  job: Job;
  readonly attempts: Attempt[];
  progress: Progress;
  /** Of its success, if it has sources. */
  fingerprint?: Fingerprint | undefined;
  /** How often it was found up to date, which leaves no attempt. */
  timesUpToDate?: number;
  /** How often `--from` has named it. */
  restarts: number;
  /** How often a resume has run something before it. */
  upstreamReruns: number;
  /** A person has asked for it, so other nodes' failures do not keep it from starting. */
  isDemanded?: boolean;
  /** Its command has begun, and no teardown has succeeded since. */
  isSetUp?: boolean;
  /** It is to run anew while it is still set up, so its teardown comes first, and its outputs are kept for that. */
  owesTeardown?: boolean;
  /** Descendants have used it as it is, so starting it again does not undo them. */
  hasServed?: boolean;
  /** Its teardown has run since its success, even if that teardown is pending again. */
  isUndone: boolean;
  /** These three start again when a resume runs the node again. */
  retried: number;
  isApproved: boolean;
  outputs: ReadonlyMap<string, string>;
}

export interface RunState {
  start: EventOf<"start">;
  /** The timestamps of each controller's first and last event. */
  readonly controlled: { readonly from: string; to: string }[];
  /** Characters, of all nodes together. */
  outputSize: number;
  /** Of all its agents, those of nodes that the plan no longer has included. */
  usage: Usage | undefined;
  /** By preset, until when it is at its limit. */
  readonly limits: Map<string, string>;
  /** The latest one, alive or not. */
  controller: EventOf<"start">["controller"];
  plan: Plan;
  /** By id, the `foreach` nodes that are listed during the run, as they are written. */
  templates: ReadonlyMap<string, Job>;
  /** By the same ids, what each list was made from. */
  readonly listBases: Map<string, string>;
  options: RunOptions;
  /** The seconds that nodes took in earlier runs, by id. */
  history: ReadonlyMap<string, number>;
  /** By id, in the plan's order. Markers are left out. */
  nodes: Map<string, NodeState>;
  /** The same nodes by status, so that nothing has to walk a large plan to count or find them. */
  readonly byStatus: Record<NodeStatus, Set<NodeState>>;
  /** Every name given out so far. */
  readonly windows: Set<string>;
  /** The ids of the requests that have been recorded. */
  readonly requests: Set<string>;
  readonly slotNumbers: SlotNumbers;
  isPaused: boolean;
  phase: number;
  cancelledBy: EventOf<"cancel">["by"] | undefined;
  end: EventOf<"complete"> | undefined;
}

/** The error of an attempt that was lost: its window went, and left no exit code. */
export const UNKNOWN_EXIT = "Exit code unknown";

/** Starts the error of an attempt whose command never began. */
export const NO_WINDOW = "Could not open its window";

/** About what an output takes in memory besides its characters. */
const OUTPUT_OVERHEAD = 64;

export const DEFAULT_SESSION = "tea-dot";

export const DEFAULT_OPTIONS: RunOptions = {
  on_failure: "stop",
  schedule: "phases",
  ask: "never",
  executor: "local",
  max_parallel: 3,
  timeout: 54000,
  poll_interval: 1,
  keep_windows: "none",
  input: "{}",
};

export function initialState(start: EventOf<"start">): RunState {
  return {
    start,
    controlled: [{ from: start.timestamp, to: start.timestamp }],
    outputSize: 0,
    usage: undefined,
    limits: new Map(),
    controller: start.controller,
    plan: { nodes: [] },
    templates: new Map(),
    listBases: new Map(),
    options: DEFAULT_OPTIONS,
    history: new Map(),
    nodes: new Map(),
    byStatus: {
      pending: new Set(),
      queued: new Set(),
      running: new Set(),
      waiting: new Set(),
      succeeded: new Set(),
      failed: new Set(),
      skipped: new Set(),
      cancelled: new Set(),
    },
    windows: new Set(),
    requests: new Set(),
    slotNumbers: new Map(),
    isPaused: false,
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
export function liveAttempt({ progress }: NodeState): Attempt | undefined {
  return "attempt" in progress ? progress.attempt : undefined;
}

export function liveAttempts({ byStatus }: RunState): { node: NodeState; attempt: Attempt }[] {
  return [...byStatus.running, ...byStatus.queued, ...byStatus.waiting].map((node) => ({
    node,
    attempt: requireLiveAttempt(node),
  }));
}

export function isFinal(node: NodeState): boolean {
  return node.progress.status !== "pending" && !liveAttempt(node);
}

export function isDeselected(node: NodeState | undefined): boolean {
  return node?.progress.status === "skipped" && node.progress.reason === "deselected";
}

export function isSkippedFor({ progress }: NodeState, reason: SkipReason): boolean {
  return progress.status === "skipped" && progress.reason === reason;
}

export const isUpToDate = ({ progress }: NodeState) => "isUpToDate" in progress;

export const hasBegun = ({ progress, retried, hasServed }: NodeState) =>
  progress.status !== "pending" || retried > 0 || hasServed === true;

/** Also a pending node, whose next attempt may go on with the task or the inner run of its last. */
export const hasWorkToUndo = (node: NodeState) => hasBegun(node) || node.attempts.length > 0;

/** What the screen of a node's agent asks of a person. */
export function screenQuestionOf(node: NodeState): string | undefined {
  return liveAttempt(node)?.agent?.needs_person;
}

/** An agent's screen keeps its slot while it asks: it goes on at a keypress, and tea has no say in that. */
export function holdsSlot(node: NodeState): boolean {
  const { status } = node.progress;
  if (liveAttempt(node)?.isReady) return false;
  return status === "running" || status === "queued" || screenQuestionOf(node) !== undefined;
}

export function failsTheRun({ progress }: NodeState): boolean {
  return progress.status === "cancelled" || (progress.status === "failed" && !progress.isAllowed);
}

/** The question on which a node waits. Once it is answered, the node waits for a slot. */
export function questionOf(node: NodeState): AskedQuestion | undefined {
  const { progress } = node;
  if (screenQuestionOf(node) !== undefined) return undefined;
  return progress.status === "waiting" && !progress.attempt.stopping ? progress.attempt.questions.at(-1) : undefined;
}

export const wasHeldAtGate = ({ questions }: Attempt) =>
  questions.some(({ isGate, answer }) => isGate && answer !== "approve");

export function workedMs({ startedAt, pauses }: Attempt, now: number): number {
  const paused = pauses.reduce((sum, { from, to }) => sum + Math.max(0, Math.min(to ?? now, now) - from), 0);
  return Math.max(0, now - startedAt - paused);
}

export function requireLiveAttempt(node: NodeState): Attempt {
  const attempt = liveAttempt(node);
  if (!attempt) throw new Error(`node "${node.job.id}" is not running`);
  return attempt;
}

/** Seconds; undefined for a node that has not run. */
export function elapsedOf({ progress, attempts }: NodeState, now: number): number | undefined {
  if ("attempt" in progress) return workedMs(progress.attempt, now) / 1000;
  return "elapsed" in progress && attempts.length > 0 ? progress.elapsed : undefined;
}

/** The attempts before the last one, back to the node's latest success. Their work may lie half done. */
export function unfinishedAttempts({ attempts }: NodeState): Attempt[] {
  const earlier = attempts.slice(0, -1);
  return earlier.slice(earlier.findLastIndex(({ ended }) => ended?.status === "succeeded") + 1);
}

export function sizeOfOutputs(outputs: Iterable<readonly [string, string]>): number {
  let size = 0;
  for (const [key, value] of outputs) size += key.length + value.length + OUTPUT_OVERHEAD;
  return size;
}
