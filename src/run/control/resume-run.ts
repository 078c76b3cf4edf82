// Carries a stored run on, with its plan as it is now.

import { existsSync } from "node:fs";
import { requireExecutors } from "../../executor/executors.ts";
import { RunBudget } from "../../mailbox/run-budget.ts";
import { findNamed, jobsIn } from "../../plan/find-node.ts";
import { loadPlan } from "../../plan/load-plan.ts";
import type { Plan } from "../../plan/plan.ts";
import { leftOutByOnly, skippedIds } from "../../plan/selection.ts";
import { checkOutputPath } from "../../system/files/write-output.ts";
import { thisProcess } from "../../system/machine.ts";
import type { Diagnostic } from "../../text/diagnostic.ts";
import { TeaError } from "../../text/diagnostic.ts";
import type { Mapping } from "../../text/formats/exact-json.ts";
import { parseMapping } from "../../text/formats/exact-json.ts";
import { requireTmux } from "../../tmux/server.ts";
import { branchesOf } from "../attempt/node-task.ts";
import type { OpenRun } from "../attempt/open-run.ts";
import { releaseRun } from "../attempt/open-run.ts";
import { connect } from "../attempt/resources.ts";
import { withKeptLists } from "../foreach/kept-lists.ts";
import type { RunOptions } from "../model/events.ts";
import { stamped } from "../model/events.ts";
import type { Move } from "../model/move.ts";
import { applyMove, movedPath } from "../model/move.ts";
import { applyEvent } from "../model/reducer.ts";
import { targetOf } from "../model/set-ups.ts";
import type { RunState } from "../model/state.ts";
import { isDeselected, liveAttempts } from "../model/state.ts";
import { checkResumable, rerunsOf } from "../schedule/reruns.ts";
import type { Context } from "../store/context.ts";
import { historyOf } from "../store/history.ts";
import { observeRun } from "../store/observe.ts";
import { moveOf } from "../store/project-move.ts";
import type { RunFolder } from "../store/run-folder.ts";
import { ActiveRun } from "./active-run.ts";
import { staleNodes } from "./freshness-preview.ts";
import { enterLiveRun } from "./one-live-run.ts";
import type { RunSettings } from "./run-settings.ts";
import { givenInput, optionsOf } from "./run-settings.ts";
import { collectEnded, RunIsControlled, takeOver } from "./take-over.ts";

export interface ResumeRequest extends RunSettings {
  /** Nodes that run again with their descendants, by id or label. */
  readonly from?: readonly string[] | undefined;
  /** Nodes that are left out from now on, unless they have succeeded. */
  readonly skip?: readonly string[] | undefined;
  /** Added to the run's values. */
  readonly input?: Mapping | undefined;
  /** For a caller that makes the plan itself. Otherwise its file is read again. */
  readonly revised?: { readonly plan: Plan; readonly input: Mapping };
  /** Go on beside another live run of the plan, or although nodes may still run on another machine. */
  readonly force?: boolean | undefined;
  readonly onWarnings?: (warnings: readonly Diagnostic[]) => void;
}

interface Resumption {
  readonly plan: Plan;
  readonly options: RunOptions;
  readonly from: readonly string[];
  readonly skip: readonly string[];
  readonly moved: Move | undefined;
  readonly force: boolean | undefined;
  readonly staleIn: (state: RunState) => ReadonlySet<string>;
}

export async function readAgain(
  { start, plan, options, nodes }: RunState,
  request: ResumeRequest,
  { environment }: Context,
) {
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
    const { max_parallel, schedule, on_failure } = options;
    const defaults = { max_parallel, schedule, on_failure };
    return { plan: { ...plan, defaults }, input: parseMapping(options.input), workflow };
  }
  const read = await loadPlan(start.plan_file, {
    input,
    directory: start.cwd,
    missingWork: "error",
    runsWorkflow: workflow !== undefined,
    // A clean-up may have removed the file of a node that has succeeded.
    leftOut: (revised) => [
      ...skippedIds(revised, request.skip ?? []),
      ...[...nodes].flatMap(([id, node]) => (isDeselected(node) || node.progress.status === "succeeded" ? id : [])),
    ],
  });
  request.onWarnings?.(read.warnings);
  return { plan: read.plan, input, workflow };
}

