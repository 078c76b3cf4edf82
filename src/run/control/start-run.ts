// Sets a run up: its id, folders, tmux session and first events. Nothing is left behind when that fails.

import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { requireAgents } from "../../agent/require-agents.ts";
import { requireExecutors } from "../../executor/executors.ts";
import { canBeUpToDate, type Job, jobsOf, type Plan } from "../../plan/plan.ts";
import { leftOutByOnly } from "../../plan/selection.ts";
import { learnSecretsOfPlan } from "../../secrets/of-plan.ts";
import { enterLiveRun, forgetLiveRun } from "../../sharing/live-runs.ts";
import { realPath } from "../../system/files/paths.ts";
import { checkOutputPath } from "../../system/files/write-output.ts";
import { thisProcess } from "../../system/machine.ts";
import { type Environment, tempRootOf } from "../../system/processes/environment.ts";
import { unlessMissing } from "../../system/system-error.ts";
import { branchesOf, leaveBranch, prepareBranch } from "../../task/worktree/run-branch.ts";
import { formatJson, type Mapping } from "../../text/formats/exact-json.ts";
import { masked } from "../../text/secrets.ts";
import { safeSessionName } from "../../tmux/quoting.ts";
import { requireTmux, requireTmuxOnPath, socketPathOf } from "../../tmux/server.ts";
import { connect } from "../../tmux/session.ts";
import { requireTempRoot, TempFolder, tempFolderName } from "../../tmux/window/temp-folder.ts";
import { RunResources, sessionOf } from "../attempt/resources.ts";
import { JOURNAL_VERSION, stamped } from "../model/events.ts";
import { inputOf } from "../model/lists.ts";
import { DEFAULT_SESSION, initialState, type RunState } from "../model/state.ts";
import type { Context } from "../store/context.ts";
import { nextSequence } from "../store/find-run.ts";
import { historyOf, readDurations } from "../store/history.ts";
import { JournalWriter } from "../store/journal-writer.ts";
import { writingIn } from "../store/run-folder.ts";
import { RunStore } from "../store/run-store.ts";
import { ActiveRun } from "./active-run.ts";
import { InnerRuns } from "./inner-run.ts";
import { optionsOf, type RunSettings } from "./run-settings.ts";

export interface StartRequest extends RunSettings {
  readonly plan: Plan;
  /** The values that the plan was read with. */
  readonly input: Mapping;
  /** Undefined for a plan that came from no file. */
  readonly planFile: string | undefined;
  readonly name?: string;
  readonly deselected?: string[];
  /** A branch of the run's own, and where it starts. */
  readonly into?: string | undefined;
  readonly base?: string | undefined;
  readonly session?: string | undefined;
  readonly socketName?: string | undefined;
  readonly tempRoot?: string | undefined;
  /** Start beside a live run of the plan or, inside a node, in place of the run of an earlier attempt. */
  readonly force?: boolean | undefined;
}

const newRunId = () => Array.from(randomBytes(12), (byte) => "23456789abcdefghijkmnpqrstuvwxyz"[byte % 32]).join("");

function parentRun({ TEA_RUN_ID: run_id, TEA_NODE: node }: Environment): RunState["start"]["parent"] {
  return run_id && node !== undefined ? { run_id, node } : null;
}

