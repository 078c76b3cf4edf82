// Whether a run waits for answers: as the user said, or else if somebody is there to give them.
import type { RunOptions } from "../../run/model/events.ts";
import type { RunState } from "../../run/model/state.ts";
import type { ControlFlags } from "../show-run.ts";

export function askOptions({ ask, detach }: ControlFlags, resumed?: RunState): Pick<RunOptions, "ask" | "ask_given"> {
  if (ask) return { ask, ask_given: true };
  // Questions that are open stay so, whoever resumes.
  if (resumed && (resumed.options.ask_given || resumed.byStatus.waiting.size > 0))
    return { ask: resumed.options.ask, ask_given: resumed.options.ask_given };
  // Every node has a terminal, so a run inside one goes by the run around it.
  return { ask: detach || (process.stderr.isTTY && process.env.TEA_ASK !== "never") ? "wait" : "never" };
}
