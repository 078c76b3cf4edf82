// Reads a workflow's file, and checks the code in it too.

import type { Environment } from "../../system/environment.ts";
import { readSource } from "../../system/text-file.ts";
import type { Findings } from "../../text/diagnostic.ts";
import { firstFault } from "../../text/first-fault.ts";
import { Processes } from "../processes.ts";
import type { Workflow } from "../workflow.ts";
import { MAX_WORKFLOW_BYTES } from "../workflow.ts";

/** The workers that check the bodies stay in `processes`, ready to run them. */
export async function checkWorkflow(
  file: string,
  processes: Processes,
): Promise<{ workflow: Workflow | undefined } & Findings> {
  const source = await readSource(file, MAX_WORKFLOW_BYTES);
  // A body with no language is Python. That takes about as long to start as the reader takes to load, so they overlap.
  if (/^[ -]+run: *[|>]/m.test(source.text) && !/language/.test(source.text)) processes.worker("python");
  const { readWorkflow } = await import("./read-workflow.ts");
  const { checkCode } = await import("../bodies/run-code.ts");
  const read = readWorkflow(source);
  const errors = read.workflow ? await checkCode(read.workflow.code, processes) : read.errors;
  return { workflow: errors.length === 0 ? read.workflow : undefined, errors, warnings: read.warnings };
}

/** Throws the first fault. */
export async function loadWorkflow(file: string, processes: Processes) {
  const { workflow, ...findings } = await checkWorkflow(file, processes);
  if (!workflow) throw firstFault(findings, file);
  return { workflow, warnings: findings.warnings };
}

/** For a plan: checks the workflow that its nodes will run, and returns what tells one version of it from another. */
export async function checkedDigest(file: string, environment: Environment) {
  const { workflow, warnings } = await new Processes("nowhere", environment).use((each) => loadWorkflow(file, each));
  const { createHash } = await import("node:crypto");
  return { digest: createHash("sha256").update(workflow.sources.join("\0")).digest("hex"), warnings };
}
