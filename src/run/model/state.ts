// A run's state, and what can be read off it. Only the reducer changes it.

import { resolve } from "node:path";
import type { AgentStatus, Question } from "../../mailbox/messages.ts";
import { innerFilesOf, type Job, type Plan } from "../../plan/plan.ts";
import { FreeNumbers } from "../../system/free-numbers.ts";
import type { Usage } from "../../text/usage.ts";
import type { Basis, EventOf, Evidence, Rerun, RunEvent, RunOptions } from "./events.ts";

export type Outcome = Pick<
  EventOf<"node_complete">,
  | "status"
  | "exit_code"
  | "error"
  | "cause"
  | "elapsed"
  | "skip_reason"
  | "handoff"
  | "remedy"
  | "unchanged"
  | "killed"
  | "task"
>;
export type StopReason = EventOf<"node_stopping">["reason"] | "retry" | "skip";
export type SkipReason = "upstream" | "condition" | "deselected" | "user";

export type Outputs = ReadonlyMap<string, string>;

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

export interface Attempt
  extends Pick<EventOf<"node_start">, "run_reason" | "idle_sources" | "basis" | "stamps" | "repeat" | "shares"> {
  readonly number: number;
  /** The run's clock at its start. */
  readonly order: number;
  readonly window: string;
  /** The node's attributes when it started. A resume or a retry may change them. */
  readonly work: Job["work"];
  /** Milliseconds since the epoch. */
  readonly startedAt: number;
  readonly questions: AskedQuestion[];
  readonly pauses: Pause[];
  /** What the clock said before and after each sleep or step that it has run through. */
  readonly jumps: { readonly from: number; readonly to: number }[];
  /** Those that a task has entered. */
  readonly steps: string[];
  /** Once it has gone to an executor that has a queue. */
  queueJob?: { readonly id?: string | undefined; readonly reason?: string | undefined; readonly host?: string };
  agent?: AgentStatus;
  /** The lowest numbers that no other live attempt has: one in the run, and one in its pool. */
  readonly slot: number;
  readonly poolSlot: number | undefined;
  /** Its service has passed its readiness check. */
  isReady?: boolean;
  readyAt?: number;
  /** The run that goes on using what it has set up. */
  leftTo?: string;
  stopping?: StopReason;
  /** Why the node is pending again once this attempt has ended. */
  again?: Rerun | undefined;
  /** The node was cancelled as this attempt ended. */
  isLast?: boolean;
  outputs?: readonly (readonly [string, string])[] | undefined;
  ended?: Outcome;
  endedAt?: number;
}

export type NodeProgress =
  | {
      readonly status: "pending";
      readonly retryAt?: number;
      readonly again?: Rerun | undefined;
      readonly heldBy?: string;
      readonly heldFor?: string | undefined;
    }
  | { readonly status: "queued" | "running" | "waiting"; readonly attempt: Attempt }
  | { readonly status: "skipped"; readonly reason: SkipReason }
  | (Outcome & {
      readonly status: "succeeded" | "failed" | "cancelled";
      readonly isAllowed?: boolean | undefined;
      readonly isUpToDate?: true;
    });

export type NodeStatus = NodeProgress["status"];

/** What a node has come to in this run. It outlasts a stop and a spell of being pending, until the node starts anew. */
export interface Result {
  readonly basis: Basis;
  /** The run's clock when the basis was taken. */
  readonly order: number;
  /** Those that its descendants rest on. A repeat may write others, such as a new port, and that undoes nobody. */
  readonly outputs: Outputs;
  readonly evidence?: Evidence | undefined;
  /** How the node ended. There is none while a repeat or a service has yet to end well. */
  readonly ending?: { readonly progress: NodeProgress; readonly outputs: Outputs } | undefined;
}

export type Origin = NonNullable<EventOf<"node_start">["shares"]>;

/** What a started node may have set up. leases.ts has its states. */
export interface Lease {
  kind: "up" | "closing" | "stuck" | "put off" | "down";
  /** It has taken the place of one that was put off, so it owes a teardown even if its own command never begins. */
  readonly isInherited: boolean;
  /** The attempts of `retries` share a lease. This is the first of them. */
  readonly attempt: Attempt;
  /** The node and the run's values as they were then, and the outputs that its texts used. Its undo has just these. */
  readonly job: Job;
  readonly options: RunOptions;
  readonly used: ReadonlyMap<string, Outputs | undefined>;
  /** The attempt that has really set it up: the latest, or the one that this shares. */
  origin: Origin;
  /** Its own. */
  outputs: Outputs;
}

