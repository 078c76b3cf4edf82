// tea run WORKFLOW.yaml

import { checkOutputPath, refuseToReplaceInput, writeOutput } from "../../system/files/write-output.ts";
import { StopSignals } from "../../system/processes/stop-signals.ts";
import { EXIT, TeaError } from "../../text/diagnostic.ts";
import { mergeMappings } from "../../text/formats/exact-json.ts";
import { printable } from "../../text/printable.ts";
import { openWorkflowDisplay, type WorkflowDisplay } from "../../view/progress/workflow-display.ts";
import { printLines } from "../../view/style.ts";
import { ExitRequest, WorkflowFailure } from "../../workflow/failure.ts";
import { type ExitCondition, jsonPieces, matchedCondition } from "../../workflow/final-state.ts";
import { loadWorkflow } from "../../workflow/load/load-workflow.ts";
import { Processes } from "../../workflow/processes.ts";
import type { State } from "../../workflow/values.ts";
import type { Workflow } from "../../workflow/workflow.ts";
import { type InputFlags, inputOfFlags } from "../arguments/input-object.ts";
import { type OutputFlags, printWarnings } from "../arguments/run-flags.ts";

export interface WorkflowFlags extends InputFlags, OutputFlags {
  showGraph?: boolean;
  failOnState?: ExitCondition[];
  maxSteps: number;
}

async function finalState(
  workflow: Workflow,
  input: State,
  processes: Processes,
  display: WorkflowDisplay,
  maxSteps: number,
): Promise<State> {
  const { runWorkflow } = await import("../../workflow/engine.ts");
  const signals = new StopSignals(["SIGINT", "SIGTERM", "SIGHUP"]);
  let stopping: Promise<void> | undefined;
  signals.onStop(() => {
    stopping = processes.stop(signals.killNow);
  });
  let latest = mergeMappings(workflow.initialState, input);
  const onNodeComplete = (node: string, state: State) => {
    latest = state;
    display.nodeComplete(node, state);
  };
  const outcome = await runWorkflow(workflow, input, {
    processes,
    maxSteps,
    warn: (warning) => printWarnings([warning], {}),
    onNodeStart: display.nodeStart,
    onNodeComplete,
  }).then(
    (state) => ({ state, error: undefined }),
    (error: unknown) => ({ state: error instanceof ExitRequest && error.code === 0 ? latest : undefined, error }),
  );
  if (await signals.settled()) {
    await stopping;
    const stopped = new TeaError(`Stopped by ${signals.received}`, { exitCode: signals.exitCode });
    await display.fail({ node: undefined, message: stopped.message });
    throw stopped;
  }
  const { state, error } = outcome;
  if (state) return state;
  if (!(error instanceof WorkflowFailure)) throw error;
  await display.fail(error);
  const exitCode = (error instanceof ExitRequest && error.code & 0xff) || EXIT.failure;
  throw new TeaError(`Node "${error.node}" failed: ${error.message}`, {
    place: error.place,
    hint: error.hint,
    exitCode,
  });
}

export async function runWorkflowFile(file: string, flags: WorkflowFlags): Promise<number> {
  if (flags.output) checkOutputPath(flags.output);
  const input = (await inputOfFlags(flags, { isState: true })) ?? {};
  const state = await new Processes(flags.stream ? "stderr" : "stdout").use(async (processes) => {
    const { workflow, warnings } = await loadWorkflow(file, processes);
    refuseToReplaceInput(flags.output);
    printWarnings(warnings, flags);
    const display = openWorkflowDisplay(workflow, flags);
    const final = await finalState(workflow, input, processes, display, flags.maxSteps);
    await display.caughtUp();
    if (flags.output) await writeOutput(flags.output, jsonPieces(final, { indent: 2 }));
    await display.complete(final);
    return final;
  });
  const matched = matchedCondition(state, flags.failOnState ?? []);
  if (matched) printLines(process.stderr, [printable(`Exit condition matched: ${matched.key}=${matched.value}`)]);
  return matched ? EXIT.failure : EXIT.success;
}
