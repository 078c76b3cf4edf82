// Runs a controller in this process, with the process's signals, and cleans up after it.
import { reasonOf } from "../system/system-error.ts";
import { EXIT, TeaError } from "../text/diagnostic.ts";
import { plural } from "../text/printable.ts";
import { Controller } from "./controller.ts";
import type { OpenRun } from "./new-run.ts";
import { stateFolder } from "./run-folder.ts";

type StopSignal = "SIGINT" | "SIGTERM";

/** Catches signals from before the run is set up, so that an early Ctrl-C also gets a clean end. */
export class StopSignals {
  private readonly received: StopSignal[] = [];
  private controller: Controller | undefined;

  constructor() {
    for (const signal of ["SIGINT", "SIGTERM"] as const) {
      process.on(signal, () => {
        this.received.push(signal);
        this.deliver();
      });
    }
    // The terminal went away. The run does not need it.
    process.on("SIGHUP", () => undefined);
  }

  sendTo(controller: Controller): void {
    this.controller = controller;
    this.deliver();
  }

  private deliver(): void {
    const [first, second] = this.received;
    if (first) this.controller?.cancel(first);
    if (second) this.controller?.hurry();
  }
}

export async function drive({ journal, workplace }: OpenRun, signals: StopSignals): Promise<void> {
  const controller = new Controller(journal, workplace);
  try {
    signals.sendTo(controller);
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