export interface NodeState {
  job: Job;
  readonly attempts: Attempt[];
  progress: NodeProgress;
  outputs: Outputs;
  result?: Result | undefined;
  /** The result that its latest start has given up, and its `changedAt` until then. */
  givenUp?: { readonly result: Result; readonly changedAt: number };
  lease?: Lease | undefined;
  wasTornDown?: boolean;
  /** The run's clock when it last did something that its descendants must take in; 0 is never. */
  changedAt: number;
  /** The same, for when it last got over a failure or a stop. It is undefined from such an end until then. */
  recoveredAt: number | undefined;
  /** The same, for when a person last asked for it. */
  askedAt: number;
  /** When it last gained a dependency or lost an instance, and which. */
  rewired?: { readonly at: number; readonly detail: string };
  /** A person is waiting for it, so other nodes' failures do not keep it from starting. */
  isDemanded: boolean;
  /** These two start again when the node is to run anew. */
  retried: number;
  isApproved: boolean;
}

/** A `foreach` node that is listed during the run. */
export interface List {
  /** As it is written. The plan has it in place of its instances, or beside them, while it is to be listed. */
  readonly template: Job;
  /** There is none while it is to be listed, or has only taken over the list of another node for now. */
  readonly made?: Pick<Result, "basis" | "order"> | undefined;
  readonly askedAt: number;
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
  lists: Map<string, List>;
  /** The `foreach` nodes that were left out as a whole. That holds for the instances that they gain, too. */
  readonly leftOut: Map<string, SkipReason>;
  /** It counts the events, and so orders them without trusting the time of day. */
  clock: number;
  /** How many nodes the selection leaves out. No display for people has them. */
  deselected: number;
  options: RunOptions;
  /** The seconds that nodes took in earlier runs, by id. */
  history: ReadonlyMap<string, number>;
  /** By id, in the plan's order. Markers are left out. */
  nodes: Map<string, NodeState>;
  /** Nodes that have run, and that the plan no longer has. They count for nothing, but a report still tells of them. */
  former: ReadonlyMap<string, NodeState>;
  /** The nodes of the plan by status, so that nothing has to walk a large plan to count or find them. */
  byStatus: Record<NodeStatus, Set<NodeState>>;
  /** Every name given out so far. */
  readonly windows: Set<string>;
  /** The ids of the requests that have been recorded. */
  readonly requests: Set<string>;
  /** By pool. The run's own are under the empty name, which no pool has. */
  readonly slotNumbers: Map<string, FreeNumbers>;
  /** What the run's own merges have made of each text, by their digests. */
  readonly rewrites: Map<string, string>;
  /** Those that stand in outputs. */
  readonly secrets: Set<string>;
  isPaused: boolean;
  phase: number;
  cancelledBy: EventOf<"cancel">["by"] | undefined;
  end: EventOf<"complete"> | undefined;
}

/** About what an output takes in memory besides its characters. */
const OUTPUT_OVERHEAD = 64;

/** A controller notices within this time that the clock has jumped. */
export const JUMP_NOTICE_MS = 500;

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

export const NO_OUTPUTS: Outputs = new Map();

export function noNodesByStatus(): RunState["byStatus"] {
  const none = () => new Set<NodeState>();
  const unfinished = { pending: none(), queued: none(), running: none(), waiting: none() };
  return { ...unfinished, succeeded: none(), failed: none(), skipped: none(), cancelled: none() };
}

export function initialState(start: EventOf<"start">): RunState {
  return {
    start,
    controlled: [{ from: start.timestamp, to: start.timestamp }],
    outputSize: 0,
    usage: undefined,
    limits: new Map(),
    controller: start.controller,
    plan: { nodes: [] },
    lists: new Map(),
    leftOut: new Map(),
    clock: 0,
    deselected: 0,
    options: DEFAULT_OPTIONS,
    history: new Map(),
    nodes: new Map(),
    former: new Map(),
    byStatus: noNodesByStatus(),
    windows: new Set(),
    requests: new Set(),
    slotNumbers: new Map(),
    rewrites: new Map(),
    secrets: new Set(),
    isPaused: false,
    phase: 0,
    cancelledBy: undefined,
    end: undefined,
  };
}

