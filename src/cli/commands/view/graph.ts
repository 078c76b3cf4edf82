// tea graph

import { basename } from "node:path";
import { loadPlan, withBacklogsNow } from "../../../plan/load-plan.ts";
import type { Plan } from "../../../plan/plan.ts";
import { planFilesOf } from "../../../run/model/state.ts";
import { observeRun } from "../../../run/store/observe.ts";
import { readSource } from "../../../system/files/text-file.ts";
import { refuseToReplaceInput } from "../../../system/files/write-output.ts";
import { EXIT, firstFault, TeaError } from "../../../text/diagnostic.ts";
import { oneLine } from "../../../text/printable.ts";
import { printDiagnostics } from "../../../view/diagnostics.ts";
import { dotOf, mermaidOf, pictureLines } from "../../../view/graph/formats.ts";
import { svgOf } from "../../../view/graph/layout.ts";
import {
  type Picture,
  planPicture,
  runPicture,
  withFoldedInstances,
  workflowPicture,
} from "../../../view/graph/picture.ts";
import { workflowGraphLines } from "../../../view/graph/workflow-graph.ts";
import { noPaint, type Paint, paintFor } from "../../../view/style.ts";
import { verdictLine } from "../../../view/wording.ts";
import { MAX_WORKFLOW_BYTES } from "../../../workflow/workflow.ts";
import { type DocumentFlags, formatOf, writeDocument } from "../../arguments/document-output.ts";
import { kindOfFile } from "../../arguments/operands.ts";
import { namedFolder, type RunFlag } from "../../arguments/stored-run.ts";

type Format = "svg" | "dot" | "mermaid" | "text";

const ENDINGS: Record<string, Format> = {
  ".svg": "svg",
  ".dot": "dot",
  ".gv": "dot",
  ".mmd": "mermaid",
  ".mermaid": "mermaid",
  ".txt": "text",
};

/** A workflow has a text form of its own. */
async function subjectOf(
  file: string | undefined,
  run: string | undefined,
  paint: Paint,
): Promise<{ picture: Picture; plan?: Plan; lines?: string[]; files?: string[] }> {
  if (file === undefined) {
    const observed = await observeRun(await namedFolder({ run }));
    const { state } = observed;
    return {
      picture: runPicture(state, verdictLine(observed, Date.now()), Date.now()),
      plan: state.plan,
      files: planFilesOf(state),
    };
  }
  if (run !== undefined) throw new TeaError("Give a file or --run, not both");
  if (kindOfFile(file) === "plan") {
    const plan = withBacklogsNow((await loadPlan(file, { input: {}, missingWork: "warn" })).plan, { input: {} });
    return { picture: planPicture(plan, oneLine(basename(file))), plan };
  }
  const { readWorkflow } = await import("../../../workflow/load/read-workflow.ts");
  const { workflow, ...findings } = readWorkflow(await readSource(file, MAX_WORKFLOW_BYTES));
  if (!workflow) throw firstFault(findings, file);
  return { picture: workflowPicture(workflow), lines: workflowGraphLines(workflow, new Map(), paint) };
}

export async function graph(file: string | undefined, flags: RunFlag & DocumentFlags<Format>): Promise<number> {
  const { output } = flags;
  const format = formatOf(flags, ENDINGS) ?? (!output && process.stdout.isTTY ? "text" : "svg");
  const paint = output ? noPaint : paintFor(process.stdout);
  const { picture: whole, plan, lines, files = [] } = await subjectOf(file, flags.run, paint);
  refuseToReplaceInput(output, ...files);
  const picture = plan && (format === "svg" || format === "mermaid") ? withFoldedInstances(whole, plan) : whole;
  const drawers: Record<Format, () => Promise<{ text: string; drawn?: Picture }>> = {
    svg: () => svgOf(picture),
    dot: async () => ({ text: dotOf(picture, "reading") }),
    mermaid: async () => mermaidOf(picture),
    text: async () => ({ text: `${(lines ?? pictureLines(picture, paint)).join("\n")}\n` }),
  };
  const { text, drawn } = await drawers[format]();
  if (drawn?.note)
    printDiagnostics([{ message: drawn.note, hint: "--format text and --format dot have every node." }], "warning", 1);
  await writeDocument(output, text);
  return EXIT.success;
}
