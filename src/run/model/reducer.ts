// The one function that changes a run's state. It touches no file and no process.

import { applyAgentStatus, forgetOldLimits } from "./agents.ts";
import type { EventOf, RunEvent } from "./events.ts";
import { isUndoneLater, leaseFor, originOf, owedBy, targetOf, teardownOf, workToStart } from "./leases.ts";
import { applyMove } from "./move.ts";
import {
  applyExpansion,
  applyReruns,
  applyRetry,
  applyRevision,
  leaveOut,
  makePending,
  restoreResult,
  setOutputs,
  setProgress,
} from "./plan-changes.ts";
import {
  type Attempt,
  hasEnded,
  isSkippedFor,
  liveAttempt,
  type NodeProgress,
  type NodeState,
  nodeOf,
  type Outcome,
  type Pause,
  type Result,
  type RunState,
  requireLiveAttempt,
  slotNumbersOf,
  wasHeldAtGate,
} from "./state.ts";

const timeOf = ({ timestamp }: RunEvent) => Date.parse(timestamp);

function endPause({ pauses }: Attempt, at: number): void {
  const last = pauses.at(-1);
  if (last) last.to ??= Math.max(at, last.from);
}

function start(state: RunState, node: NodeState, event: EventOf<"node_start">): void {
  const { job, lease } = node;
  const { attempt: number, window, run_reason, idle_sources, basis, stamps, repeat, shares } = event;
  const attempt: Attempt = {
    ...{ number, window, run_reason, idle_sources, basis, stamps, repeat, shares },
    order: state.clock,
    work: workToStart(state, node),
    startedAt: timeOf(event),
    slot: slotNumbersOf(state).take(),
    poolSlot: job.work.pool === undefined ? undefined : slotNumbersOf(state, job.work.pool).take(),
    questions: [],
    pauses: [],
    jumps: [],
    steps: [],
  };
  node.attempts.push(attempt);
  if (node.result && !repeat) node.givenUp = { result: node.result, changedAt: node.changedAt };
  node.result = repeat && node.result ? { ...node.result, ending: undefined } : undefined;
  if (!repeat) node.changedAt = state.clock;
  state.windows.add(window);
  setProgress(state, node, { status: "running", attempt });
  const undone = targetOf(state, node)?.lease;
  if (undone) undone.kind = "closing";
  else if (node.retried > 0 && lease && lease.kind !== "down") lease.kind = "up";
  else node.lease = leaseFor(state, job, attempt);
  if (node.lease) node.lease.origin = originOf(state, attempt);
  node.wasTornDown = false;
  const teardown = teardownOf(state, job.id);
  // One that has only outlasted its attribute was for the earlier start, and has undone that.
  if (teardown?.progress.status === "succeeded" && job.work.teardown === undefined && node.lease)
    node.lease.kind = "down";
  // A teardown that was given up before the first start stays so.
  else if (teardown && hasEnded(teardown) && (lease || !isSkippedFor(teardown, "user"))) makePending(state, teardown);
}

/** In doubt it has set something up, since a teardown too many does less harm than one too few. */
function endLease(state: RunState, node: NodeState, attempt: Attempt, hasBegun: boolean): void {
  const { lease } = node;
  if (lease?.attempt === attempt && !hasBegun && !attempt.shares) lease.kind = lease.isInherited ? "put off" : "down";
  else if (lease && attempt.work.service) lease.kind = owedBy(state, node) ? "closing" : "down";
  if (lease && attempt.outputs) lease.outputs = new Map(attempt.outputs);
}

function endTeardown(state: RunState, teardown: NodeState, hasSucceeded: boolean): void {
  const target = targetOf(state, teardown);
  if (!target?.lease || target.lease.kind === "down") return;
  const isPutOff =
    teardown.progress.status === "failed" && target.progress.status === "pending" && isUndoneLater(state, target);
  target.lease.kind = hasSucceeded ? "down" : isPutOff ? "put off" : "stuck";
  target.wasTornDown = true;
  if (isPutOff) makePending(state, teardown);
}

function endAttempt(state: RunState, node: NodeState, event: EventOf<"node_complete" | "node_retry">): Outcome {
  const { status, exit_code, error, cause, elapsed, skip_reason, handoff, remedy, unchanged, killed, task } = event;
  const outcome = { status, exit_code, error, cause, elapsed, skip_reason, handoff, remedy, unchanged, killed, task };
  const attempt = liveAttempt(node);
  // A node that a stop kept from retrying has no attempt left to end, and a `foreach` without items never had one.
  if (!attempt && ("retryAt" in node.progress || node.job.work.foreach !== undefined)) return outcome;
  const ending = requireLiveAttempt(node);
  ending.ended = outcome;
  ending.endedAt = event.ended_at
    ? Date.parse(event.ended_at)
    : Math.min(timeOf(event), ending.startedAt + elapsed * 1000);
  if ("outputs" in event) ending.outputs = event.outputs;
  endPause(ending, ending.endedAt);
  endLease(state, node, ending, !wasHeldAtGate(ending) && skip_reason !== "condition" && cause !== "no_window");
  return outcome;
}