export async function startRun(request: StartRequest, context: Context): Promise<ActiveRun> {
  const { directory, environment, stateFolder } = context;
  const { plan, deselected = [], tempRoot = tempRootOf(environment), output } = request;
  if (output) checkOutputPath(output);

  const planFile = request.planFile === undefined ? null : resolve(directory, request.planFile);
  const parent = parentRun(environment);
  const chosen = optionsOf(request, plan, request.input);
  learnSecretsOfPlan(plan, inputOf(chosen), { cwd: directory, plan_file: planFile }, environment);
  // What `only` leaves out follows from the plan, which may have been edited since the earlier attempt.
  const implied = new Set(leftOutByOnly(plan, chosen.only ?? []));
  const inner = InnerRuns.around(context, [
    planFile === null ? (request.name ?? plan) : realPath(planFile),
    [formatJson(request.input), chosen.only, deselected.filter((id) => !implied.has(id)), chosen.workflow?.file],
    ...(chosen.args ?? []),
  ]);
  const hint = "Give each start its item with --set, and it is carried on.";
  const earlier = await inner?.takeEarlier(request.force, (message) => request.onWarnings?.([{ message, hint }]));
  if (earlier) return (await import("./resume-run.ts")).resumeRun(earlier, { ...request, revised: request }, context);
  requireExecutors(plan, chosen.executor, deselected, environment);
  requireAgents(plan, chosen, deselected, environment);
  requireTmuxOnPath(environment);
  const wish = { ...request, input: inputOf(chosen) };
  const options = { ...chosen, beside: request.force, ...(await branchesOf(wish, directory, environment)) };
  const runId = newRunId();
  const store = new RunStore(stateFolder);
  const temp = new TempFolder(resolve(directory, tempRoot, tempFolderName(runId)));
  requireTempRoot(dirname(temp.path));
  const sessionName = safeSessionName(request.session ?? DEFAULT_SESSION);
  // A run that may well have nothing to do starts tmux only with its first window.
  const leftOut = new Set(deselected);
  const mayRest = ({ id, work }: Job) => leftOut.has(id) || canBeUpToDate(work) || work.once;
  const isLazy = !options.fresh && jobsOf(plan).every(mayRest) && existsSync(store.runsFolder);
  const path = isLazy ? socketPathOf(request.socketName, environment) : undefined;
  const session = sessionOf(runId, { name: request.socketName, path, environment }, sessionName, true);
  const undo: (() => unknown)[] = [() => session.letGo(), () => unlessMissing(() => store.remove(runId))];
  try {
    const connecting = path ?? connect(session);
    // All up to the journal is done while tmux starts.
    void Promise.allSettled([connecting]);
    await nextTurn();
    const folder = await writingIn(stateFolder, () => store.create(runId));
    await folder.writing(async () => {
      await folder.lock.take();
      const place = { cwd: directory, plan_file: planFile, parent };
      await enterLiveRun(folder, place, { plan, leftOut: deselected }, context, request.force);
    });
    undo.push(
      () => forgetLiveRun(runId, context),
      () => leaveBranch(options.into, runId, environment),
    );
    await prepareBranch(options.into, wish, { run_id: runId, cwd: directory }, environment);
    const history = await folder.writing(() => historyOf(plan, options, readDurations(stateFolder, true)));
    const sequence = nextSequence(store);
    // A tmux that is too old is the better explanation of a failure to connect.
    const socket = await Promise.resolve(connecting).catch(async (error) => {
      await requireTmux(environment);
      throw error;
    });
    const start = stamped({
      type: "start",
      version: JOURNAL_VERSION,
      run_id: runId,
      sequence,
      name: request.name,
      asked: chosen.only?.length
        ? [...chosen.only, ...(chosen.args ? ["--", ...chosen.args.map(masked)] : [])]
        : undefined,
      plan_file: planFile,
      cwd: directory,
      state_folder: stateFolder,
      parent,
      controller: await thisProcess(),
      tmux: { socket, session: sessionName },
      temp_folder: temp.path,
    });
    const state = initialState(start);
    const resources = new RunResources(folder, state, session, environment);
    undo.push(() => resources.clear());
    return await folder.writing(() => {
      const journal = new JournalWriter(folder.journal, state);
      undo.push(() => journal.close());
      journal.record(start, { type: "plan", ...plan, options, deselected, history });
      inner?.note(runId);
      // The temp folder is made only now. After a kill without a journal, nothing would lead to the environment in it.
      resources.open(isLazy);
      return new ActiveRun({ journal, resources }, context, output);
    });
  } catch (error) {
    for (const step of undo.reverse()) await step();
    throw error;
  }
}