/** Where nodes work. */
export const workFolderOf = ({ options, start }: Pick<RunState, "options" | "start">) =>
  options.into?.directory ?? start.cwd;

export function nodeOf(state: RunState, id: string): NodeState {
  const node = state.nodes.get(id);
  if (!node) throw new Error(`node "${id}" is not in the plan`);
  return node;
}

/** The attempt that is under way, if there is one. */
export function liveAttempt(node: NodeState | undefined): Attempt | undefined {
  return node && "attempt" in node.progress ? node.progress.attempt : undefined;
}

export function liveAttempts({ byStatus }: RunState): { node: NodeState; attempt: Attempt }[] {
  const live = [...byStatus.running, ...byStatus.queued, ...byStatus.waiting];
  return live.map((node) => ({ node, attempt: requireLiveAttempt(node) }));
}

export function hasEnded(node: NodeState): boolean {
  return node.progress.status !== "pending" && !liveAttempt(node);
}

export function isSkippedFor(node: NodeState | undefined, reason: SkipReason): boolean {
  return node?.progress.status === "skipped" && node.progress.reason === reason;
}

export const isDeselected = (node: NodeState | undefined) => isSkippedFor(node, "deselected");

export const selectedIn = ({ nodes }: RunState) => [...nodes.values()].filter((node) => !isDeselected(node));

export const isUpToDate = ({ progress }: NodeState) => "isUpToDate" in progress;

export const hasBegun = ({ progress, retried }: NodeState) => progress.status !== "pending" || retried > 0;

/** It is pending for a set-up's sake alone. */
export const isRepeat = (rerun: { readonly reason: Rerun["reason"] | "new" } | undefined) =>
  rerun?.reason === "needed" || rerun?.reason === "refill";

/** Its status is that of its result, and not that of a later stop. */
export const showsResult = ({ result, progress }: NodeState) => result?.ending?.progress === progress;

export function rerunOf({ progress }: NodeState): Rerun | undefined {
  return "attempt" in progress ? progress.attempt.again : progress.status === "pending" ? progress.again : undefined;
}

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

/** Its window and its processes go on for another run. */
export const isLeftUp = ({ work, leftTo, shares }: Attempt) => !!work.service && leftTo !== undefined && !shares;

export const wasHeldAtGate = ({ questions, ended }: Attempt) =>
  ended?.cause === "rejected" || questions.some(({ isGate, answer }) => isGate && answer !== "approve");

export function workedMs({ startedAt, pauses, jumps }: Attempt, now: number): number {
  const paused = pauses.reduce((sum, { from, to }) => sum + Math.max(0, Math.min(to ?? now, now) - from), 0);
  // One that ended in the midst of a jump was awake, and only its controller was not.
  const slept = jumps.reduce((sum, { from, to }) => sum + (now > to - JUMP_NOTICE_MS ? to - from : 0), 0);
  return Math.max(0, now - startedAt - paused - slept);
}

export function requireLiveAttempt(node: NodeState): Attempt {
  const attempt = liveAttempt(node);
  if (!attempt) throw new Error(`node "${node.job.id}" is not running`);
  return attempt;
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

/** The plan, its inner plans and its workflow. */
export const planFilesOf = ({ start, options, plan }: RunState) =>
  [start.plan_file, options.workflow?.file, ...innerFilesOf(plan)].flatMap((file) =>
    file ? resolve(start.cwd, file) : [],
  );

const FIRST_LOOK_MS = 3000;

/** For an attempt that a resume found gone at `foundAt`: when a controller last knew of it. It did not work since. */
export function lastSeenBeforeResume({ controlled }: RunState, { startedAt }: Attempt, foundAt: number) {
  const resumedAt = Date.parse(controlled.at(-1)?.from ?? "");
  const isFirstLook = startedAt < resumedAt && foundAt >= resumedAt && foundAt - resumedAt < FIRST_LOOK_MS;
  return isFirstLook ? Math.max(startedAt, Date.parse(controlled.at(-2)?.to ?? "")) : undefined;
}

export function slotNumbersOf({ slotNumbers }: RunState, pool = ""): FreeNumbers {
  const numbers = slotNumbers.get(pool) ?? new FreeNumbers();
  slotNumbers.set(pool, numbers);
  return numbers;
}
