// tea status and tea runs

import { resultJson } from "../../facts/run-json.ts";
import { contextOf } from "../../run/store/context.ts";
import { nearestStore } from "../../run/store/find-run.ts";
import { listRuns } from "../../run/store/list-runs.ts";
import { observeRun, RunFollower } from "../../run/store/observe.ts";
import type { RunFolder } from "../../run/store/run-folder.ts";
import { EXIT } from "../../text/diagnostic.ts";
import { jsonInPieces } from "../../text/formats/exact-json.ts";
import { maskedData } from "../../text/secrets.ts";
import { runListLines, statusLines } from "../../view/listings/status.ts";
import type { LiveView } from "../../view/live/live-view.ts";
import { runListJson } from "../../view/script-output.ts";
import { isTerminal, paintFor, printLines } from "../../view/style.ts";
import { namedFolder, type RunFlag } from "../arguments/stored-run.ts";

// tea status

interface StatusFlags extends RunFlag {
  json?: boolean;
  wait?: boolean;
  all?: boolean;
}

async function waitForController(folder: RunFolder): Promise<void> {
  let view: LiveView | undefined;
  const follower = new RunFollower(folder, (event) => view?.show(event));
  // Leaving is no verdict on the run, so it ends this process as Ctrl-C does.
  const leave = () => process.kill(process.pid, "SIGINT");
  if (isTerminal(process.stderr))
    view = new (await import("../../view/live/live-view.ts")).LiveView(follower.state, folder, leave);
  await follower.until(() => false).finally(() => view?.close());
}

export async function status(flags: StatusFlags): Promise<number> {
  const folder = await namedFolder(flags);
  if (flags.wait) await waitForController(folder);
  const run = await observeRun(folder);
  if (flags.json)
    for (const piece of jsonInPieces(maskedData(resultJson(run.state, folder, run.status))))
      process.stdout.write(piece);
  else printLines(process.stdout, statusLines(run, flags.all === true, paintFor(process.stdout)));
  return flags.wait ? (run.state.end?.exit_code ?? EXIT.failure) : EXIT.success;
}

// tea runs

export async function runs(flags: { json?: boolean }): Promise<number> {
  const store = nearestStore(contextOf());
  const all = await listRuns(store);
  if (flags.json) printLines(process.stdout, [JSON.stringify(runListJson(all))]);
  else if (all.length === 0) printLines(process.stderr, [`There is no run in ${store.runsFolder}`]);
  else printLines(process.stdout, runListLines(all, paintFor(process.stdout)));
  return EXIT.success;
}
