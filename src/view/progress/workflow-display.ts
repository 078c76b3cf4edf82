// Shows a workflow as it runs: as lines, as NDJSON, or as its graph.
import { formatJson, type Mapping } from "../../text/exact-json.ts";
import { oneLine } from "../../text/printable.ts";
import type { WorkflowFailure } from "../../workflow/failure.ts";
import type { State } from "../../workflow/values.ts";
import type { Workflow } from "../../workflow/workflow.ts";
import { type NodeProgress, workflowGraphLines } from "../graph/workflow-graph.ts";
import { paintFor, printLines } from "../style.ts";
import { statusSymbol } from "../wording.ts";

export interface WorkflowDisplay {
  nodeStart(node: string): void;
  nodeComplete(node: string, state: State): void;
  complete(state: State): void;
  fail(failure: Pick<WorkflowFailure, "node" | "message">): void;
}

function streamDisplay(workflow: Workflow): WorkflowDisplay {
  const emit = (type: string, fields: Mapping) =>
    printLines(process.stdout, [formatJson({ type, timestamp: new Date().toISOString(), ...fields })]);
  emit("start", { workflow: workflow.name });
  return {
    nodeStart: () => undefined,
    nodeComplete: (node, state) => emit("node_complete", { node, state }),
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
    complete(state) {
      if (showGraph) print("");
      printGraph();
      if (!quiet)
        print(`Final state: ${formatJson(state, { spaced: true, indent: process.stdout.isTTY ? 2 : undefined })}`);
    },
    fail({ node }) {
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