/** Every resume runs a teardown that is owed, so naming one adds nothing. */
function isOwedTeardown(state: RunState, name: string): boolean {
  const node = state.nodes.get(name);
  const target = node && targetOf(state, node);
  if (target && !target.isSetUp)
    throw new TeaError(`"${target.job.id}" is not set up, so there is nothing to tear down`, {
      hint: `To run it and then its teardown, name "${target.job.id}".`,
    });
  return target !== undefined;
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
  const {
    plan: written,
    input,
    workflow,
  } = request.revised
    ? { ...request.revised, workflow: request.options?.workflow }
    : await readAgain(state, request, context);
  const branches = await branchesOf(written, state.start.cwd, context.environment, state.options.branches);
  const options = { ...optionsOf(request, written, input, state), workflow, branches };
  const plan = withKeptLists(state, written, options);
  const from = (request.from ?? []).flatMap((name) => {
    if (isOwedTeardown(state, name)) return [];
    const node = findNamed(plan.nodes, name);
    // Of a whole plan, what the run left out stays out.
    const jobs = jobsIn(plan.nodes, node).flatMap(({ id }) => (isDeselected(state.nodes.get(id)) ? [] : id));
    return jobs.length > 0 ? jobs : (jobsIn(plan.nodes, node)[0] ?? node).id;
  });
  checkResumable(state, plan, from);
  const skip = skippedIds(plan, request.skip ?? []);
  const running = liveAttempts(state).find(({ node }) => skip.includes(node.job.id))?.node.job.id;
  if (running !== undefined)
    throw new TeaError(`"${running}" is still running`, { hint: "To leave it out, stop it with tea cancel NODE." });
  const surroundings = { stateFolder: folder.stateFolder, environment: context.environment };
  const staleIn = (now: RunState) => staleNodes(now, surroundings, request.options?.fresh === true);
  return { state, resumption: { plan, options, from, skip, moved, force: request.force, staleIn } };
}

function planEvent(state: RunState, { plan, options, from, skip, staleIn }: Resumption) {
  const reruns = rerunsOf(state, plan, options, from, staleIn(state));
  const isKept = (id: string) =>
    state.nodes.get(id)?.progress.status === "succeeded" && !reruns.some(({ node }) => node === id);
  const deselected = [
    ...leftOutByOnly(plan, options.only ?? []).filter((id) => !state.nodes.has(id)),
    ...skip.filter((id) => !isKept(id)),
  ];
  const rerun = reruns.filter(({ node }) => !skip.includes(node));
  return { type: "plan", ...plan, options, deselected, rerun } as const;
}

/** Makes a run that was taken over ready to go on. Without a resumption, its plan stays as it is. */
async function reopen(run: OpenRun, resumption: Resumption | undefined, context: Context): Promise<void> {
  const { journal, resources } = run;
  const { folder, environment } = resources;
  const moved = resumption?.moved;
  if (resumption) {
    const { cwd, plan_file, parent } = journal.state.start;
    const here = (path: string) => (moved ? movedPath(path, moved) : path);
    const place = { cwd: here(cwd), plan_file: plan_file && here(plan_file), parent };
    await folder.writing(() => enterLiveRun(folder, place, context, resumption.force));
    const leftOut = [...journal.state.nodes.values()].filter(isDeselected).map(({ job }) => job.id);
    requireExecutors(resumption.plan, resumption.options.executor, leftOut, environment);
    await resources.adoptJobs();
  }
  await requireTmux(environment);
  await connect(resources.session);
  try {
    await folder.writing(async () => {
      journal.record({ type: "resume", controller: { ...(await thisProcess()), can_steer: true }, moved });
      resources.open();
      if (!resumption) return;
      await collectEnded(run);
      const { plan, options } = resumption;
      const history = historyOf(plan, options, { stateFolder: folder.stateFolder, updatesCache: true });
      journal.record({ ...planEvent(journal.state, resumption), history });
      new RunBudget(folder.path).set(options.budget);
    });
  } catch (error) {
    await resources.leave();
    throw error;
  }
}

async function activate(run: OpenRun, resumption: Resumption | undefined, context: Context, output?: string) {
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

/** The state in which `resumeRun` would leave the run, and what it would run again. */
export async function previewResume(folder: RunFolder, request: ResumeRequest, context: Context) {
  const { state, resumption } = await resumptionOf(folder, request, context);
  const event = planEvent(state, resumption);
  applyEvent(state, stamped(event));
  return { state, rerun: event.rerun };
}

/** For the controller in the background. `from` is the pid of the one that detaches. */
export async function acceptHandover(folder: RunFolder, from: number, context: Context, output: string | undefined) {
  return activate(await takeOver(folder, context, { from }), undefined, context, output);
}
