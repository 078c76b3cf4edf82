// What can be asked of a run from outside, and when it is refused. Pure. Every front end sends these.

import * as z from "zod/mini";
import { noteFault } from "../../mailbox/questions.ts";
import { type Reply, refused } from "../../mailbox/requests.ts";
import { hasAgent } from "../../plan/attributes/task-settings.ts";
import { idsNamed } from "../../plan/find-node.ts";
import { groupsIn } from "../../plan/foreach/instances.ts";
import { ancestorsOf } from "../../plan/graph.ts";
import { nodeName, someOf } from "../../text/printable.ts";
import { commandFor } from "../model/commands.ts";
import { eventShapes } from "../model/events.ts";
import {
  failsTheRun,
  hasBegun,
  hasEnded,
  isDeselected,
  isSkippedFor,
  liveAttempt,
  type NodeState,
  questionOf,
  type RunState,
  rerunOf,
  screenQuestionOf,
} from "../model/state.ts";

export interface AnswerRequest {
  readonly type: "answer";
  readonly node: string;
  readonly choice: string;
  /** For the node's agent. */
  readonly note?: string | undefined;
  /** The changes that are approved. */
  readonly seen?: string | undefined;
  /** The attempt and the question that the sender saw. */
  readonly moment?: string | undefined;
}

export interface SayRequest {
  readonly type: "say";
  readonly node: string;
  readonly text: string;
}

/** `node` is the id of a node, or of a whole `foreach` or `plan` node. Without it, a cancel is of the whole run. */
export const requestShape = () =>
  z.discriminatedUnion("type", [
    z.object({ type: z.literal("cancel"), node: z.optional(z.string()) }),
    z.object({ type: z.literal("retry"), node: z.string(), plan: z.optional(eventShapes().revision) }),
    z.object({
      type: z.literal("change"),
      node: z.optional(z.undefined()),
      plan: eventShapes().revision,
      files: z.string(),
      nodes: z.array(z.string()),
    }),
    z.object({ type: z.literal("skip"), node: z.string() }),
    z.object({ type: z.literal("pause"), node: z.optional(z.undefined()) }),
    z.object({ type: z.literal("unpause"), node: z.optional(z.undefined()) }),
  ]);

export type ControllerRequest = z.infer<ReturnType<typeof requestShape>>;
/** Each becomes one event of the same name. */
export type SteeringRequest = Exclude<ControllerRequest, { type: "cancel" }>;
export type RunRequest = ControllerRequest | AnswerRequest | SayRequest;

/** It is another whenever the node has moved on, so an answer cannot land on a later question, nor a cancel on a later attempt. */
export function momentOf({ attempts, progress }: NodeState): string {
  return `${progress.status} ${attempts.length} ${attempts.at(-1)?.questions.length ?? 0}`;
}

function answerRefusal(state: RunState, node: NodeState, { choice, note, moment }: AnswerRequest): Reply | undefined {
  if (moment !== undefined && moment !== momentOf(node)) return refused(`"${node.job.id}" has moved on meanwhile`);
  const question = questionOf(node);
  const toScreen = `Go there with: ${commandFor(state, "attach", node.job.id)}`;
  if (screenQuestionOf(node) !== undefined) return refused(`"${node.job.id}" asks on its agent's own screen`, toScreen);
  if (!question) {
    const waiting = [...state.byStatus.waiting].map(({ job }) => job.id);
    const hint = waiting.length > 0 ? `Waiting: ${someOf(waiting, 10)}` : undefined;
    return refused(`"${node.job.id}" has no open question: it is ${node.progress.status}`, hint);
  }
  if (!question.choices.includes(choice))
    return refused(`"${choice}" does not answer: ${question.text}`, `Give ${question.choices.join(" or ")}.`);
  const fault = noteFault(question, choice, note);
  return fault ? refused(fault, choice === "reply" ? "Give them with --note." : "Give it without one.") : undefined;
}

