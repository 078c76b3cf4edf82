// tea run
import { tmpdir } from "node:os";
import { skippedByStart } from "../plan/start-point.ts";
import type { RunOptions } from "../run/events.ts";
import { STDIN } from "../system/text-file.ts";
import { EXIT, TeaError } from "../text/diagnostic.ts";
import { dryRunJson, dryRunLines } from "../view/plan-view.ts";
import { paintFor, printLines } from "../view/style.ts";
import type { OutputFlags } from "./control.ts";
import { readInputObject } from "./input-object.ts";
import { loadPlan } from "./plan-file.ts";

interface RunFlags extends OutputFlags {
  fromDot?: string;
  dotMaxParallel: number;
  dotStopOnFailure?: boolean;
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

function planFileOf(file: string | undefined, { fromDot }: RunFlags): string {
  if (file !== undefined && fromDot !== undefined)
    throw new TeaError(`Give one plan, not both ${file} and --from-dot ${fromDot}`);
  const planFile = file ?? fromDot;
  if (planFile === undefined)
    throw new TeaError("Nothing to run", { hint: "Give a plan: tea run --from-dot plan.dot" });
  return planFile;
}

export async function run(file: string | undefined, flags: RunFlags): Promise<number> {
  const planFile = planFileOf(file, flags);
  if (flags.json && !flags.dotDryRun) {
    throw new TeaError("--json goes with --dot-dry-run", { hint: "For a real run, use --stream or --output FILE." });
  }
  const input = await readInputObject("--dot-input", flags.dotInput);
  const plan = await loadPlan(planFile, { input, missingWork: flags.dotDryRun ? "warn" : "error" }, flags.quiet);
  const deselected = skippedByStart(plan, {
    wave: flags.dotStartWave,
    step: flags.dotStartStep,
    from: flags.dotStartFrom,
  });
  if (flags.dotDryRun) {
    const skipped = new Set(deselected);
    printLines(
      process.stdout,
      flags.json
        ? [JSON.stringify(dryRunJson(plan, skipped))]
        : dryRunLines(plan, skipped, input, paintFor(process.stdout)),
    );
    return EXIT.success;
  }
  const { controlNewRun } = await import("./control.ts");
  const options: RunOptions = {
    on_failure: flags.dotStopOnFailure === false ? "continue" : "stop",
    max_parallel: flags.dotMaxParallel,
    timeout: flags.dotTimeout,
    poll_interval: flags.dotPollInterval,
    keep_windows: flags.dotKeepWindows,
    input,
  };
  const place = { session: flags.dotSession, socketName: flags.dotSocket, tempRoot: flags.dotTmpdir ?? tmpdir() };
  return controlNewRun(
    { plan, planFile: planFile === STDIN ? undefined : planFile, options, deselected, ...place },
    flags,
  );
}
