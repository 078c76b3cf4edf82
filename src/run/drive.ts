// Runs a controller in this process, with the process's signals, and cleans up after it.
import { StopSignals } from "../system/stop-signals.ts";
import { reasonOf } from "../system/system-error.ts";
import { EXIT, TeaError } from "../text/diagnostic.ts";
import { plural } from "../text/printable.ts";
import { Controller } from "./controller.ts";
import type { OpenRun } from "./new-run.ts";
import { stateFolder } from "./run-folder.ts";

type RunSignals = StopSignals<"SIGINT" | "SIGTERM">;

/** Call it before the run is set up, so that an early Ctrl-C also gets a clean end. */
export function catchSignals(): RunSignals {
  // The terminal went away. The run does not need it.
  process.on("SIGHUP", () => undefined);
  return new StopSignals(["SIGINT", "SIGTERM"]);
}

export async function drive({ journal, workplace }: OpenRun, signals: RunSignals): Promise<void> {
  const controller = new Controller(journal, workplace, signals.hurry);
  try {
    signals.onStop((signal) => controller.cancel(signal));
    await controller.run();
  } catch (error) {
    journal.close();
    await workplace.leave();
    const running = plural(journal.state.byStatus.running.size, "node");
    throw new TeaError(`Cannot go on recording the run in ${stateFolder()}: ${reasonOf(error)}`, {
      hint: `Nothing more was started, and ${running} may still be running.`,
      exitCode: EXIT.failure,
    });
  }
  journal.close();
  await workplace.clear();
}
