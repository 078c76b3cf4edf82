// tea clean

import { existsSync } from "node:fs";
import { collectEnded, RunIsControlled, takeOver } from "../../run/control/take-over.ts";
import { commandFor } from "../../run/model/commands.ts";
import type { EventOf } from "../../run/model/events.ts";
import { owedTeardowns } from "../../run/model/leases.ts";
import { type Attempt, liveAttempts, type RunState } from "../../run/model/state.ts";
import { type Context, contextOf } from "../../run/store/context.ts";
import { nearestStore } from "../../run/store/find-run.ts";
import { soundStateOf } from "../../run/store/journal-reader.ts";
import { type ListedRun, listRuns } from "../../run/store/list-runs.ts";
import { isLive, observeRun } from "../../run/store/observe.ts";
import type { RunFolder } from "../../run/store/run-folder.ts";
import { LeaseUsers } from "../../sharing/lease-users.ts";
import { tempRootOf } from "../../system/processes/environment.ts";
import { readProcesses } from "../../system/processes/process-table.ts";
import { keyOf } from "../../task/progress.ts";
import { removeIdleWorktrees } from "../../task/worktree/idle.ts";
import { EXIT, TeaError } from "../../text/diagnostic.ts";
import { oneLine, plural, printable, someOf } from "../../text/printable.ts";
import { closePanes, listPanes, type Pane } from "../../tmux/panes.ts";
import { findOrphanedTempFolders, TempFolder } from "../../tmux/window/temp-folder.ts";
import { printDiagnostics } from "../../view/diagnostics.ts";
import { printLines } from "../../view/style.ts";

// Removes old runs, and what runs left behind. A run with a controller or a live node is never touched.

export interface CleanOptions {
  /** Seconds. With `keep` too, a run must be beyond both. */
  readonly olderThan?: number | undefined;
  readonly keep?: number | undefined;
  readonly dryRun?: boolean | undefined;
}

export interface Cleaned {
  readonly runs: string[];
  readonly tempFolders: string[];
  windows: number;
  live: number;
  /** Why a run that is damaged, or that owes a teardown, was left alone. */
  readonly problems: string[];
}

/** Another run uses a set-up of this one, whose window and mailbox must stay for that. */
function isStillShared(folder: RunFolder, { nodes }: RunState): boolean {
  const isUsed = ({ window, leftTo }: Attempt) =>
    leftTo && new LeaseUsers(folder, { run: folder.runId, window }).others().length > 0;
  return [...nodes.values()].some(({ attempts }) => attempts.some(isUsed));
}

/** Holds the run's lock from here on, so that nobody resumes it meanwhile. Undefined when it must be left alone. */
async function secure(folder: RunFolder, cleaned: Cleaned, context: Context): Promise<RunState | undefined> {
  try {
    const run = await takeOver(folder, context);
    // The temp folder may hold the only copy of an exit code.
    await collectEnded(run);
    run.journal.close();
    const { state } = run.journal;
    if (liveAttempts(state).length === 0 && !isStillShared(folder, state)) return state;
    cleaned.live++;
  } catch (error) {
    if (!(error instanceof TeaError)) throw error;
    if (error instanceof RunIsControlled) cleaned.live++;
    else cleaned.problems.push(error.message);
  }
  return undefined;
}

/** Its journal is all that knows what is still set up. */
function owesTeardown(state: RunState, cleaned: Cleaned): boolean {
  const owed = owedTeardowns(state).map(({ job }) => oneLine(job.id));
  const problem = `Run ${state.start.run_id} has yet to run ${someOf(owed, 5)}, with: ${commandFor(state, "cancel")}`;
  if (owed.length > 0) cleaned.problems.push(problem);
  return owed.length > 0;
}

/** A run inside a node goes when its parent does, and not before: a resume of the parent would run its nodes again. */
function oldRuns(runs: readonly ListedRun[], olderThan: number | undefined, keep: number | undefined): Set<string> {
  const old = new Set<string>();
  if ((olderThan ?? keep) === undefined) return old;
  const stored = new Set(runs.map(({ folder }) => folder.runId));
  const parentOf = (run: ListedRun) => {
    const id = "start" in run ? run.start.parent?.run_id : undefined;
    return id !== undefined && stored.has(id) ? id : undefined;
  };
  for (const run of runs.filter((each) => !parentOf(each)).slice(keep)) {
    if (run.status === "unreadable" || run.isLive) continue;
    if (Date.now() - Date.parse((run.end ?? run.start).timestamp) >= (olderThan ?? 0) * 1000) old.add(run.folder.runId);
  }
  for (const run of runs.toReversed()) if (old.has(parentOf(run) ?? "")) old.add(run.folder.runId);
  return old;
}

async function cleanRuns({ olderThan, keep, dryRun }: CleanOptions, context: Context): Promise<Cleaned> {
  const { environment } = context;
  const cleaned: Cleaned = { runs: [], tempFolders: [], windows: 0, live: 0, problems: [] };
  const panesByServer = new Map<string, Pane[]>();
  const panesOf = async ({ tmux: { socket }, run_id }: EventOf<"start">) => {
    if (!panesByServer.has(socket)) panesByServer.set(socket, await listPanes({ path: socket, environment }));
    return panesByServer.get(socket)?.filter(({ runId }) => runId === run_id) ?? [];
  };
  const store = nearestStore(context);
  const runs = await listRuns(store);
  const old = oldRuns(runs, olderThan, keep);
  for (const run of runs) {
    if (run.status === "unreadable") {
      cleaned.problems.push(run.problem);
      continue;
    }
    const { folder, start } = run;
    let isOld = old.has(folder.runId);
    const panes = await panesOf(start);
    const hasTemp = existsSync(start.temp_folder);
    if (!run.isLive && !isOld && !hasTemp && panes.length === 0) continue;
    if (run.isLive) cleaned.live++;
    const state = !run.isLive && (dryRun ? soundStateOf(folder) : await secure(folder, cleaned, context));
    if (!state) continue;
    isOld &&= !owesTeardown(state, cleaned);
    cleaned.windows += panes.length;
    if (hasTemp) cleaned.tempFolders.push(start.temp_folder);
    if (isOld) cleaned.runs.push(folder.runId);
    if (dryRun) continue;
    await closePanes({ path: start.tmux.socket, environment }, panes);
    new TempFolder(start.temp_folder).remove();
    if (isOld) store.remove(folder.runId);
  }
  const commandLines = (await readProcesses()).map((entry) => entry.commandLine());
  for (const { path, runId } of findOrphanedTempFolders(tempRootOf(environment))) {
    if (commandLines.some((line) => line.includes(`:${runId}`))) continue;
    cleaned.tempFolders.push(path);
    if (!dryRun) new TempFolder(path).remove();
  }
  return cleaned;
}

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
