// Makes this process a run's controller, with a display, and ends with the run's exit code.

import { resolve } from "node:path";
import type { AskMode } from "../mailbox/ask.ts";
import type { OpenRun } from "../run/attempt/open-run.ts";
import { catchSignals, drive } from "../run/control/active-run.ts";
import { detach } from "../run/control/detach.ts";
import { checkOutputPath, writeOutput } from "../system/write-output.ts";
import { EXIT } from "../text/diagnostic.ts";
import { resultJson } from "../view/listings/run-json.ts";
import { type DisplayOptions, openDisplay, printDetached, printEnding } from "../view/progress/run-display.ts";

export interface OutputFlags extends DisplayOptions {
  output?: string | undefined;
}

export interface ControlFlags extends OutputFlags {
  detach?: boolean;
  ask?: AskMode;
}

export async function control(open: () => Promise<OpenRun>, flags: ControlFlags): Promise<number> {
  if (flags.output) checkOutputPath(flags.output);
  const signals = catchSignals();
  const run = await open();
  const { journal } = run;
  const { state } = journal;
  const { folder } = run.resources;
  const opening = journal.takeOpening();
  if (flags.detach && !signals.received) {
    await detach(run, flags.output ? ["--output", resolve(flags.output)] : []);
    printDetached(state, opening, flags);
    return EXIT.success;
  }
  const display = await openDisplay(state, folder, opening, flags);
  journal.subscribe(display.show);
  await drive(run, signals).finally(display.close);
  printEnding(state, folder, flags);
  if (flags.output) await writeOutput(flags.output, `${JSON.stringify(resultJson(state, folder), null, 2)}\n`);
  return state.end?.exit_code ?? EXIT.failure;
}
