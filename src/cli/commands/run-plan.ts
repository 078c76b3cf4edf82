// tea run --from-dot PLAN

import { existsSync } from "node:fs";
import { tmpdir } from "node:os";
import { resolve } from "node:path";
import { findNode } from "../../plan/find-node.ts";
import { type NodeWorkflow, withWorkflowCommands } from "../../plan/node-workflow.ts";
import { leftOutByOnly } from "../../plan/only.ts";
import { jobsOf, type Plan } from "../../plan/plan.ts";
import { skippedByStart } from "../../plan/start-point.ts";
import type { RunOptions } from "../../run/model/events.ts";
import { timeEstimateOf } from "../../run/schedule/forecast.ts";
import { runsFolder } from "../../run/store/run-folder.ts";
import { STDIN } from "../../system/text-file.ts";
import { EXIT, TeaError } from "../../text/diagnostic.ts";
import { formatJson, type Mapping } from "../../text/exact-json.ts";
import { dryRunJson, dryRunLines, timeEstimateLines } from "../../view/listings/plan-view.ts";
import { paintFor, printLines } from "../../view/style.ts";
import type { ExitCondition } from "../../workflow/exit-conditions.ts";
import { askOptions } from "../arguments/ask-mode.ts";
import { readInputObject } from "../arguments/input-object.ts";
import { loadPlan } from "../arguments/plan-file.ts";
import type { ControlFlags } from "../show-run.ts";

export interface PlanFlags extends ControlFlags {
  force?: boolean;
  dotWorkflow?: string;
  dotExec?: string[];
  failOnState?: ExitCondition[];
  dotMaxParallel: number;
  dotStopOnFailure?: boolean;
  dotKeepGoing?: boolean;
  dotSchedule: RunOptions["schedule"];
  dotExecutor: RunOptions["executor"];
  dotOnly?: string[];
  dotTimeout: number;
  dotInput?: string;
  dotDryRun?: boolean;
  json?: boolean;
  dotStartWave?: number;
  dotStartStep?: number;
  dotStartFrom?: string;
  dotSession: string;
  dotSocket?: string;
  dotKeepWindows: RunOptions["keep_windows"];
  dotPollInterval: number;
  dotTmpdir?: string;
}

async function nodeWorkflow({
  dotWorkflow,
  dotExec,
  failOnState,
  quiet,
}: PlanFlags): Promise<NodeWorkflow | undefined> {
  if (dotWorkflow === undefined) {
    const stray = dotExec ? "--dot-exec" : failOnState && "--fail-on-state";
    if (stray)
      throw new TeaError(`${stray} needs --dot-workflow`, { hint: "It applies to the workflow that each node runs." });
    return undefined;
  }
  const file = resolve(dotWorkflow);
  if (!existsSync(file)) throw new TeaError(`Cannot read ${dotWorkflow}: no such file`);
  const digest = await (await import("../arguments/workflow-file.ts")).checkedDigest(dotWorkflow, quiet);
  const [program = "", ...words] = dotExec ?? [];
  const exec = dotExec ? [program.includes("/") ? resolve(program) : program, ...words] : null;
  return { file, digest, exec, fail_on_state: (failOnState ?? []).map(({ key, value }) => `${key}=${value}`) };
}

/** The ids of `--dot-only`, and of all that it and the start options leave out. */
function selection(plan: Plan, flags: PlanFlags): { only: string[]; deselected: string[] } {
  const before = skippedByStart(plan, { wave: flags.dotStartWave, step: flags.dotStartStep, from: flags.dotStartFrom });
  const only = (flags.dotOnly ?? []).map((name) => findNode(plan.nodes, name).id);
  const contradicted = only.find((id) => before.includes(id));
  if (contradicted !== undefined)
    throw new TeaError(`--dot-only asks for "${contradicted}", which the start options leave out`, {
      hint: "Drop one of them.",
    });
  const deselected = [...new Set([...before, ...leftOutByOnly(plan, only)])];
  if (only.length > 0 && deselected.length === jobsOf(plan).length)
    throw new TeaError("--dot-only selects nothing that runs");
  return { only, deselected };
}

async function printDryRun(
  plan: Plan,
  options: RunOptions,
  deselected: string[],
  input: Mapping,
  json: boolean | undefined,
) {
  const hasHistory = existsSync(runsFolder());
  const history = hasHistory
    ? (await import("../../run/store/history.ts")).historyOf(plan, options, { updatesCache: false })
    : [];
  const estimate = timeEstimateOf({ plan, options, history: new Map(history) }, deselected);
  const shown = options.workflow ? withWorkflowCommands(plan, options.workflow, input) : plan;
  const skipped = new Set(deselected);
  printLines(
    process.stdout,
    json
      ? [JSON.stringify(dryRunJson(shown, skipped, estimate))]
      : [...dryRunLines(shown, skipped, input, paintFor(process.stdout)), "", ...timeEstimateLines(estimate, options)],
  );
}

export async function runPlanFile(planFile: string, flags: PlanFlags): Promise<number> {
  if (flags.json && !flags.dotDryRun) {
    throw new TeaError("--json goes with --dot-dry-run", { hint: "For a real run, use --stream or --output FILE." });
  }
  const input = await readInputObject("--dot-input", flags.dotInput);
  const workflow = await nodeWorkflow(flags);
  const plan = await loadPlan(
    planFile,
    { input, missingWork: flags.dotDryRun ? "warn" : "error", runsWorkflow: workflow !== undefined },
    flags.quiet,
  );
  const { only, deselected } = selection(plan, flags);
  const options: RunOptions = {
    on_failure: flags.dotKeepGoing ? "keep_going" : flags.dotStopOnFailure === false ? "continue" : "stop",
    schedule: flags.dotSchedule,
    ...askOptions(flags),
    executor: flags.dotExecutor,
    only,
    max_parallel: flags.dotMaxParallel,
    timeout: flags.dotTimeout,
    poll_interval: flags.dotPollInterval,
    keep_windows: flags.dotKeepWindows,
    input: formatJson(input),
    output: flags.output && !flags.output.startsWith("/dev/") ? resolve(flags.output) : undefined,
    workflow,
  };
  if (flags.dotDryRun) {
    await printDryRun(plan, options, deselected, input, flags.json);
    return EXIT.success;
  }
  const [{ control }, { openNewRun }] = await Promise.all([
    import("../show-run.ts"),
    import("../../run/control/start-run.ts"),
  ]);
  const place = { session: flags.dotSession, socketName: flags.dotSocket, tempRoot: flags.dotTmpdir ?? tmpdir() };
  const request = {
    plan,
    planFile: planFile === STDIN ? undefined : planFile,
    options,
    deselected,
    force: flags.force,
    ...place,
  };
  return control(() => openNewRun(request), flags);
}
