// How a user names a run: its short id, and commands about it that can be pasted.

import { noteWords } from "../../mailbox/questions.ts";
import { printable } from "../../text/printable.ts";
import { shellQuote } from "../../text/shell/words.ts";
import { type NodeState, questionOf, type RunState } from "./state.ts";

/** The part of a run's id that window names carry. */
export const shortId = (runId: string) => runId.slice(0, 4);

export function commandFor(state: RunState, ...words: string[]): string {
  return printable(["tea", ...words, "--run", shortId(state.start.run_id)].map(shellQuote).join(" "));
}

/** Undefined unless the node has a question that is open. */
export function answerCommand(state: RunState, node: NodeState): string | undefined {
  const question = questionOf(node);
  if (!question || question.answer) return undefined;
  const { id } = node.job;
  const [choice = ""] = question.choices;
  if (!id.startsWith("-")) return commandFor(state, "answer", id, choice) + noteWords(question);
  return `${commandFor(state, "answer")}${noteWords(question)} -- ${printable(shellQuote(id))} ${choice}`;
}