/** From here on, descendants may rest on the attempt. A repeat leaves them what they rested on before. */
function takeResult(state: RunState, node: NodeState, { basis, order, repeat }: Attempt): void {
  if (!repeat) node.changedAt = state.clock;
  node.recoveredAt ??= state.clock;
  node.result ??= { basis, order, outputs: node.outputs };
}

const givenBy = ({ basis: { work, values, variables, sources, needs }, evidence, outputs }: Result) =>
  JSON.stringify([work, values, variables, sources, needs, evidence?.generated, evidence?.doubt, [...outputs]]);

/** An edit that came to nothing and was taken back brings back the result that its descendants have rested on all along. */
function takeFromRecord(state: RunState, node: NodeState, { basis, evidence, ...event }: EventOf<"node_up_to_date">) {
  const [outputs, before] = [new Map(event.outputs), node.result ? undefined : node.givenUp];
  const progress = { status: "succeeded", exit_code: 0, error: null, elapsed: 0, isUpToDate: true } as const;
  node.result = { basis, order: state.clock, outputs, evidence, ending: { progress, outputs } };
  const isBack = before && evidence.generated !== undefined && givenBy(before.result) === givenBy(node.result);
  node.changedAt = isBack ? before.changedAt : state.clock;
  restoreResult(state, node);
}

function complete(state: RunState, node: NodeState, event: EventOf<"node_complete">): void {
  const attempt = liveAttempt(node);
  const outcome = endAttempt(state, node, event);
  const { status, cause, skip_reason: reason = "upstream" } = outcome;
  if (event.outputs) setOutputs(state, node, new Map(event.outputs));
  for (const pair of event.rewrote ?? []) state.rewrites.set(...pair);
  const progress: NodeProgress =
    status === "skipped" ? { status, reason } : { ...outcome, status, isAllowed: event.allowed };
  // `allow_failure` allows a result. A node that was lost never gave one.
  const isAllowed = event.allowed && cause !== "lost" && cause !== "no_window";
  const last = node.attempts.at(-1);
  if (last && node.job.work.foreach === undefined && (status === "succeeded" || reason === "condition" || isAllowed)) {
    if (!last.isReady) takeResult(state, node, last);
    node.result &&= { ...node.result, evidence: event.evidence, ending: { progress, outputs: node.outputs } };
  }
  if (attempt?.again && (status !== "cancelled" || cause === "retry")) makePending(state, node, attempt.again);
  else setProgress(state, node, progress);
  endTeardown(state, node, status === "succeeded");
}

function beginPause(attempt: Attempt, kind: Pause["kind"], since: number, cause: RunEvent): void {
  const from = Math.max(since, attempt.pauses.at(-1)?.to ?? attempt.startedAt);
  endPause(attempt, from);
  attempt.pauses.push({ kind, from, cause });
}

/** For what happens within an attempt. Returns the node's status, where that changes. */
function applyToAttempt(
  state: RunState,
  node: NodeState,
  attempt: Attempt,
  event: RunEvent,
  at: number,
): "queued" | "running" | "waiting" | undefined {
  switch (event.type) {
    case "node_stopping":
      attempt.stopping = event.reason;
      return undefined;
    case "node_ready":
      [attempt.isReady, attempt.readyAt] = [true, at];
      if (event.outputs) setOutputs(state, node, new Map(event.outputs));
      takeResult(state, node, attempt);
      return undefined;
    case "node_last_attempt":
      attempt.isLast = true;
      return undefined;
    case "node_step":
      attempt.steps.push(event.step);
      return undefined;
    case "node_agent": {
      const neededPerson = attempt.agent?.needs_person !== undefined;
      applyAgentStatus(state, attempt, event);
      if (neededPerson === (event.needs_person !== undefined)) return undefined;
      if (neededPerson) endPause(attempt, at);
      else beginPause(attempt, "waiting", at, event);
      return neededPerson ? "running" : "waiting";
    }
    case "node_waiting":
      // Its screen is closed, even if the word of that has not been read yet.
      attempt.agent &&= { ...attempt.agent, needs_person: undefined };
      attempt.questions.push({
        text: event.question,
        choices: event.choices,
        isGate: event.gate,
        until: event.until,
        takesNoNote: event.no_note,
      });
      beginPause(attempt, "waiting", Date.parse(event.since), event);
      return "waiting";
    case "node_answered": {
      const question = attempt.questions.at(-1);
      if (!question) throw new Error(`node "${node.job.id}" has asked nothing`);
      question.answer = event.answer;
      node.isApproved ||= question.isGate && event.answer === "approve";
      return undefined;
    }
    case "node_queued":
      if (!attempt.queueJob)
        beginPause(attempt, "queued", event.since ? Date.parse(event.since) : attempt.startedAt, event);
      attempt.queueJob = { id: event.job_id, reason: event.reason ?? attempt.queueJob?.reason };
      return "queued";
    case "node_placed":
      attempt.queueJob = { ...attempt.queueJob, id: event.job_id, host: event.host };
      endPause(attempt, Math.min(at, Date.parse(event.since)));
      return "running";
    case "node_continued":
      endPause(attempt, at);
      return "running";
    default:
      return undefined;
  }
}

