// tea run --from-dot PLAN

import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { loadPlan } from "../../plan/load-plan.ts";
import { type NodeWorkflow, withWorkflowCommands } from "../../plan/node-workflow.ts";
import type { Plan } from "../../plan/plan.ts";
import { jobsOf } from "../../plan/plan.ts";
import { selectionOf } from "../../plan/selection.ts";
import { optionsOf } from "../../run/control/run-settings.ts";
import type { StartRequest } from "../../run/control/start-run.ts";
import type { RunOptions } from "../../run/model/events.ts";
import type { Context } from "../../run/store/context.ts";
import { contextOf } from "../../run/store/context.ts";
import { STDIN } from "../../system/files/text-file.ts";
import { EXIT, TeaError } from "../../text/diagnostic.ts";
import { parseMapping } from "../../text/formats/exact-json.ts";
import { printable } from "../../text/printable.ts";
import { permissionLines } from "../../view/agent-lines.ts";
import type { Prospect } from "../../view/forecast.ts";
import { imaginedRun, timeEstimateOf } from "../../view/forecast.ts";
import { idleSourcesLines } from "../../view/freshness-lines.ts";
import { dryRunJson, dryRunLines, timeEstimateLines } from "../../view/listings/plan-view.ts";
import { paintFor, printLines } from "../../view/style.ts";
import type { ExitCondition } from "../../workflow/exit-conditions.ts";
import type { InputFlags } from "../arguments/input-object.ts";
import { inputOf } from "../arguments/input-object.ts";
import type { ControlFlags, FailureFlags } from "../arguments/run-flags.ts";
import { onFailureOf, runSettingsOf } from "../arguments/run-flags.ts";
import type { RunOperands } from "../arguments/run-operands.ts";
import { printWarnings } from "../arguments/warnings.ts";

export interface PlanFlags extends InputFlags, ControlFlags, FailureFlags {
  force?: boolean;
  fresh?: boolean;
  into?: string;
  base?: string;
  workflow?: string;
  exec?: string[];
  failOnState?: ExitCondition[];
  maxParallel?: number;
  schedule?: RunOptions["schedule"];
  executor: RunOptions["executor"];
  only?: string[];
  skip?: string[];
  timeout: number;
  dryRun?: boolean;
  watch?: boolean;
  json?: boolean;
  startWave?: number;
  startStep?: number;
  startFrom?: string;
  session: string;
  socket?: string;
  keepWindows: RunOptions["keep_windows"];
  pollInterval: number;
  tmpdir?: string;
}

async function nodeWorkflow(flags: PlanFlags, { environment }: Context): Promise<NodeWorkflow | undefined> {
  const { workflow, exec: given, failOnState } = flags;
  if (workflow === undefined) {
    const stray = given ? "--exec" : failOnState && "--fail-on-state";
    if (stray)
      throw new TeaError(`${stray} needs --workflow`, { hint: "It applies to the workflow that each node runs." });
    return undefined;
  }
  const { isRemote } = await import("../../workflow/paths.ts");
  const file = isRemote(workflow) ? workflow : resolve(workflow);
  if (!isRemote(file) && !existsSync(file)) throw new TeaError(`Cannot read ${workflow}: no such file`);
  const [program = "", ...words] = given ?? [];
  const exec = given ? [program.includes("/") ? resolve(program) : program, ...words] : null;
  const { checkedDigest } = await import("../../workflow/load/load-workflow.ts");
  const { digest, warnings } = await checkedDigest({ file: workflow, exec }, environment);
  printWarnings(warnings, flags);
  return { file, digest, exec, fail_on_state: (failOnState ?? []).map(({ key, value }) => `${key}=${value}`) };
}

async function outlooksOf(prospect: Prospect, { deselected = [], planFile }: StartRequest, context: Context) {
  const jobs = jobsOf(prospect.plan);
  if (jobs.every(({ work }) => work.sources === undefined)) return undefined;
  const outlook = await import("../../view/outlook.ts");
  const place = { cwd: context.directory, plan_file: planFile ?? null };
  const outlooks = await outlook.outlooksOf(imaginedRun(prospect, deselected, place), context);
  printLines(
    process.stderr,
    jobs.flatMap((job) => idleSourcesLines(job, outlooks.get(job.id))),
  );
  return outlooks;
}

