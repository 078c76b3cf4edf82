// Turns what a live attempt has left in its mailbox into events, one at a time.
import { placementOf } from "../../executor/slurm/job.ts";
import type { Mailbox } from "../../mailbox/mailbox.ts";
import { Questions } from "../../mailbox/questions.ts";
import type { NewEvent } from "../model/events.ts";
import type { Attempt, NodeState } from "../model/state.ts";

/** The files that can hold news. */
export const NEWS_FILE = /^(question-|answer-|steps$|submitted$|job$)/;

export function nextMailboxEvent({ job }: NodeState, attempt: Attempt, mailbox: Mailbox): NewEvent | undefined {
  const questions = new Questions(mailbox);
  const node = job.id;
  const count = attempt.questions.length;
  if (count > 0 && attempt.questions.at(-1)?.answer === undefined) {
    const answer = questions.answer(count);
    return answer === undefined ? undefined : { type: "node_answered", node, answer };
  }
  const submittedAt = attempt.job ? undefined : mailbox.writtenAt("submitted");
  if (submittedAt) return { type: "node_queued", node, since: new Date(submittedAt).toISOString() };
  const placed = attempt.job && attempt.job.host === undefined ? placementOf(mailbox) : undefined;
  if (placed)
    return {
      type: "node_placed",
      node,
      job_id: placed.id,
      host: placed.host,
      since: new Date(placed.at).toISOString(),
    };
  const step = mailbox.read("steps")?.split("\n").slice(0, -1)[attempt.steps.length];
  if (step !== undefined) return { type: "node_step", node, step };
  const next = questions.question(count + 1);
  if (!next) return undefined;
  const since = new Date(next.askedAt).toISOString();
  return { type: "node_waiting", node, question: next.text, choices: next.choices, gate: next.isGate, since };
}
