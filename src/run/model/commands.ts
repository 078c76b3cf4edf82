// Commands about a run that a user can paste.

import { printable } from "../../text/printable.ts";
import { shellQuote } from "../../text/shell/words.ts";
import { shortId } from "./run-id.ts";
import type { NodeState, RunState } from "./state.ts";
import { questionOf } from "./state.ts";

export function commandFor(state: RunState, ...words: string[]): string {
  return printable(["tea", ...words, "--run", shortId(state.start.run_id)].map(shellQuote).join(" "));
}

/** Undefined unless the node has a question that is open. */
export function answerCommand(state: RunState, node: NodeState): string | undefined {
  const question = questionOf(node);
  if (!question || question.answer) return undefined;
  const { id } = node.job;
  const [choice = ""] = question.choices;
  if (!id.startsWith("-")) return commandFor(state, "answer", id, choice);
  return `${commandFor(state, "answer")} -- ${printable(shellQuote(id))} ${choice}`;
}
