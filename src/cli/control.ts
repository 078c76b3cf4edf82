// Makes this process a run's controller, with a display, and ends with the run's exit code.
import { catchSignals, drive } from "../run/drive.ts";
import { type OpenRun, openNewRun, type RunRequest } from "../run/new-run.ts";
import { checkOutputPath, writeOutput } from "../system/write-output.ts";
import { EXIT } from "../text/diagnostic.ts";
import { type DisplayOptions, openDisplay, printEnding } from "../view/run-display.ts";
import { resultJson } from "../view/run-json.ts";

export interface OutputFlags extends DisplayOptions {
  output?: string;
}

async function control(open: () => Promise<OpenRun>, flags: OutputFlags): Promise<number> {
  if (flags.output) checkOutputPath(flags.output);
  const signals = catchSignals();
  const run = await open();
  const { state } = run.journal;
  const { folder } = run.workplace;
  const display = await openDisplay(state, folder, flags);
  run.journal.subscribe(display.show);
  await drive(run, signals).finally(display.close);
  printEnding(state, folder, flags);
  if (flags.output) await writeOutput(flags.output, `${JSON.stringify(resultJson(state, folder), null, 2)}\n`);
  return state.end?.exit_code ?? EXIT.failure;
}

export function controlNewRun(request: RunRequest, flags: OutputFlags): Promise<number> {
  return control(() => openNewRun(request), flags);
}
