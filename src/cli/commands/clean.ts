// tea clean

import { contextOf } from "../../run/store/context.ts";
import { EXIT } from "../../text/diagnostic.ts";
import { plural, printable } from "../../text/printable.ts";
import { printDiagnostics } from "../../view/diagnostics.ts";
import { printLines } from "../../view/style.ts";
import { type CleanOptions, clean as cleanRuns } from "../clean-runs.ts";

export async function clean(flags: CleanOptions): Promise<number> {
  const { runs, tempFolders, windows, live, problems } = await cleanRuns(flags, contextOf());
  const amounts = `${plural(runs.length, "run")}, ${plural(tempFolders.length, "temp folder")} and ${plural(windows, "window")}`;
  printLines(process.stdout, [
    ...(flags.dryRun ? [...runs.map((id) => `run ${id}`), ...tempFolders.map(printable)] : []),
    `${flags.dryRun ? "Would remove" : "Removed"} ${amounts}${live > 0 ? `; left ${plural(live, "live run")} alone` : ""}`,
    ...((flags.olderThan ?? flags.keep) === undefined ? ["Runs are removed only with --older-than or --keep."] : []),
  ]);
  const hint = "That run was left alone. If you do not need it, delete its folder.";
  printDiagnostics(
    problems.map((message) => ({ message, hint })),
    "warning",
    10,
  );
  return EXIT.success;
}