async function printDryRun(request: StartRequest, context: Context, json: boolean | undefined) {
  const { stateFolder } = context;
  const { plan, deselected = [] } = request;
  const options = optionsOf(request, plan, request.input);
  const input = parseMapping(options.input);
  const history = existsSync(stateFolder)
    ? (await import("../../run/store/history.ts")).historyOf(plan, options, { stateFolder, updatesCache: false })
    : [];
  const prospect = { plan, options, history: new Map(history) };
  const outlooks = await outlooksOf(prospect, request, context);
  const upToDate = [...(outlooks ?? [])].flatMap(([id, { up_to_date }]) => (up_to_date ? id : []));
  const estimate = timeEstimateOf(prospect, [...deselected, ...upToDate]);
  const shown = options.workflow ? withWorkflowCommands(plan, options.workflow, input) : plan;
  const skipped = new Set(deselected);
  printLines(
    process.stdout,
    json
      ? [JSON.stringify(dryRunJson(shown, skipped, estimate, outlooks))]
      : [
          ...dryRunLines(shown, skipped, input, paintFor(process.stdout), outlooks),
          "",
          ...permissionLines(plan),
          ...timeEstimateLines(estimate, options),
        ],
  );
}

export async function runPlanFile(operands: RunOperands, flags: PlanFlags): Promise<number> {
  const { file, directory } = operands;
  if (flags.watch && file === STDIN)
    throw new TeaError("--watch needs a plan in a file", { hint: "It reads the plan again for each run." });
  if (flags.json && !flags.dryRun) {
    throw new TeaError("--json goes with --dry-run", { hint: "For a real run, use --stream or --output FILE." });
  }
  const input = (await inputOf(flags)) ?? {};
  const here = contextOf();
  // A relative TEA_STATE_DIR, like every path on the command line, starts where the user is.
  const context = contextOf({ directory, stateFolder: here.isStateGiven ? here.stateFolder : undefined });
  if (directory && !flags.quiet) printLines(process.stderr, [printable(`Using ${file}, and working in ${directory}`)]);
  const prepare = () => requestOf(operands, flags, input, context);
  if (flags.watch) return (await import("../run-on-change.ts")).runOnChange(file, prepare, context, flags);
  const request = await prepare();
  if (flags.dryRun) {
    await printDryRun(request, context, flags.json);
    return EXIT.success;
  }
  const { showRun } = await import("../show-run.ts");
  const { startRun } = await import("../../run/control/start-run.ts");
  return showRun(() => startRun(request, context), flags);
}

async function requestOf(
  { file, directory, targets }: RunOperands,
  flags: PlanFlags,
  input: StartRequest["input"],
  context: Context,
): Promise<StartRequest> {
  const workflow = await nodeWorkflow(flags, context);
  const missingWork = flags.dryRun ? "warn" : "error";
  const start = { wave: flags.startWave, step: flags.startStep, from: flags.startFrom };
  const select = (plan: Plan) => selectionOf(plan, [...targets, ...(flags.only ?? [])], start, flags.skip);
  const { plan, warnings } = await loadPlan(file, {
    input,
    directory,
    into: flags.into,
    missingWork,
    runsWorkflow: workflow !== undefined,
    leftOut: (read) => select(read).deselected,
  });
  printWarnings(warnings, flags);
  const { only, deselected } = select(plan);
  return {
    ...runSettingsOf(flags),
    plan,
    input,
    planFile: file === STDIN ? undefined : resolve(file),
    deselected,
    into: flags.into,
    base: flags.base,
    options: {
      on_failure: onFailureOf(flags),
      schedule: flags.schedule,
      fresh: flags.fresh,
      executor: flags.executor,
      only,
      max_parallel: flags.maxParallel,
      timeout: flags.timeout,
      poll_interval: flags.pollInterval,
      keep_windows: flags.keepWindows,
      output: flags.output && !flags.output.startsWith("/dev/") ? resolve(flags.output) : undefined,
      workflow,
    },
    onWarnings: (found) => printWarnings(found, flags),
    force: flags.force,
    session: flags.session,
    socketName: flags.socket,
    tempRoot: directory && flags.tmpdir ? resolve(flags.tmpdir) : flags.tmpdir,
  };
}
