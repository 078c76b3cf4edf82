// Gives a run this process's signals and a display, and ends with the run's exit code.

import type { ActiveRun } from "../run/control/active-run.ts";
import { contextOf } from "../run/store/context.ts";
import { loadRun } from "../run/store/find-run.ts";
import type { RunFolder } from "../run/store/run-folder.ts";
import { StopSignals } from "../system/processes/stop-signals.ts";
import { neverWaitForTerminal } from "../system/processes/terminal.ts";
import { EXIT } from "../text/diagnostic.ts";
import { openDisplay, printDetached } from "../view/progress/run-display.ts";
import { printLines } from "../view/style.ts";
import type { ControlFlags } from "./arguments/run-flags.ts";

const STOP_SIGNALS = ["SIGINT", "SIGTERM"] as const;
const LAST_WORDS_MS = 2000;

/** Before a run is set up. Else an early Ctrl-C would leave its session and folders behind. */
export function catchSignals() {
  // The terminal went away. The run does not need it.
  process.on("SIGHUP", () => undefined);
  // A limit on file sizes must show as a failed write. execa's clean-up hook would end the process on it.
  process.on("SIGXFSZ", () => undefined);
  neverWaitForTerminal();
  return new StopSignals(STOP_SIGNALS);
}

/** The signal has come during the handover, so it has not reached the new controller. */
async function cancelDetached(folder: RunFolder): Promise<void> {
  const { cancelAndWait } = await import("../run/control/send-request.ts");
  await cancelAndWait(folder, undefined, contextOf());
  const status = loadRun(folder).state.end?.status;
  printLines(process.stderr, [`Run ${folder.runId} ${status === "cancelled" ? "was cancelled" : "had already ended"}`]);
}

/** `shared` is for a process that goes on after this run. */
export async function showRun(
  open: () => Promise<ActiveRun>,
  flags: ControlFlags,
  shared?: ReturnType<typeof catchSignals>,
): Promise<number> {
  const signals = shared ?? catchSignals();
  const run = await open();
  const { state, folder, opening } = run;
  if (flags.detach && !signals.received) {
    await run.detach();
    if (await signals.settled()) return cancelDetached(folder).then(() => signals.exitCode);
    printDetached(state, opening, flags);
    return EXIT.success;
  }
  const display = await openDisplay(state, folder, opening, flags);
  run.subscribe(display.show);
  signals.onStop((signal) => run.cancel(signal));
  signals.killNow.addEventListener("abort", display.cutShort);
  try {
    await run.runToEnd(signals.killNow).finally(display.close);
    display.showEnding();
    await run.writeResult();
    // A frozen terminal may keep this process for long, and `tea status --wait` would wait with it.
    run.release();
  } finally {
    // Only the logs are left to stop. A reader that takes nothing more must not keep the process either.
    const hurry = () => {
      display.cutShort();
      setTimeout(() => process.exit(state.end?.exit_code ?? EXIT.failure), LAST_WORDS_MS).unref();
    };
    for (const signal of STOP_SIGNALS) process.on(signal, hurry);
    await display.drained();
    if (shared) {
      for (const signal of STOP_SIGNALS) process.off(signal, hurry);
      signals.killNow.removeEventListener("abort", display.cutShort);
      signals.onStop(() => undefined);
    }
  }
  return state.end?.exit_code ?? EXIT.failure;
}
