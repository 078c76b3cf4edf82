// Runs a controller in this process, with the process's signals, and cleans up after it.
import { StopSignals } from "../../system/stop-signals.ts";
import { reasonOf } from "../../system/system-error.ts";
import { EXIT, TeaError } from "../../text/diagnostic.ts";
import { plural } from "../../text/printable.ts";
import type { OpenRun } from "../attempt/open-run.ts";
import { liveAttempts } from "../model/state.ts";
import { shortId, stateFolder } from "../store/run-folder.ts";
import { Controller } from "./controller.ts";
import { listenForRequests } from "./requests.ts";

type RunSignals = StopSignals<"SIGINT" | "SIGTERM">;

/** Call it before the run is set up, so that an early Ctrl-C also gets a clean end. */
export function catchSignals(): RunSignals {
  // The terminal went away. The run does not need it.
  process.on("SIGHUP", () => undefined);
  // A limit on file sizes must show as a failed write. execa's clean-up hook would end the process on it.
  process.on("SIGXFSZ", () => undefined);
  return new StopSignals(["SIGINT", "SIGTERM"]);
}

export async function drive(run: OpenRun, signals: RunSignals): Promise<void> {
  const { journal, resources } = run;
  let stopListening: (() => void) | undefined;
  try {
    const controller = new Controller(run, signals.killNow);
    signals.onStop((signal) => controller.cancel(signal));
    const ended = controller.run();
    stopListening = listenForRequests(resources.folder, (node) =>
      node === undefined ? controller.cancel("request") : controller.cancelNode(node),
    );
    await ended;
  } catch (error) {
    journal.close();
    await resources.leave();
    const running = plural(liveAttempts(journal.state).length, "node");
    throw new TeaError(`Cannot go on recording the run in ${stateFolder()}: ${reasonOf(error)}`, {
      hint: `Nothing more was started, and ${running} may still be running. Once that is mended: tea resume --run ${shortId(resources.folder.runId)}`,
      exitCode: EXIT.failure,
    });
  } finally {
    stopListening?.();
  }
  journal.close();
  await resources.clear();
}
