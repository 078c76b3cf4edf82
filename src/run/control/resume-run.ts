// Carries a stored run on with its plan as it is now: by a resume or, while it has a controller, by a retry.

import { existsSync } from "node:fs";
import { requireAgents } from "../../agent/require-agents.ts";
import { requireExecutors } from "../../executor/executors.ts";
import type { Reply } from "../../mailbox/requests.ts";
import { loadPlan } from "../../plan/load-plan.ts";
import type { Plan } from "../../plan/plan.ts";
import { leftOutByOnly, skippedIds } from "../../plan/selection.ts";
import { learnSecretsOfPlan } from "../../secrets/of-plan.ts";
import { enterLiveRun } from "../../sharing/live-runs.ts";
import { checkOutputPath } from "../../system/files/write-output.ts";
import { thisProcess } from "../../system/machine.ts";
import { branchesOf, prepareBranch } from "../../task/worktree/run-branch.ts";
import { TeaError } from "../../text/diagnostic.ts";
import { type Mapping, parseMapping } from "../../text/formats/exact-json.ts";
import { requireTmux } from "../../tmux/server.ts";
import { connect } from "../../tmux/session.ts";
import { openLedger } from "../attempt/agents.ts";
import { type OpenRun, releaseRun } from "../attempt/resources.ts";
import { stamped } from "../model/events.ts";
import { inputOf } from "../model/lists.ts";
import { applyMove, movedPath, type Relocation } from "../model/move.ts";
import { applyEvent } from "../model/reducer.ts";
import { isDeselected, liveAttempt, type RunState } from "../model/state.ts";
import type { Context } from "../store/context.ts";
import { historyOf, readDurations } from "../store/history.ts";
import { runsLeftInside } from "../store/inner-runs.ts";
import { observeRun } from "../store/observe.ts";
import { moveOf } from "../store/project-move.ts";
import type { RunFolder } from "../store/run-folder.ts";
import { ActiveRun } from "./active-run.ts";
import { refusalOf } from "./requests.ts";
import { draftOf, PATIENCE_MS, planEventOf, type Resumption } from "./revise.ts";
import { givenInput, optionsOf, type RunSettings } from "./run-settings.ts";
import { sendRequest } from "./send-request.ts";
import { collectEnded, RunIsControlled, takeOver } from "./take-over.ts";

export interface ResumeRequest extends RunSettings {
  /** Nodes that run again with their descendants, by id or label. */
  readonly from?: readonly string[] | undefined;
  /** Nodes that are left out from now on, unless they have succeeded. */
  readonly skip?: readonly string[] | undefined;
  /** Added to the run's values. */
  readonly input?: Mapping | undefined;
  /** Those of them that a person has typed one by one. */
  readonly setNames?: readonly string[] | undefined;
  /** For a caller that makes the plan itself. Otherwise its file is read again. */
  readonly revised?: { readonly plan: Plan; readonly input: Mapping };
  /** Go on beside another live run of the plan, or although nodes may still run on another machine. */
  readonly force?: boolean | undefined;
}

interface Reopening extends Resumption {
  readonly moved: Relocation | undefined;
  readonly force: boolean | undefined;
}

async function readAgain({ start, plan, options, nodes }: RunState, request: ResumeRequest, { environment }: Context) {
  if (plan.nodes.length === 0)
    throw new TeaError(`Run ${start.run_id} was stopped before it began`, { hint: "Start it again." });
  if (request.input && start.plan_file === null)
    throw new TeaError("--input and --set cannot change the values of a plan that came from stdin");
  const input = { ...givenInput(options), ...request.input };
  let { workflow } = options;
  if (workflow) {
    const { checkedDigest } = await import("../../workflow/load/load-workflow.ts");
    const { digest, warnings } = await checkedDigest(workflow, environment);
    request.onWarnings?.(warnings);
    workflow = { ...workflow, digest };
  }
  if (start.plan_file === null) {
    const { max_parallel, schedule, on_failure, logs } = options;
    const defaults = { max_parallel, schedule, on_failure, logs };
    return { plan: { ...plan, defaults }, input: parseMapping(options.input), workflow };
  }
  const read = await loadPlan(start.plan_file, {
    input,
    directory: start.cwd,
    into: options.into?.branch,
    setNames: request.setNames,
    earlier: plan,
    missingWork: "error",
    runsWorkflow: workflow !== undefined,
    // A clean-up may have removed the file of a node that has succeeded.
    leftOut: (revised) => [
      ...skippedIds(revised, request.skip ?? []),
      ...leftOutByOnly(revised, options.only ?? []),
      ...doneIn({ nodes }),
    ],
  });
  request.onWarnings?.(read.warnings);
  return { plan: read.plan, input, workflow };
}

const leftOutOf = ({ nodes }: RunState) => [...nodes].flatMap(([id, node]) => (isDeselected(node) ? id : []));

/** With those that run already. One that runs again after all is refused when it starts. */
const doneIn = ({ nodes }: Pick<RunState, "nodes">) =>
  [...nodes].flatMap(([id, node]) => (isDeselected(node) || node.result || liveAttempt(node) ? id : []));

