// `tea resume` on a run that is only paused: its controller goes on.

import type { Command } from "commander";
import { sendRequest } from "../../run/control/requests/send-request.ts";
import { contextOf } from "../../run/store/context.ts";
import { loadRun } from "../../run/store/find-run.ts";
import type { RunFolder } from "../../run/store/run-folder.ts";
import { TeaError } from "../../text/diagnostic.ts";
import { printLines } from "../../view/style.ts";

/** False when the run is not paused, or has lost its controller, and so needs a whole resume. */
export async function unpause(folder: RunFolder, command: Command | undefined): Promise<boolean> {
  if (!(await folder.lock.owner()) || !loadRun(folder).state.isPaused) return false;
  const isGiven = (name: string) => !["run", "quiet"].includes(name) && command?.getOptionValueSource(name) === "cli";
  const stray = command?.options.find((option) => isGiven(option.attributeName()));
  if (stray)
    throw new TeaError(`${stray.long} does not apply to a run that is only paused`, {
      hint: "Resume it without options. To change it, cancel it first.",
    });
  const reply = await sendRequest(folder, { type: "unpause" }, contextOf());
  if (!reply.isAccepted && !(await folder.lock.owner())) return false;
  if (!reply.isAccepted) throw new TeaError(reply.reason, reply);
  if (!command?.opts().quiet) printLines(process.stderr, [`Run ${folder.runId} goes on`]);
  return true;
}
