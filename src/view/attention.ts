// What a person should look at in a run's tasks, beside its failures.

import type { Job } from "../plan/plan.ts";
import { type NodeState, questionOf } from "../run/model/state.ts";
import type { RunFolder } from "../run/store/run-folder.ts";
import { taskFactsOf } from "../run/store/task-facts.ts";
import { nodeName, oneLine, plural } from "../text/printable.ts";

/** One round that sends work back is the usual course of things. */
const MANY_ROUNDS = 3;

export function attentionFor(node: NodeState, folder: RunFolder): string[] {
  const { review, notices = [] } = taskFactsOf(node, folder);
  const open = questionOf(node);
  const answered = node.attempts.flatMap(({ questions }) => questions.filter(({ answer }) => answer === "reply"));
  return [
    ...(open && !open.answer && !open.until ? [`It waits for an answer: ${open.text}`] : []),
    ...answered.map(({ text }) => `It asked, and got a reply: ${text}`),
    ...notices,
    ...(review && review.rounds >= MANY_ROUNDS ? [`Its review took ${plural(review.rounds, "round")}.`] : []),
  ];
}

/** For tasks, that is the order of their merges. */
export const byEnd = (one: NodeState, other: NodeState) => (one.result?.order ?? 0) - (other.result?.order ?? 0);

/** A story's title does not tell what to type for it. */
export const taskName = (job: Job) => (job.instance?.story ? `${oneLine(job.id)}: ${nodeName(job)}` : nodeName(job));
