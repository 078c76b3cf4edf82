// tea resume, and the hidden `tea take-over` that `--detach` starts

import type { Command } from "commander";
import { acceptHandover, previewResume, type ResumeRequest, resumeRun } from "../../run/control/resume-run.ts";
import { sendRequest } from "../../run/control/send-request.ts";
import { commandFor } from "../../run/model/commands.ts";
import type { RunOptions } from "../../run/model/events.ts";
import type { NodeState, RunState } from "../../run/model/state.ts";
import { failsTheRun, hasEnded, isDeselected, planFilesOf } from "../../run/model/state.ts";
import { contextOf } from "../../run/store/context.ts";
import { loadRun } from "../../run/store/find-run.ts";
import { type ListedRun, listRuns } from "../../run/store/list-runs.ts";
import { observeRun } from "../../run/store/observe.ts";
import type { RunFolder } from "../../run/store/run-folder.ts";
import { RunStore } from "../../run/store/run-store.ts";
import { refuseToReplaceInput } from "../../system/files/write-output.ts";
import { EXIT, TeaError } from "../../text/diagnostic.ts";
import { resumeLines } from "../../view/progress/resume-view.ts";
import { printLines } from "../../view/style.ts";
import { type InputFlags, inputOfFlags } from "../arguments/input-object.ts";
import type { ControlFlags, FailureFlags } from "../arguments/run-flags.ts";
import { onFailureOf, printWarnings, runSettingsOf } from "../arguments/run-flags.ts";
import { namedFolder, type RunFlag } from "../arguments/stored-run.ts";
import { showRun } from "../show-run.ts";

// `tea resume` on a run that is only paused: its controller goes on.

/** False when the run is not paused, or has lost its controller, and so needs a whole resume. */
async function unpause(folder: RunFolder, command: Command | undefined): Promise<boolean> {
  if (!(await folder.lock.owner()) || !loadRun(folder).state.isPaused) return false;
  const isGiven = (name: string) => !["run", "quiet"].includes(name) && command?.getOptionValueSource(name) === "cli";
  const stray = command?.options.find((option) => isGiven(option.attributeName()));
  if (stray)
    throw new TeaError(`${stray.long} does not apply to a run that is only paused`, {
      hint: "Resume it without options. To change it, cancel it first.",
    });
  const reply = await sendRequest(folder, { type: "unpause" }, contextOf());
  if (!reply.isAccepted && !(await folder.lock.owner())) return false;
  if (!reply.isAccepted) throw new TeaError(reply.reason, reply);
  if (!command?.opts().quiet) printLines(process.stderr, [`Run ${folder.runId} goes on`]);
  return true;
}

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
  const { state: stored } = loadRun(folder);
  const request: ResumeRequest = {
    ...runSettingsOf(flags),
    options: {
      max_parallel: flags.maxParallel,
      timeout: flags.timeout,
      schedule: flags.schedule,
      fresh: flags.fresh,
      on_failure: onFailureOf(flags),
    },
    input: await inputOfFlags(flags, { isState: stored.options.workflow !== undefined }),
    setNames: Object.keys(flags.set ?? {}),
    from: flags.from,
    skip: flags.skip,
    force: flags.force,
    onWarnings: (warnings) => printWarnings(warnings, flags),
  };
  refuseToReplaceInput(flags.output, ...planFilesOf(stored));
  const passedOver = flags.run === undefined && stored.end?.status === "succeeded" && (await unfinishedBefore(folder));
  if (passedOver) {
    const message = `The latest run has succeeded, but run ${passedOver.start.run_id} before it is unfinished`;
    const hint = `Go on with it by: ${commandFor(passedOver, "resume")}`;
    const { nodes } = await previewResume(folder, { ...request, onWarnings: () => {} }, context);
    if ([...nodes.values()].every(hasEnded)) throw new TeaError(message, { hint });
    printWarnings([{ message, hint }], flags);
  }
  if (stored.options.watch)
    printWarnings([{ message: "A resume does not watch for changes", hint: "For that, use tea run --watch." }], flags);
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

const MOST_LOOKED_AT = 20;

/** The newest run before this one that has failed or lost its controller, and whose work no later run has done. */
async function unfinishedBefore({ stateFolder }: RunFolder): Promise<RunState | undefined> {
  const runs = await listRuns(new RunStore(stateFolder), ({ parent }) => !parent);
  const recent = runs.slice(0, MOST_LOOKED_AT).filter(({ status }) => status !== "unreadable");
  const isUnfinished = ({ status }: ListedRun) => status === "failed" || status === "interrupted";
  const later: RunState[] = [];
  for (const run of recent.slice(0, recent.findLastIndex(isUnfinished) + 1)) {
    const { state } = await observeRun(run.folder);
    const ofPlan = later.filter(({ start }) => start.plan_file === state.start.plan_file);
    const isLeft = ([id, node]: [string, NodeState]) =>
      (failsTheRun(node) || !hasEnded(node)) && ofPlan.every(({ nodes }) => isDeselected(nodes.get(id)));
    if (isUnfinished(run) && [...state.nodes].some(isLeft)) return state;
    later.push(state);
  }
  return undefined;
}
