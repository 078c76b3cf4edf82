// Loads and checks a workflow for a command.
import { readSource } from "../../system/text-file.ts";
import type { Findings } from "../../text/diagnostic.ts";
import { firstFault, SHOWN_WARNINGS } from "../../text/first-fault.ts";
import { printDiagnostics } from "../../view/diagnostics.ts";
import { Processes } from "../../workflow/processes.ts";
import { MAX_WORKFLOW_BYTES, type Workflow } from "../../workflow/workflow.ts";

/** The workers that check the bodies stay in `processes`, ready to run them. */
export async function checkWorkflow(
  file: string,
  processes: Processes,
): Promise<{ workflow: Workflow | undefined } & Findings> {
  const source = await readSource(file, MAX_WORKFLOW_BYTES);
  // A body with no language is Python. That takes about as long to start as the reader takes to load, so they overlap.
  if (/^[ -]+run: *[|>]/m.test(source.text) && !/language/.test(source.text)) processes.worker("python");
  const { readWorkflow } = await import("../../workflow/load/read-workflow.ts");
  const { checkCode } = await import("../../workflow/bodies/run-code.ts");
  const read = readWorkflow(source);
  const errors = read.workflow ? await checkCode(read.workflow.code, processes) : read.errors;
  return { workflow: errors.length === 0 ? read.workflow : undefined, errors, warnings: read.warnings };
}

export async function loadWorkflow(file: string, processes: Processes, quiet = false): Promise<Workflow> {
  const { workflow, ...findings } = await checkWorkflow(file, processes);
  if (!workflow) throw firstFault(findings, file);
  if (!quiet) printDiagnostics(findings.warnings, "warning", SHOWN_WARNINGS);
  return workflow;
}

export async function withProcesses<T>(
  printsTo: "stdout" | "stderr",
  use: (processes: Processes) => Promise<T>,
): Promise<T> {
  const processes = new Processes(printsTo);
  try {
    return await use(processes);
  } finally {
    await processes.close();
  }
}

/** For a plan: checks the workflow that its nodes will run, and returns what tells one version of it from another. */
export async function checkedDigest(file: string, quiet: boolean | undefined): Promise<string> {
  const { sources } = await withProcesses("stderr", (processes) => loadWorkflow(file, processes, quiet));
  const { createHash } = await import("node:crypto");
  return createHash("sha256").update(sources.join("\0")).digest("hex");
}