/** The plan of a live run as its file has it now. Throws its first fault. `anew` is a node that is to start again. */
export async function revisionNow(
  state: RunState,
  request: Pick<ResumeRequest, "onWarnings">,
  context: Context,
  anew?: string,
) {
  const { plan, input, workflow } = await readAgain(state, request, context);
  const branches = await branchesOf({ plan, input }, state.start.cwd, context.environment, state.options);
  const { ask, ask_given } = state.options;
  const options = { ...optionsOf({}, plan, input, state), ask, ask_given, workflow, ...branches };
  requireExecutors(plan, options.executor, leftOutOf(state), context.environment);
  requireAgents(
    plan,
    options,
    doneIn(state).filter((id) => id !== anew),
    context.environment,
  );
  return { ...plan, options };
}

/** Asks a live run to start a node anew. Throws the plan's first fault, and then nothing has changed. */
export async function retryNode(
  folder: RunFolder,
  node: string,
  context: Context,
  request: Pick<ResumeRequest, "onWarnings" | "force"> = {},
): Promise<Reply> {
  const { state } = await observeRun(folder);
  const refusal = refusalOf(state, { type: "retry", node });
  if (refusal) return refusal;
  return sendRequest(
    folder,
    { type: "retry", node, plan: await revisionNow(state, request, context, node) },
    context,
    request,
  );
}

/** Changes nothing. */
async function resumptionOf(folder: RunFolder, request: ResumeRequest, context: Context) {
  const { state, controller } = await observeRun(folder);
  if (controller) throw new RunIsControlled(folder, controller);
  const moved = moveOf(folder, state.start);
  if (moved) applyMove(state, moved);
  if (!existsSync(state.start.cwd))
    throw new TeaError(`Run ${folder.runId} worked in ${state.start.cwd}, which has been moved or deleted`, {
      hint: "Put a link to its new place there, or start a new run.",
    });
  const { plan, input, workflow } = request.revised
    ? { ...request.revised, workflow: request.options?.workflow }
    : await readAgain(state, request, context);
  const branches = await branchesOf({ plan, input }, state.start.cwd, context.environment, state.options);
  const { from, skip, force } = request;
  const options = { ...optionsOf(request, plan, input, state), workflow, ...branches, beside: force, watch: undefined };
  const resumption = { plan, options, from, skip, isFresh: request.options?.fresh, moved, force };
  const { draft } = draftOf(state, resumption);
  const [left] = runsLeftInside(folder, { nodes: new Map([...state.nodes].filter(([id]) => !draft.nodes.has(id))) });
  if (left)
    throw new TeaError(
      `The plan no longer has the node that started run ${left.folder.runId}, which is not cleared up`,
      {
        hint: "Put it back, or end that run with tea cancel.",
      },
    );
  return { state, resumption };
}

/** Makes a run that was taken over ready to go on. Without a resumption, its plan stays as it is. */
async function reopen(run: OpenRun, resumption: Reopening | undefined, context: Context): Promise<void> {
  const { journal, resources } = run;
  const { folder, environment } = resources;
  const moved = resumption?.moved;
  if (resumption) {
    const { cwd, plan_file, parent } = journal.state.start;
    const here = (path: string) => (moved ? movedPath(path, moved) : path);
    const place = { cwd: here(cwd), plan_file: plan_file && here(plan_file), parent };
    await folder.writing(() =>
      enterLiveRun(
        folder,
        place,
        { plan: resumption.plan, leftOut: leftOutOf(journal.state) },
        context,
        resumption.force,
      ),
    );
    requireExecutors(resumption.plan, resumption.options.executor, leftOutOf(journal.state), environment);
    requireAgents(resumption.plan, resumption.options, doneIn(journal.state), environment);
    await resources.adoptJobs();
    const { plan, options } = resumption;
    learnSecretsOfPlan(plan, inputOf(options), place, environment);
    await prepareBranch(
      options.into,
      { plan, input: inputOf(options) },
      { run_id: folder.runId, ...place },
      environment,
    );
  }
  await requireTmux(environment);
  await connect(resources.session);
  try {
    await folder.writing(async () => {
      journal.record({ type: "resume", controller: await thisProcess(), moved });
      resources.open();
      if (!resumption) return;
      await collectEnded(run);
      const { stateFolder } = folder;
      const patience = AbortSignal.timeout(PATIENCE_MS);
      const event = await planEventOf(journal.state, resumption, { stateFolder, environment }, patience);
      journal.record({ ...event, history: historyOf(event, event.options, readDurations(stateFolder, true)) });
      openLedger(folder, journal.state);
    });
  } catch (error) {
    await resources.leave();
    throw error;
  }
}

async function activate(run: OpenRun, resumption: Reopening | undefined, context: Context, output?: string) {
  try {
    await reopen(run, resumption, context);
  } catch (error) {
    releaseRun(run);
    throw error;
  }
  return new ActiveRun(run, context, output);
}

export async function resumeRun(folder: RunFolder, request: ResumeRequest, context: Context): Promise<ActiveRun> {
  const { resumption } = await resumptionOf(folder, request, context);
  const output = request.output ?? resumption.options.output;
  if (output) checkOutputPath(output);
  return activate(await takeOver(folder, context, { force: request.force }), resumption, context, output);
}

/** The state in which `resumeRun` would leave the run. */
export async function previewResume(folder: RunFolder, request: ResumeRequest, context: Context) {
  const { state, resumption } = await resumptionOf(folder, request, context);
  const event = await planEventOf(state, resumption, { ...context, stateFolder: folder.stateFolder });
  applyEvent(state, stamped(event));
  return state;
}

/** For the controller in the background. `from` is the pid of the one that detaches. */
export async function acceptHandover(folder: RunFolder, from: number, context: Context, output: string | undefined) {
  return activate(await takeOver(folder, context, { from }), undefined, context, output);
}
