// tea runs

import { contextOf } from "../../run/store/context.ts";
import { nearestStore } from "../../run/store/find-run.ts";
import { listRuns } from "../../run/store/list-runs.ts";
import { EXIT } from "../../text/diagnostic.ts";
import { runListLines } from "../../view/listings/status.ts";
import { runListJson } from "../../view/script-output.ts";
import { paintFor, printLines } from "../../view/style.ts";

export async function runs(flags: { json?: boolean }): Promise<number> {
  const store = nearestStore(contextOf());
  const all = await listRuns(store);
  if (flags.json) printLines(process.stdout, [JSON.stringify(runListJson(all))]);
  else if (all.length === 0) printLines(process.stderr, [`There is no run in ${store.runsFolder}`]);
  else printLines(process.stdout, runListLines(all, paintFor(process.stdout)));
  return EXIT.success;
}
