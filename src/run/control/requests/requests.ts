// What can be asked of a run from outside, and when it is refused. Pure. Every front end sends these.

import * as z from "zod/mini";
import { hasAgent } from "../../../plan/attributes/task-settings.ts";
import { needsOf, reachableFrom } from "../../../plan/graph.ts";
import { nodeName, someOf } from "../../../text/printable.ts";
import { commandFor } from "../../model/commands.ts";
import type { NewEvent } from "../../model/events.ts";
import { rereadJob } from "../../model/events.ts";
import type { NodeState, RunState } from "../../model/state.ts";
import {
  failsTheRun,
  hasBegun,
  isDeselected,
  isFinal,
  isSkippedFor,
  liveAttempt,
  nodeOf,
  questionOf,
  screenQuestionOf,
} from "../../model/state.ts";
import { rerunsAfter } from "../../schedule/steering.ts";

/** Of the whole run, when it names no node. */
export interface CancelRequest {
  readonly type: "cancel";
  readonly node?: string | undefined;
}

export interface AnswerRequest {
  readonly type: "answer";
  readonly node: string;
  readonly choice: string;
  /** For the node's agent. */
  readonly note?: string | undefined;
}

export interface SayRequest {
  readonly type: "say";
  readonly node: string;
  readonly text: string;
}

export const steeringShape = z.discriminatedUnion("type", [
  z.object({ type: z.literal("retry"), node: z.string(), job: z.optional(rereadJob) }),
  z.object({ type: z.literal("skip"), node: z.string() }),
  z.object({ type: z.enum(["pause", "unpause"]), node: z.optional(z.undefined()) }),
]);

/** Each becomes one event of the same name. */
export type SteeringRequest = z.infer<typeof steeringShape>;
export type ControllerRequest = CancelRequest | SteeringRequest;
export type RunRequest = ControllerRequest | AnswerRequest | SayRequest;

export function steeringEvent(state: RunState, request: SteeringRequest, id: string): NewEvent {
  if (request.type !== "retry" && request.type !== "skip") return { type: request.type, request: id };
  return { ...request, request: id, rerun: rerunsAfter(state, request.type, nodeOf(state, request.node)) };
}

/** An accepted request is recorded, so no crash loses it. A refused one has changed nothing. */
export type Reply =
  | { readonly isAccepted: true }
  | { readonly isAccepted: false; readonly reason: string; readonly hint?: string | undefined };

export const ACCEPTED: Reply = { isAccepted: true };

export const refused = (reason: string, hint?: string): Reply => ({ isAccepted: false, reason, hint });

function answerRefusal(state: RunState, node: NodeState, choice: string): Reply | undefined {
  const question = questionOf(node);
  if (screenQuestionOf(node) !== undefined)
    return refused(
      `"${node.job.id}" asks on its agent's own screen`,
      `Go there with: ${commandFor(state, "attach", node.job.id)}`,
    );
  if (!question) {
    const waiting = [...state.byStatus.waiting].map(({ job }) => job.id);
    const hint = waiting.length > 0 ? `Waiting: ${someOf(waiting, 10)}` : undefined;
    return refused(`"${node.job.id}" has no open question: it is ${node.progress.status}`, hint);
  }
  if (question.choices.includes(choice)) return undefined;
  return refused(`"${choice}" does not answer: ${question.text}`, `Give ${question.choices.join(" or ")}.`);
}

function sayRefusal(node: NodeState): Reply | undefined {
  const { id, work } = node.job;
  if (!hasAgent(work)) return refused(`"${id}" has no agent to tell`);
  const attempt = liveAttempt(node);
  if (attempt && !attempt.stopping) return undefined;
  return refused(`"${id}" is not running: it is ${attempt ? "being stopped" : node.progress.status}`);
}

function retryRefusal(state: RunState, node: NodeState): Reply | undefined {
  const { job, attempts, progress } = node;
  if (isDeselected(node)) return refused(`"${job.id}" was left out of this run`, "To run it, start a new run.");
  if (liveAttempt(node)?.stopping === "retry") return refused(`"${job.id}" is being retried already`);
  if (!hasBegun(node)) return refused(`"${job.id}" has not started`, "It runs when its turn comes.");
  if (!isSkippedFor(node, "upstream")) return undefined;
  const failed = [...state.nodes.values()].filter(failsTheRun).map((each) => each.job.id);
  const hint = `Retry or skip what failed: ${someOf(failed, 10)}`;
  if (attempts.length === 0) return refused(`"${job.id}" has not started: it is ${progress.status}`, hint);
  const ancestors = reachableFrom(job.needs, needsOf(state.plan));
  return failed.some((id) => ancestors.has(id)) ? refused(`"${job.id}" comes after a failure`, hint) : undefined;
}

function skipRefusal(state: RunState, node: NodeState): Reply | undefined {
  const { job, progress } = node;
  if (progress.status === "running" || progress.status === "queued")
    return refused(`"${job.id}" is ${progress.status}`, `Stop it first: ${commandFor(state, "cancel", job.id)}`);
  if (progress.status === "succeeded") return refused(`"${job.id}" has succeeded already`);
  const isSkipped =
    (progress.status === "skipped" && progress.reason !== "upstream") || liveAttempt(node)?.stopping === "skip";
  return isSkipped ? refused(`"${job.id}" is skipped already`) : undefined;
}

export function refusalOf(state: RunState, request: RunRequest): Reply | undefined {
  const { type } = request;
  const run = `Run ${state.start.run_id}`;
  // A skip holds for the next resume.
  if (state.end && (request.node === undefined || type === "retry"))
    return refused(`${run} had already ended: ${state.end.status}`);
  if (state.cancelledBy && !state.end && type !== "cancel") return refused(`${run} is being cancelled`);
  if (type === "pause" && state.isPaused)
    return refused(`${run} is paused already`, `Go on with: ${commandFor(state, "resume")}`);
  if (type === "unpause" && !state.isPaused) return refused(`${run} is not paused`);
  if (request.node === undefined) return undefined;
  const node = state.nodes.get(request.node);
  if (!node) return refused(`The run has no node "${request.node}"`);
  switch (request.type) {
    case "cancel":
      return isFinal(node) ? refused(`${nodeName(node.job)} had already ended: ${node.progress.status}`) : undefined;
    case "retry":
      return retryRefusal(state, node);
    case "skip":
      return skipRefusal(state, node);
    case "say":
      return sayRefusal(node);
    case "answer":
      return answerRefusal(state, node, request.choice);
    default:
      return undefined;
  }
}
