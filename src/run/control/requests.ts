// What can be asked of a run from outside, and when it is refused. Pure. Every front end sends these.

import { hasAgent } from "../../plan/attributes/task-settings.ts";
import { nodeName, someOf } from "../../text/printable.ts";
import { commandFor } from "../model/commands.ts";
import type { NodeState, RunState } from "../model/state.ts";
import { isFinal, liveAttempt, questionOf, screenQuestionOf } from "../model/state.ts";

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

export type RunRequest = CancelRequest | AnswerRequest | SayRequest;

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

export function refusalOf(state: RunState, request: RunRequest): Reply | undefined {
  if (request.node === undefined)
    return state.end && refused(`Run ${state.start.run_id} had already ended: ${state.end.status}`);
  const node = state.nodes.get(request.node);
  if (!node) return refused(`The run has no node "${request.node}"`);
  switch (request.type) {
    case "cancel":
      return isFinal(node) ? refused(`${nodeName(node.job)} had already ended: ${node.progress.status}`) : undefined;
    case "say":
      return sayRefusal(node);
    case "answer":
      return answerRefusal(state, node, request.choice);
  }
}
