// Sets a run up: its id, folders, tmux session and first events. Nothing is left behind when that fails.

import { rmSync } from "node:fs";
import { resolve } from "node:path";
import { customAlphabet } from "nanoid";
import { requireExecutors } from "../../executor/executors.ts";
import type { Plan } from "../../plan/plan.ts";
import type { Environment } from "../../system/environment.ts";
import { tempRootOf } from "../../system/environment.ts";
import { thisProcess } from "../../system/machine.ts";
import { reasonOf } from "../../system/system-error.ts";
import { checkOutputPath } from "../../system/write-output.ts";
import { TeaError } from "../../text/diagnostic.ts";
import type { Mapping } from "../../text/exact-json.ts";
import { safeSessionName } from "../../tmux/quoting.ts";
import { requireTmux } from "../../tmux/server.ts";
import { TempFolder, tempFolderName } from "../../tmux/window/temp-folder.ts";
import { branchesOf } from "../attempt/node-task.ts";
import { connect, RunResources, sessionOf } from "../attempt/resources.ts";
import { JOURNAL_VERSION, stamped } from "../model/events.ts";
import { shortId } from "../model/run-id.ts";
import { DEFAULT_SESSION, initialState, type RunState } from "../model/state.ts";
import type { Context } from "../store/context.ts";
import { historyOf } from "../store/history.ts";
import { JournalWriter } from "../store/journal-writer.ts";
import { listRuns } from "../store/list-runs.ts";
import { RunFolder } from "../store/run-folder.ts";
import { ActiveRun } from "./active-run.ts";
import type { RunSettings } from "./run-settings.ts";
import { optionsOf } from "./run-settings.ts";

export interface StartRequest extends RunSettings {
  readonly plan: Plan;
  /** The values that the plan was read with. */
  readonly input: Mapping;
  /** Undefined for a plan that came from no file. */
  readonly planFile: string | undefined;
  readonly name?: string;
  readonly deselected?: string[];
  readonly session?: string | undefined;
  readonly socketName?: string | undefined;
  readonly tempRoot?: string | undefined;
  /** Start even though an earlier run of the plan is still live. */
  readonly force?: boolean | undefined;
}

const newRunId = customAlphabet("23456789abcdefghijkmnpqrstuvwxyz", 12);

function parentRun({ TEA_RUN_ID: run_id, TEA_NODE: node }: Environment): RunState["start"]["parent"] {
  return run_id && node !== undefined ? { run_id, node } : null;
}

/** Nodes of a parent run may well share a plan, so a run inside one is not held to this. */
async function refuseSecondRun(planFile: string, context: Context): Promise<void> {
  const runs = await listRuns(context, (start) => start.plan_file === planFile);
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

function createTempFolder(temp: TempFolder, folder: RunFolder, root: string, environment: Environment): void {
  try {
    temp.create(folder.path, environment);
  } catch (error) {
    throw new TeaError(`Cannot use the temp folder ${root}: ${reasonOf(error)}`, {
      hint: "Name another with --dot-tmpdir.",
    });
  }
}

export async function startRun(request: StartRequest, context: Context): Promise<ActiveRun> {
  const { directory, environment, stateFolder } = context;
  const { plan, deselected = [], tempRoot = tempRootOf(environment), output } = request;
  if (output) checkOutputPath(output);
  const options = { ...optionsOf(request, request.input), branches: await branchesOf(plan, directory, environment) };
  const planFile = request.planFile === undefined ? null : resolve(directory, request.planFile);
  const parent = parentRun(environment);
  requireExecutors(plan, options.executor, deselected, environment);
  await requireTmux(environment);
  if (planFile !== null && !parent && !request.force) await refuseSecondRun(planFile, context);
  const runId = newRunId();
  const folder = new RunFolder(stateFolder, runId);
  const temp = new TempFolder(resolve(directory, tempRoot, tempFolderName(runId)));
  const undo: (() => unknown)[] = [];
  try {
    createTempFolder(temp, folder, tempRoot, environment);
    undo.push(() => temp.remove());
    await folder.writing(() => folder.create());
    undo.push(() => rmSync(folder.path, { recursive: true, force: true }));
    await folder.writing(() => folder.lock.take());
    const sessionName = safeSessionName(request.session ?? DEFAULT_SESSION);
    const session = sessionOf(runId, { name: request.socketName, environment }, sessionName);
    const start = stamped({
      type: "start",
      version: JOURNAL_VERSION,
      run_id: runId,
      name: request.name,
      plan_file: planFile,
      cwd: directory,
      parent,
      controller: await thisProcess(),
      tmux: { socket: await connect(session), session: sessionName },
      temp_folder: temp.path,
    });
    const state = initialState(start);
    const resources = new RunResources(folder, state, session, environment);
    undo.push(() => resources.clear());
    return await folder.writing(() => {
      const history = historyOf(plan, options, { stateFolder, updatesCache: true });
      const journal = new JournalWriter(folder.journal, state);
      journal.record(start, { type: "plan", ...plan, options, deselected, history });
      resources.open();
      return new ActiveRun({ journal, resources }, context, output);
    });
  } catch (error) {
    for (const step of undo.reverse()) await step();
    throw error;
  }
}
