// tea run --from-dot PLAN

import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { findJobs, findNamed } from "../../plan/find-node.ts";
import { withInstances } from "../../plan/foreach/instances.ts";
import { loadPlan, withBacklogsNow } from "../../plan/load-plan.ts";
import type { NodeWorkflow } from "../../plan/node-workflow.ts";
import { type Job, jobsOf, type Plan, shellTextsOf } from "../../plan/plan.ts";
import { selectionOf } from "../../plan/selection.ts";
import type { StartRequest } from "../../run/control/start-run.ts";
import type { RunOptions } from "../../run/model/events.ts";
import { isNamed } from "../../run/model/lists.ts";
import { type Context, contextOf } from "../../run/store/context.ts";
import { STDIN } from "../../system/files/text-file.ts";
import { refuseToReplaceInput } from "../../system/files/write-output.ts";
import { type Diagnostic, EXIT, TeaError } from "../../text/diagnostic.ts";
import { printable } from "../../text/printable.ts";
import { printLines } from "../../view/style.ts";
import type { ExitCondition } from "../../workflow/final-state.ts";
import { type InputFlags, inputOfFlags } from "../arguments/input-object.ts";
import type { RunOperands } from "../arguments/operands.ts";
import type { ControlFlags, FailureFlags } from "../arguments/run-flags.ts";
import { onFailureOf, printWarnings, runSettingsOf } from "../arguments/run-flags.ts";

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
  all?: boolean;
  only?: string[];
  redo?: string[];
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

export async function runPlanFile(operands: RunOperands, flags: PlanFlags): Promise<number> {
  const { file, directory } = operands;
  if (flags.watch && file === STDIN)
    throw new TeaError("--watch needs a plan in a file", { hint: "It reads the plan again for each run." });
  if (flags.json && !flags.dryRun) {
    throw new TeaError("--json goes with --dry-run", { hint: "For a real run, use --stream or --output FILE." });
  }
  const input = (await inputOfFlags(flags, { isState: flags.workflow !== undefined })) ?? {};
  const here = contextOf();
  // A relative TEA_STATE_DIR, like every path on the command line, starts where the user is.
  const context = contextOf({ directory, stateFolder: here.isStateGiven ? here.stateFolder : undefined });
  if (directory && !flags.quiet) printLines(process.stderr, [printable(`Using ${file}, and working in ${directory}`)]);
  const prepare = () => requestOf(operands, flags, input, context);
  if (flags.watch) return (await import("../run-on-change.ts")).runOnChange(file, prepare, context, flags);
  const request = await prepare();
  if (flags.dryRun) {
    await (await import("./dry-run.ts")).printDryRun(request, context, flags.json);
    return EXIT.success;
  }
  const { showRun } = await import("../show-run.ts");
  const { startRun } = await import("../../run/control/start-run.ts");
  return showRun(() => startRun(request, context), flags);
}

function redoneId(plan: Plan, name: string): string {
  // A node before it has written that backlog on the run's branch.
  if (jobsOf(plan).some(({ id, work }) => work.backlog !== undefined && name.startsWith(`${id}[`))) return name;
  const jobs = findJobs(plan.nodes, name);
  if (!jobs.some(({ work }) => work.once))
    throw new TeaError(`"${name}" has no once, so it runs anyway`, { hint: "For a node with sources, use --fresh." });
  return findNamed(plan.nodes, name).id;
}

const READS_ARGUMENTS = /\$\{?[@*#1-9]|\b(?:getopts|argv|ARGV)\b|\bfor\s+\w+\s*(?:;|\bdo\b)/;

/** A node that drops its arguments would pass for having done what they ask. */
function argumentWarnings(plan: Plan, only: string[], args: readonly string[] | undefined): Diagnostic[] {
  if (!args) return [];
  if (only.length === 0)
    throw new TeaError("The words after -- are for the nodes that are named, and none is", {
      hint: "Name one before them, as in: tea run test -- --verbose",
    });
  const reads = (job: Job) =>
    isNamed({ only }, job) && shellTextsOf(job.work).some((text) => READS_ARGUMENTS.test(text));
  const hint = 'Write "$@" in the command where they belong. In DOT that is \\"$@\\".';
  return jobsOf(plan).some(reads) ? [] : [{ message: "No node that is named reads the words after --", hint }];
}

async function requestOf(
  { file, directory, targets, args }: RunOperands,
  flags: PlanFlags,
  input: StartRequest["input"],
  context: Context,
): Promise<StartRequest> {
  const workflow = await nodeWorkflow(flags, context);
  const missingWork = flags.dryRun ? "warn" : "error";
  const start = { wave: flags.startWave, step: flags.startStep, from: flags.startFrom };
  const names = [...targets, ...(flags.only ?? [])];
  // A story can be named before the run has listed it.
  const select = (written: Plan) => {
    const listed = withBacklogsNow(written, { input, directory });
    const { only, deselected, warnings } = selectionOf(listed, { names, all: flags.all, start, skip: flags.skip });
    const out = new Set(deselected);
    const backlogs = jobsOf(written).filter(({ work }) => work.backlog !== undefined);
    const whole = backlogs.filter(({ id }) => withInstances(listed, [id]).every((each) => out.has(each)));
    return { only, warnings, deselected: [...new Set([...deselected, ...whole.map(({ id }) => id)])] };
  };
  const { plan, warnings } = await loadPlan(file, {
    input,
    directory,
    into: flags.into,
    missingWork,
    runsWorkflow: workflow !== undefined,
    setNames: Object.keys(flags.set ?? {}),
    leftOut: (read) => select(read).deselected,
  });
  printWarnings(warnings, flags);
  refuseToReplaceInput(flags.output, flags.workflow);
  const { only, deselected, warnings: ofSelection } = select(plan);
  printWarnings([...ofSelection, ...argumentWarnings(plan, only, args)], flags);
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
      args,
      redo: flags.redo?.map((name) => redoneId(withBacklogsNow(plan, { input, directory }), name)),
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
