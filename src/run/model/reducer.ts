// The one function that changes a run's state. It touches no file and no process.

import { applyAgentStatus } from "./agents.ts";
import type { EventOf, RunEvent } from "./events.ts";
import { applyMove } from "./move.ts";
import { NO_OUTPUTS, PENDING, setOutputs, setProgress, startAfresh } from "./node-changes.ts";
import { applyExpansion, applyPlan, applyRetry, applySkip } from "./plan-changes.ts";
import { mayHaveSetUp, targetOf, teardownOf } from "./set-ups.ts";
import { takeSeat } from "./slot-numbers.ts";
import {
  type Attempt,
  liveAttempt,
  type NodeState,
  nodeOf,
  type Outcome,
  type Pause,
  type Progress,
  type RunState,
  requireLiveAttempt,
  UNKNOWN_EXIT,
} from "./state.ts";
import { lastSeenBeforeResume } from "./timeline.ts";

const timeOf = ({ timestamp }: RunEvent) => Date.parse(timestamp);

function endPause({ pauses }: Attempt, at: number): void {
  const last = pauses.at(-1);
  if (last) last.to ??= Math.max(at, last.from);
}

function endAttempt(state: RunState, node: NodeState, event: EventOf<"node_complete" | "node_retry">): Outcome {
  const { status, exit_code, error, elapsed, skip_reason, handoff, remedy, unchanged } = event;
  const outcome = { status, exit_code, error, elapsed, skip_reason, handoff, remedy, unchanged };
  // A node that a stop kept from retrying has no attempt left to end, and a `foreach` without items never had one.
  if ("retryAt" in node.progress || node.job.work.foreach !== undefined) return outcome;
  const attempt = requireLiveAttempt(node);
  attempt.ended = outcome;
  attempt.endedAt = event.ended_at
    ? Date.parse(event.ended_at)
    : Math.min(timeOf(event), attempt.startedAt + elapsed * 1000);
  // The first release dated it to the moment at which a resume found it.
  if (error === UNKNOWN_EXIT)
    attempt.endedAt = lastSeenBeforeResume(state, attempt, attempt.endedAt) ?? attempt.endedAt;
  if ("outputs" in event) attempt.outputs = event.outputs;
  endPause(attempt, attempt.endedAt);
  if (mayHaveSetUp(attempt)) node.isSetUp = true;
  return outcome;
}

function endTeardownOf(state: RunState, target: NodeState, hasSucceeded: boolean): void {
  target.owesTeardown = false;
  target.isUndone = target.progress.status === "succeeded";
  // Also after an earlier success: one that a person asked for again is owed until it passes.
  target.isSetUp = !hasSucceeded;
  if (hasSucceeded && target.progress.status === "pending") setOutputs(state, target, NO_OUTPUTS);
}

function complete(state: RunState, node: NodeState, event: EventOf<"node_complete">): void {
  const attempt = liveAttempt(node);
  const isOutdated = attempt?.isOutdated && (event.status !== "cancelled" || attempt.stopping === "retry");
  const hasMadeRoom = node.job.tearsDown !== undefined && attempt?.stopping !== "retry";
  if (!isOutdated || hasMadeRoom) node.isDemanded = false;
  const outcome = endAttempt(state, node, event);
  const { status, exit_code, error, elapsed, handoff, remedy, unchanged } = outcome;
  if (event.outputs) setOutputs(state, node, new Map(event.outputs));
  node.fingerprint = event.fingerprint;
  const target = targetOf(state, node);
  if (target) endTeardownOf(state, target, status === "succeeded");
  if (isOutdated) startAfresh(state, node);
  else if (status === "skipped") setProgress(state, node, { status, reason: outcome.skip_reason ?? "upstream" });
  else
    setProgress(state, node, {
      status,
      exit_code,
      error,
      elapsed,
      handoff,
      remedy,
      unchanged,
      isAllowed: event.allowed,
    });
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
      attempt.isReady = true;
      node.hasServed = !attempt.isOutdated;
      if (event.outputs) setOutputs(state, node, new Map(event.outputs));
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
      attempt.questions.push({ text: event.question, choices: event.choices, isGate: event.gate, until: event.until });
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
      if (!attempt.job) beginPause(attempt, "queued", event.since ? Date.parse(event.since) : attempt.startedAt, event);
      attempt.job = { id: event.job_id, reason: event.reason ?? attempt.job?.reason };
      return "queued";
    case "node_placed":
      attempt.job = { ...attempt.job, id: event.job_id, host: event.host };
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
  const become = (progress: Progress) => setProgress(state, node, progress);
  switch (event.type) {
    case "node_start": {
      const attempt = {
        number: event.attempt,
        window: event.window,
        work: node.job.work,
        run_reason: event.run_reason,
        idle_sources: event.idle_sources,
        fingerprint: event.fingerprint,
        startedAt: timeOf(event),
        basis: node.restarts + node.upstreamReruns,
        seat: takeSeat(state.slotNumbers, node.job.work.pool),
        questions: [],
        pauses: [],
        steps: [],
      };
      node.attempts.push(attempt);
      if (node.isSetUp && teardownOf(state, node.job.id)) setOutputs(state, node, NO_OUTPUTS);
      // A teardown that only makes room for its node's next set-up must run again after that.
      if (targetOf(state, node)?.progress.status === "pending") Object.assign(attempt, { isOutdated: true });
      state.windows.add(event.window);
      become({ status: "running", attempt });
      break;
    }
    case "node_up_to_date":
      node.timesUpToDate = (node.timesUpToDate ?? 0) + 1;
      node.fingerprint = event.fingerprint;
      setOutputs(state, node, new Map(event.outputs));
      become({ status: "succeeded", exit_code: 0, error: null, elapsed: 0, isUpToDate: true });
      break;
    case "node_unstarted":
      // An approval that was given for the old work does not hold for the new.
      if (requireLiveAttempt(node).isOutdated) startAfresh(state, node);
      node.attempts.pop();
      become(PENDING);
      break;
    case "node_retry":
      endAttempt(state, node, event);
      node.retried++;
      become({ status: "pending", retryAt: (node.attempts.at(-1)?.endedAt ?? timeOf(event)) + event.delay * 1000 });
      break;
    case "node_complete":
      complete(state, node, event);
      break;
    case "retry":
      applyRetry(state, node, event);
      break;
    case "skip":
      applySkip(state, node, event);
      break;
    case "node_skipped":
      become({ status: "skipped", reason: event.skip_reason });
      break;
    case "node_cancelled": {
      const error = node.retried > 0 || node.attempts.at(-1)?.isLast ? "Cancelled" : "Cancelled before it started";
      become({ status: "cancelled", exit_code: null, error, elapsed: 0 });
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
  if (event.type === "resume") state.controlled.push({ from: event.timestamp, to: event.timestamp });
  const span = state.controlled.at(-1);
  if (span && isRecorded) span.to = event.timestamp;
  if ("request" in event) state.requests.add(event.request);
  if ("node" in event) applyToNode(state, nodeOf(state, event.node), event);
  else if (event.type === "plan") applyPlan(state, event);
  else if (event.type === "expand") applyExpansion(state, event);
  else if (event.type === "resume") {
    Object.assign(state, { controller: event.controller, cancelledBy: undefined, isPaused: false, end: undefined });
    if (event.moved) applyMove(state, event.moved);
  } else if (event.type === "phase_start") state.phase = event.phase;
  else if (event.type === "pause" || event.type === "unpause") state.isPaused = event.type === "pause";
  else if (event.type === "cancel") state.cancelledBy ??= event.by;
  else if (event.type === "complete") state.end = event;
}
