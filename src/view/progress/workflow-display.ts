// Shows a workflow as it runs: as lines, as NDJSON, or as its graph.
import { writePieces } from "../../system/files/write-output.ts";
import type { Mapping } from "../../text/formats/exact-json.ts";
import { oneLine } from "../../text/printable.ts";
import type { WorkflowFailure } from "../../workflow/failure.ts";
import { jsonPieces } from "../../workflow/final-state.ts";
import type { State } from "../../workflow/values.ts";
import type { Workflow } from "../../workflow/workflow.ts";
import { type NodeProgress, workflowGraphLines } from "../graph/workflow-graph.ts";
import { paintFor, printLines } from "../style.ts";
import { statusSymbol } from "../wording.ts";

export interface WorkflowDisplay {
  nodeStart(node: string): void;
  nodeComplete(node: string, state: State): void;
  /** Resolves once all that was shown so far is written. */
  caughtUp(): Promise<void>;
  complete(state: State): Promise<void>;
  fail(failure: Pick<WorkflowFailure, "node" | "message">): Promise<void>;
}

function streamDisplay(workflow: Workflow): WorkflowDisplay {
  let written = Promise.resolve();
  const emit = (type: string, fields: Mapping) => {
    const pieces = jsonPieces({ type, timestamp: new Date().toISOString(), ...fields }, {});
    written = written.then(() => writePieces(process.stdout, pieces));
    return written;
  };
  void emit("start", { workflow: workflow.name });
  return {
    nodeStart: () => undefined,
    nodeComplete: (node, state) => void emit("node_complete", { node, state }),
    caughtUp: () => written,
    complete: (state) => emit("complete", { state }),
    fail: ({ node, message }) => emit("error", { node: node ?? null, error: message }),
  };
}

function textDisplay(
  workflow: Workflow,
  { showGraph, quiet }: { showGraph?: boolean; quiet?: boolean },
): WorkflowDisplay {
  const paint = paintFor(process.stdout);
  const progress = new Map<string, NodeProgress>();
  const print = (...lines: string[]) => quiet || printLines(process.stdout, lines);
  const printGraph = () =>
    showGraph && printLines(process.stdout, [...workflowGraphLines(workflow, progress, paint), ""]);
  const note = (node: string, status: NodeProgress["status"]) => {
    progress.set(node, { status, runs: (progress.get(node)?.runs ?? 0) + Number(status === "running") });
    if (status === "succeeded" || showGraph) print(`${statusSymbol(status, paint)} ${oneLine(node)}`);
  };
  if (!quiet) printGraph();
  return {
    nodeStart: (node) => note(node, "running"),
    nodeComplete: (node) => note(node, "succeeded"),
    caughtUp: () => Promise.resolve(),
    async complete(state) {
      if (showGraph) print("");
      printGraph();
      const style = { spaced: true, indent: process.stdout.isTTY ? 2 : undefined };
      if (!quiet) await writePieces(process.stdout, jsonPieces(state, style, "Final state: "));
    },
    async fail({ node }) {
      if (node !== undefined) note(node, "failed");
      if (showGraph) print("");
      printGraph();
    },
  };
}

export function openWorkflowDisplay(
  workflow: Workflow,
  flags: { stream?: boolean; showGraph?: boolean; quiet?: boolean },
): WorkflowDisplay {
  return flags.stream ? streamDisplay(workflow) : textDisplay(workflow, flags);
}
