// tea run --from-dot PLAN

import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { loadPlan } from "../../plan/load-plan.ts";
import { type NodeWorkflow, withWorkflowCommands } from "../../plan/node-workflow.ts";
import { selectionOf } from "../../plan/selection.ts";
import { optionsOf } from "../../run/control/run-settings.ts";
import type { StartRequest } from "../../run/control/start-run.ts";
import type { RunOptions } from "../../run/model/events.ts";
import { timeEstimateOf } from "../../run/schedule/forecast.ts";
import type { Context } from "../../run/store/context.ts";
import { contextOf } from "../../run/store/context.ts";
import { STDIN } from "../../system/text-file.ts";
import { EXIT, TeaError } from "../../text/diagnostic.ts";
import { permissionLines } from "../../view/agent-lines.ts";
import { dryRunJson, dryRunLines, timeEstimateLines } from "../../view/listings/plan-view.ts";
import { paintFor, printLines } from "../../view/style.ts";
import type { ExitCondition } from "../../workflow/exit-conditions.ts";
import { readInputObject } from "../arguments/input-object.ts";
import type { ControlFlags, FailureFlags } from "../arguments/run-flags.ts";
import { onFailureOf, runSettingsOf } from "../arguments/run-flags.ts";
import { printWarnings } from "../arguments/warnings.ts";

export interface PlanFlags extends ControlFlags, FailureFlags {
  force?: boolean;
  dotWorkflow?: string;
  dotExec?: string[];
  failOnState?: ExitCondition[];
  dotMaxParallel: number;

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

async function nodeWorkflow(flags: PlanFlags, { environment }: Context): Promise<NodeWorkflow | undefined> {
  const { dotWorkflow, dotExec, failOnState } = flags;
  if (dotWorkflow === undefined) {
    const stray = dotExec ? "--dot-exec" : failOnState && "--fail-on-state";
    if (stray)
      throw new TeaError(`${stray} needs --dot-workflow`, { hint: "It applies to the workflow that each node runs." });
    return undefined;
  }
  const file = resolve(dotWorkflow);
  if (!existsSync(file)) throw new TeaError(`Cannot read ${dotWorkflow}: no such file`);
  const { checkedDigest } = await import("../../workflow/load/load-workflow.ts");
  const { digest, warnings } = await checkedDigest(dotWorkflow, environment);
  printWarnings(warnings, flags);
  const [program = "", ...words] = dotExec ?? [];
  const exec = dotExec ? [program.includes("/") ? resolve(program) : program, ...words] : null;
  return { file, digest, exec, fail_on_state: (failOnState ?? []).map(({ key, value }) => `${key}=${value}`) };
}

async function printDryRun(request: StartRequest, { stateFolder }: Context, json: boolean | undefined) {
  const { plan, input, deselected = [] } = request;
  const options = optionsOf(request, input);
  const history = existsSync(stateFolder)
    ? (await import("../../run/store/history.ts")).historyOf(plan, options, { stateFolder, updatesCache: false })
    : [];
  const estimate = timeEstimateOf({ plan, options, history: new Map(history) }, deselected);
  const shown = options.workflow ? withWorkflowCommands(plan, options.workflow, input) : plan;
  const skipped = new Set(deselected);
  printLines(
    process.stdout,
    json
      ? [JSON.stringify(dryRunJson(shown, skipped, estimate))]
      : [
          ...dryRunLines(shown, skipped, input, paintFor(process.stdout)),
          "",
          ...permissionLines(plan, options.budget),
          ...timeEstimateLines(estimate, options),
        ],
  );
}

export async function runPlanFile(planFile: string, flags: PlanFlags): Promise<number> {
  if (flags.json && !flags.dotDryRun) {
    throw new TeaError("--json goes with --dot-dry-run", { hint: "For a real run, use --stream or --output FILE." });
  }
  const input = await readInputObject("--dot-input", flags.dotInput);
  const context = contextOf();
  const workflow = await nodeWorkflow(flags, context);
  const missingWork = flags.dotDryRun ? "warn" : "error";
  const { plan, warnings } = await loadPlan(planFile, { input, missingWork, runsWorkflow: workflow !== undefined });
  printWarnings(warnings, flags);
  const start = { wave: flags.dotStartWave, step: flags.dotStartStep, from: flags.dotStartFrom };
  const { only, deselected } = selectionOf(plan, flags.dotOnly ?? [], start);
  const request: StartRequest = {
    ...runSettingsOf(flags),
    plan,
    input,
    planFile: planFile === STDIN ? undefined : planFile,
    deselected,
    options: {
      on_failure: onFailureOf(flags),
      schedule: flags.dotSchedule,
      executor: flags.dotExecutor,
      only,
      max_parallel: flags.dotMaxParallel,
      timeout: flags.dotTimeout,
      poll_interval: flags.dotPollInterval,
      keep_windows: flags.dotKeepWindows,
      output: flags.output && !flags.output.startsWith("/dev/") ? resolve(flags.output) : undefined,
      workflow,
    },
    force: flags.force,
    session: flags.dotSession,
    socketName: flags.dotSocket,
    tempRoot: flags.dotTmpdir,
  };
  if (flags.dotDryRun) {
    await printDryRun(request, context, flags.json);
    return EXIT.success;
  }
  const { showRun } = await import("../show-run.ts");
  const { startRun } = await import("../../run/control/start-run.ts");
  return showRun(() => startRun(request, context), flags);
}
