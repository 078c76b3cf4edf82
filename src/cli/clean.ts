// tea clean
import { type CleanOptions, clean as cleanRuns } from "../run/clean.ts";
import { EXIT } from "../text/diagnostic.ts";
import { plural, printable } from "../text/printable.ts";
import { printLines } from "../view/style.ts";

export async function clean(flags: CleanOptions): Promise<number> {
  const { runs, tempFolders, windows, live } = await cleanRuns(flags);
  const amounts = `${plural(runs.length, "run")}, ${plural(tempFolders.length, "temp folder")} and ${plural(windows, "window")}`;
  printLines(process.stdout, [
    ...(flags.dryRun ? [...runs.map((id) => `run ${id}`), ...tempFolders.map(printable)] : []),
    `${flags.dryRun ? "Would remove" : "Removed"} ${amounts}${live > 0 ? `; left ${plural(live, "live run")} alone` : ""}`,
    ...((flags.olderThan ?? flags.keep) === undefined ? ["Runs are removed only with --older-than or --keep."] : []),
  ]);
  return EXIT.success;
}
