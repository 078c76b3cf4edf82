// tea resume, and the hidden `tea take-over` that `--detach` starts

import type { ResumeRequest } from "../../run/control/resume-run.ts";
import { acceptHandover, previewResume, resumeRun } from "../../run/control/resume-run.ts";
import { contextOf } from "../../run/store/context.ts";
import { findRunFolder } from "../../run/store/find-run.ts";
import { RunFolder } from "../../run/store/run-folder.ts";
import { EXIT } from "../../text/diagnostic.ts";
import { resumeLines } from "../../view/progress/resume-view.ts";
import { printLines } from "../../view/style.ts";
import { readInputObject } from "../arguments/input-object.ts";
import type { ControlFlags } from "../arguments/run-flags.ts";
import { runSettingsOf } from "../arguments/run-flags.ts";
import type { RunFlag } from "../arguments/stored-run.ts";
import { printWarnings } from "../arguments/warnings.ts";
import { showRun } from "../show-run.ts";

interface ResumeFlags extends RunFlag, ControlFlags {
  from?: string[];
  dryRun?: boolean;
  force?: boolean;
  dotMaxParallel?: number;
  dotTimeout?: number;
  dotInput?: string;
}

export async function resume(flags: ResumeFlags): Promise<number> {
  const context = contextOf();
  const folder = findRunFolder(context, flags.run);
  const request: ResumeRequest = {
    ...runSettingsOf(flags),
    options: { max_parallel: flags.dotMaxParallel, timeout: flags.dotTimeout },
    input: flags.dotInput ? await readInputObject("--dot-input", flags.dotInput) : undefined,
    from: flags.from,
    force: flags.force,
    onWarnings: (warnings) => printWarnings(warnings, flags),
  };
  if (!flags.dryRun) return showRun(() => resumeRun(folder, request, context), flags);
  const { state, rerun } = await previewResume(folder, request, context);
  printLines(process.stdout, [`Dry run: resuming ${folder.runId}`, ...resumeLines(state, rerun, Infinity)]);
  return EXIT.success;
}

export function takeOverDetached(runId: string, from: string, flags: ControlFlags): Promise<number> {
  const context = contextOf();
  return showRun(
    () => acceptHandover(new RunFolder(context.stateFolder, runId), Number(from), context, flags.output),
    flags,
  );
}