function sayRefusal(node: NodeState): Reply | undefined {
  const { id, work } = node.job;
  if (!hasAgent(work)) return refused(`"${id}" has no agent to tell`);
  const attempt = liveAttempt(node);
  if (attempt && !attempt.stopping) return undefined;
  return refused(`"${id}" is not running: it is ${attempt ? "being stopped" : node.progress.status}`);
}

export const isUncalled = (node: NodeState | undefined) =>
  !!node?.job.on && node.attempts.length === 0 && isSkippedFor(node, "condition");

function retryRefusal(state: RunState, node: NodeState): Reply | undefined {
  const { job, attempts, progress } = node;
  if (isDeselected(node)) return refused(`"${job.id}" was left out of this run`, "To run it, start a new run.");
  if (liveAttempt(node)?.stopping === "retry") return refused(`"${job.id}" is being retried already`);
  if (!hasBegun(node) && !rerunOf(node)) return refused(`"${job.id}" has not started`, "It runs when its turn comes.");
  if (isUncalled(node)) return refused(`"${job.id}" runs only after a failure, and there was none`);
  if (!isSkippedFor(node, "upstream")) return undefined;
  const failed = [...state.byStatus.failed, ...state.byStatus.cancelled].filter(failsTheRun).map((each) => each.job.id);
  const hint = `Retry or skip what failed: ${someOf(failed, 10)}`;
  if (attempts.length === 0) return refused(`"${job.id}" has not started: it is ${progress.status}`, hint);
  const ancestors = ancestorsOf(state.plan, [job]);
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

function refusalFor(state: RunState, request: RunRequest, node: NodeState): Reply | undefined {
  switch (request.type) {
    case "retry":
      return retryRefusal(state, node);
    case "skip":
      return skipRefusal(state, node);
    case "say":
      return sayRefusal(node);
    case "answer":
      return answerRefusal(state, node, request);
    default:
      return hasEnded(node) ? refused(`${nodeName(node.job)} had already ended: ${node.progress.status}`) : undefined;
  }
}

/** With the ids of the `foreach` nodes among them. None for a name that the run does not have. */
function idsOf({ nodes, lists, plan }: RunState, name = ""): string[] {
  if (nodes.has(name) && !lists.has(name)) return [name];
  return groupsIn(plan).has(name) ? idsNamed(plan.nodes, name) : [];
}

/** Of a whole node, a retry takes all that is not left out, and a skip or a cancel those that it can apply to. */
export function idsToActOn(state: RunState, request: RunRequest): string[] {
  return idsOf(state, request.node).filter((id) => {
    const node = state.nodes.get(id);
    return !node || (request.type === "retry" ? !isDeselected(node) : !refusalFor(state, request, node));
  });
}

export function refusalOf(state: RunState, request: RunRequest): Reply | undefined {
  const { type } = request;
  const run = `Run ${state.start.run_id}`;
  // A skip holds for the next resume.
  if (state.end && (request.node === undefined || (type === "retry" && !isUncalled(state.nodes.get(request.node)))))
    return refused(`${run} had already ended: ${state.end.status}`);
  if (state.cancelledBy && !state.end && type !== "cancel") return refused(`${run} is being cancelled`);
  if (type === "pause" && state.isPaused)
    return refused(`${run} is paused already`, `Go on with: ${commandFor(state, "resume")}`);
  if (type === "unpause" && !state.isPaused) return refused(`${run} is not paused`);
  if (request.node === undefined) return undefined;
  const nodes = idsOf(state, request.node).flatMap((id) => state.nodes.get(id) ?? []);
  // A skip applies to all of a whole node or to none of it.
  const running = type === "skip" && nodes.find(({ progress }) => ["running", "queued"].includes(progress.status));
  const [first] = running ? [running] : nodes;
  if (!first) return refused(`The run has no node "${request.node}"`);
  const isRefused = running || nodes.every((node) => refusalFor(state, request, node));
  return isRefused ? refusalFor(state, request, first) : undefined;
}
