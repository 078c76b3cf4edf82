// tea clean

import { contextOf } from "../../run/store/context.ts";
import { nearestStore } from "../../run/store/find-run.ts";
import { isLive, observeRun } from "../../run/store/observe.ts";
import { keyOf } from "../../task/progress.ts";
import { removeIdleWorktrees } from "../../task/worktree/idle.ts";
import { EXIT } from "../../text/diagnostic.ts";
import { plural, printable } from "../../text/printable.ts";
import { printDiagnostics } from "../../view/diagnostics.ts";
import { printLines } from "../../view/style.ts";
import { type CleanOptions, cleanRuns } from "../clean-runs.ts";

/** A task that a live run may yet retry keeps its worktree. */
async function cleanWorktrees(isDryRun: boolean | undefined): Promise<string[]> {
  const context = contextOf();
  const runs = await Promise.all(
    nearestStore(context)
      .folders()
      .map((folder) => observeRun(folder).catch(() => undefined)),
  );
  const spared = runs.flatMap((run) =>
    run && isLive(run)
      ? [...run.state.nodes.keys()].map((id) => keyOf(id, JSON.stringify([run.state.start.run_id, id])))
      : [],
  );
  const removed = await removeIdleWorktrees(context.directory, new Set(spared), isDryRun);
  const verb = isDryRun ? "Would remove" : "Removed";
  return removed.map(({ path, branch }) => printable(`${verb} ${path}; its work is kept on the branch ${branch}`));
}

export async function clean(flags: CleanOptions & { worktrees?: boolean }): Promise<number> {
  if (flags.worktrees) printLines(process.stdout, await cleanWorktrees(flags.dryRun));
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
