// tea resume

import { findNode } from "../../plan/find-node.ts";
import { branchesOf } from "../../run/attempt/node-task.ts";
import { type Resumption, RunIsControlled, reopen, resumedPlan, takeOver } from "../../run/control/take-over.ts";
import { stamped } from "../../run/model/events.ts";
import { applyEvent } from "../../run/model/reducer.ts";
import type { RunState } from "../../run/model/state.ts";
import { checkResumable } from "../../run/schedule/reruns.ts";
import { findRunFolder } from "../../run/store/find-run.ts";
import { observeRun } from "../../run/store/observe.ts";
import { RunFolder } from "../../run/store/run-folder.ts";
import { EXIT, TeaError } from "../../text/diagnostic.ts";
import { formatJson, parseMapping } from "../../text/exact-json.ts";
import { resumeLines } from "../../view/progress/resume-view.ts";
import { printLines } from "../../view/style.ts";
import { askOptions } from "../arguments/ask-mode.ts";
import { readInputObject } from "../arguments/input-object.ts";
import { loadPlan } from "../arguments/plan-file.ts";
import type { RunFlag } from "../arguments/stored-run.ts";
import { type ControlFlags, control } from "../show-run.ts";

interface ResumeFlags extends RunFlag, ControlFlags {
  from?: string[];
  dryRun?: boolean;
  force?: boolean;
  dotMaxParallel?: number;
  dotTimeout?: number;
  dotInput?: string;
}

/** The plan and its workflow as they are on disk now, with the options that may change. */
async function resumptionOf(state: RunState, flags: ResumeFlags): Promise<Resumption> {
  const { start, plan: stored, options: old } = state;
  if (stored.nodes.length === 0)
    throw new TeaError(`Run ${start.run_id} was stopped before it began`, { hint: "Start it again." });
  if (flags.dotInput && start.plan_file === null)
    throw new TeaError("--dot-input cannot change for a plan that came from stdin");
  const input = { ...parseMapping(old.input), ...(await readInputObject("--dot-input", flags.dotInput)) };
  const workflow = old.workflow && {
    ...old.workflow,
    digest: await (await import("../arguments/workflow-file.ts")).checkedDigest(old.workflow.file, flags.quiet),
  };
  const reading = { input, missingWork: "error", runsWorkflow: workflow !== undefined } as const;
  const plan = start.plan_file === null ? stored : await loadPlan(start.plan_file, reading, flags.quiet);
  const options = {
    ...old,
    ...askOptions(flags, state),
    input: formatJson(input),
    workflow,
    branches: await branchesOf(plan, start.cwd, old.branches),
    max_parallel: flags.dotMaxParallel ?? old.max_parallel,
    timeout: flags.dotTimeout ?? old.timeout,
  };
  return { plan, options, from: (flags.from ?? []).map((name) => findNode(plan.nodes, name).id) };
}

export async function resume(flags: ResumeFlags): Promise<number> {
  const { folder, state, controller } = await observeRun(findRunFolder(flags.run));
  if (controller) throw new RunIsControlled(folder, controller);
  const resumption = await resumptionOf(state, flags);
  const { plan, options, from } = resumption;
  checkResumable(state, plan, from);
  const open = async () => reopen(await takeOver(folder, { force: flags.force }), resumption);
  if (!flags.dryRun) return control(open, { ...flags, output: flags.output ?? options.output });
  const event = resumedPlan(state, resumption);
  applyEvent(state, stamped(event));
  printLines(process.stdout, [
    `Dry run: resuming ${folder.runId}`,
    ...resumeLines(state, event.rerun, Number.POSITIVE_INFINITY),
  ]);
  return EXIT.success;
}

/** The background controller that `--detach` starts. */
export function takeOverDetached(runId: string, from: string, flags: ControlFlags): Promise<number> {
  return control(async () => reopen(await takeOver(new RunFolder(runId), { from: Number(from) })), flags);
}
