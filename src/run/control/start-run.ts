// Sets a run up: its id, folders, tmux session and first events. Nothing is left behind when that fails.

import { rmSync } from "node:fs";
import { hostname } from "node:os";
import { join, resolve } from "node:path";
import { customAlphabet } from "nanoid";
import type { Plan } from "../../plan/plan.ts";
import { reasonOf } from "../../system/system-error.ts";
import { TeaError } from "../../text/diagnostic.ts";
import { safeSessionName } from "../../tmux/quoting.ts";
import { requireTmux } from "../../tmux/server.ts";
import { TempFolder, tempFolderName } from "../../tmux/window/temp-folder.ts";
import { requireExecutors } from "../attempt/cluster.ts";
import { branchesOf } from "../attempt/node-task.ts";
import { inStateFolder, type OpenRun } from "../attempt/open-run.ts";
import { connect, RunResources, sessionOf } from "../attempt/resources.ts";
import { JOURNAL_VERSION, type RunOptions, stamped } from "../model/events.ts";
import { initialState, type RunState } from "../model/state.ts";
import { historyOf } from "../store/history.ts";
import { JournalWriter } from "../store/journal-writer.ts";
import { listRuns } from "../store/list-runs.ts";
import { RunFolder, shortId } from "../store/run-folder.ts";

export interface RunRequest {
  readonly plan: Plan;
  /** Undefined for standard input. */
  readonly planFile: string | undefined;
  readonly name?: string;
  readonly options: RunOptions;
  readonly deselected: string[];
  readonly session: string;
  readonly socketName: string | undefined;
  readonly tempRoot: string;
  /** Start even though an earlier run of the plan is still live. */
  readonly force: boolean | undefined;
}

const newRunId = customAlphabet("23456789abcdefghijkmnpqrstuvwxyz", 12);

function parentRun(): RunState["start"]["parent"] {
  const { TEA_RUN_ID: run_id, TEA_NODE: node } = process.env;
  return run_id && node !== undefined ? { run_id, node } : null;
}

/** Nodes of a parent run may well share a plan, so a run inside one is not held to this. */
async function refuseSecondRun(planFile: string): Promise<void> {
  const runs = await listRuns((start) => start.plan_file === planFile);
  const live = runs.find((run) => run.status !== "unreadable" && run.isLive);
  if (!live) return;
  const id = `--run ${shortId(live.folder.runId)}`;
  const carryOn =
    live.status === "running"
      ? `Wait for it: tea status --wait ${id} (tea resume, should it die)`
      : `Carry it on: tea resume ${id}`;
  throw new TeaError(`Run ${live.folder.runId} of this plan is still live`, {
    hint: [carryOn, `Stop it:     tea cancel ${id}`, "Or add --force to run the plan beside it."].join("\n"),
  });
}

function createTempFolder(temp: TempFolder, folder: RunFolder, root: string): void {
  try {
    temp.create(folder.path);
  } catch (error) {
    throw new TeaError(`Cannot use the temp folder ${root}: ${reasonOf(error)}`, {
      hint: "Name another with --dot-tmpdir.",
    });
  }
}

export async function openNewRun(request: RunRequest): Promise<OpenRun> {
  const { plan, deselected } = request;
  const options = { ...request.options, branches: await branchesOf(plan, process.cwd()) };
  const planFile = request.planFile === undefined ? null : resolve(request.planFile);
  const parent = parentRun();
  requireExecutors(plan, options, deselected);
  await requireTmux();
  if (planFile !== null && !parent && !request.force) await refuseSecondRun(planFile);
  const runId = newRunId();
  const folder = new RunFolder(runId);
  const temp = new TempFolder(join(resolve(request.tempRoot), tempFolderName(runId)));
  const undo: (() => unknown)[] = [];
  try {
    createTempFolder(temp, folder, request.tempRoot);
    undo.push(() => temp.remove());
    await inStateFolder(() => folder.create());
    undo.push(() => rmSync(folder.path, { recursive: true, force: true }));
    await inStateFolder(() => folder.lock.take());
    const sessionName = safeSessionName(request.session);
    const session = sessionOf(runId, { name: request.socketName }, sessionName);
    const start = stamped({
      type: "start",
      version: JOURNAL_VERSION,
      run_id: runId,
      name: request.name,
      plan_file: planFile,
      cwd: process.cwd(),
      parent,
      controller: { pid: process.pid, host: hostname() },
      tmux: { socket: await connect(session), session: sessionName },
      temp_folder: temp.path,
    });
    const state = initialState(start);
    const resources = new RunResources(folder, state, session);
    undo.push(() => resources.clear());
    return await inStateFolder(() => {
      const history = historyOf(plan, options, { updatesCache: true });
      const journal = new JournalWriter(folder.journal, state);
      journal.record(start, { type: "plan", ...plan, options, deselected, history });
      resources.open();
      return { journal, resources };
    });
  } catch (error) {
    for (const step of undo.reverse()) await step();
    throw error;
  }
}
