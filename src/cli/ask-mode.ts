// Whether a run waits for answers: as the user said, or else if somebody is there to give them.
import type { RunOptions } from "../run/events.ts";
import type { ControlFlags } from "./control.ts";

export function askOptions({ ask, detach }: ControlFlags): Pick<RunOptions, "ask" | "ask_given"> {
  // Every node has a terminal, so a run inside one goes by the run around it.
  const isAttended = detach || (process.stderr.isTTY && process.env.TEA_ASK !== "never");
  return { ask: ask ?? (isAttended ? "wait" : "never"), ask_given: ask !== undefined };
}