function applyToNode(state: RunState, node: NodeState, event: Extract<RunEvent, { node: string }>): void {
  const become = (progress: NodeProgress) => setProgress(state, node, progress);
  switch (event.type) {
    case "node_start":
      start(state, node, event);
      break;
    case "node_up_to_date":
      takeFromRecord(state, node, event);
      break;
    case "node_kept":
      restoreResult(state, node);
      break;
    case "node_held":
      if (node.progress.status === "pending") become({ ...node.progress, heldBy: event.by, heldFor: event.detail });
      break;
    case "node_left":
      if (node.lease) node.lease.kind = "down";
      Object.assign(node.attempts.at(-1) ?? {}, { leftTo: event.to });
      break;
    case "node_unstarted": {
      const attempt = requireLiveAttempt(node);
      endLease(state, node, attempt, false);
      node.attempts.pop();
      if (attempt.again) makePending(state, node, attempt.again);
      else become({ status: "pending" });
      break;
    }
    case "node_retry":
      endAttempt(state, node, event);
      node.retried++;
      become({ status: "pending", retryAt: (node.attempts.at(-1)?.endedAt ?? timeOf(event)) + event.delay * 1000 });
      break;
    case "node_complete":
      complete(state, node, event);
      break;
    case "node_skipped":
      become({ status: "skipped", reason: event.skip_reason });
      break;
    case "node_cancelled": {
      const error = node.retried > 0 || node.attempts.at(-1)?.isLast ? "Cancelled" : "Cancelled before it started";
      become({ status: "cancelled", exit_code: null, error, cause: "cancel", elapsed: 0 });
      endTeardown(state, node, false);
      break;
    }
    default: {
      const attempt = requireLiveAttempt(node);
      const status = applyToAttempt(state, node, attempt, event, timeOf(event));
      if (status) become({ status, attempt });
    }
  }
}

/** Changes the state in place: a copy per event would make a large run quadratic. Throws on an impossible event. */
export function applyEvent(state: RunState, event: RunEvent, { isRecorded = true } = {}): void {
  state.clock++;
  if (event.type === "resume") state.controlled.push({ from: event.timestamp, to: event.timestamp });
  const span = state.controlled.at(-1);
  if (span && isRecorded) span.to = event.timestamp;
  if ("request" in event) state.requests.add(event.request);
  if ("masks" in event)
    for (const [key, at, length] of event.masks ?? [])
      state.secrets.add(new Map(event.outputs).get(key)?.slice(at, at + length) ?? "");
  if ("node" in event) applyToNode(state, nodeOf(state, event.node), event);
  else if (event.type === "plan") {
    state.history = new Map(event.history);
    applyRevision(state, event);
    forgetOldLimits(state);
    leaveOut(state, event.deselected, "deselected");
    applyReruns(state, event.rerun);
  } else if (event.type === "skip") {
    leaveOut(state, event.nodes, "user");
    applyReruns(state, event.rerun);
  } else if (event.type === "refill") {
    applyReruns(state, event.rerun);
    // The node that needs them had leave to start, so no stop holds them back.
    for (const { node } of event.rerun) nodeOf(state, node).isDemanded = true;
  } else if (event.type === "retry" || event.type === "change") applyRetry(state, event);
  else if (event.type === "clock") {
    // A pause has the jump in it already.
    for (const node of state.byStatus.running)
      liveAttempt(node)?.jumps.push({ from: Date.parse(event.from), to: timeOf(event) });
  } else if (event.type === "expand") applyExpansion(state, event);
  else if (event.type === "resume") {
    Object.assign(state, { controller: event.controller, cancelledBy: undefined, isPaused: false, end: undefined });
    if (event.moved) applyMove(state, event.moved);
  } else if (event.type === "phase_start") state.phase = event.phase;
  else if (event.type === "pause" || event.type === "unpause") state.isPaused = event.type === "pause";
  else if (event.type === "cancel") state.cancelledBy ??= event.by;
  else if (event.type === "complete") state.end = event;
}
