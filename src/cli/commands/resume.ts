// tea resume, and the hidden `tea take-over` that `--detach` starts

import type { Command } from "commander";
import type { ResumeRequest } from "../../run/control/resume-run.ts";
import { acceptHandover, previewResume, resumeRun } from "../../run/control/resume-run.ts";
import type { RunOptions } from "../../run/model/events.ts";
import { contextOf } from "../../run/store/context.ts";
import { RunStore } from "../../run/store/run-store.ts";
import { EXIT } from "../../text/diagnostic.ts";
import { resumeLines } from "../../view/progress/resume-view.ts";
import { printLines } from "../../view/style.ts";
import type { InputFlags } from "../arguments/input-object.ts";
import { inputOf } from "../arguments/input-object.ts";
import type { ControlFlags, FailureFlags } from "../arguments/run-flags.ts";
import { onFailureOf, runSettingsOf } from "../arguments/run-flags.ts";
import type { RunFlag } from "../arguments/stored-run.ts";
import { namedFolder } from "../arguments/stored-run.ts";
import { printWarnings } from "../arguments/warnings.ts";
import { showRun } from "../show-run.ts";
import { unpause } from "./unpause.ts";

interface ResumeFlags extends InputFlags, RunFlag, ControlFlags, FailureFlags {
  schedule?: RunOptions["schedule"];
  from?: string[];
  skip?: string[];
  dryRun?: boolean;
  force?: boolean;
  fresh?: boolean;
  maxParallel?: number;
  timeout?: number;
}

export async function resume(flags: ResumeFlags, command?: Command): Promise<number> {
  const context = contextOf();
  const folder = await namedFolder(flags);
  if (await unpause(folder, command)) return EXIT.success;
  const request: ResumeRequest = {
    ...runSettingsOf(flags),
    options: {
      max_parallel: flags.maxParallel,
      timeout: flags.timeout,
      schedule: flags.schedule,
      fresh: flags.fresh,
      on_failure: onFailureOf(flags),
    },
    input: await inputOf(flags),
    from: flags.from,
    skip: flags.skip,
    force: flags.force,
    onWarnings: (warnings) => printWarnings(warnings, flags),
  };
  if (!flags.dryRun) return showRun(() => resumeRun(folder, request, context), flags);
  const state = await previewResume(folder, request, context);
  printLines(process.stdout, [`Dry run: resuming ${folder.runId}`, ...resumeLines(state, Infinity)]);
  return EXIT.success;
}

export function takeOverDetached(runId: string, from: string, flags: ControlFlags): Promise<number> {
  const context = contextOf();
  return showRun(
    () => acceptHandover(new RunStore(context.stateFolder).folderOf(runId), Number(from), context, flags.output),
    flags,
  );
}
