// How a user names a run: its short id, and commands about it that can be pasted.

import { printable } from "../../text/printable.ts";
import { shellQuote } from "../../text/shell/words.ts";
import type { RunState } from "./state.ts";

/** The part of a run's id that window names carry. */
export const shortId = (runId: string) => runId.slice(0, 4);

export function commandFor(state: RunState, ...words: string[]): string {
  return printable(["tea", ...words, "--run", shortId(state.start.run_id)].map(shellQuote).join(" "));
}
