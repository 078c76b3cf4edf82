// Reads a workflow's file, and checks the code in it too.

import { readFileSync } from "node:fs";
import { readSource } from "../../system/files/text-file.ts";
import type { Environment } from "../../system/processes/environment.ts";
import { reasonOf } from "../../system/system-error.ts";
import { type Findings, firstFault, TeaError } from "../../text/diagnostic.ts";
import { isRemote, remoteRefusal } from "../paths.ts";
import { Processes } from "../processes.ts";
import { OTHER_PROGRAM } from "../unsupported.ts";
import { MAX_WORKFLOW_BYTES, type Workflow } from "../workflow.ts";

/** The workers that check the bodies stay in `processes`, ready to run them. */
export async function checkWorkflow(
  file: string,
  processes: Processes,
): Promise<{ workflow: Workflow | undefined; sources: readonly string[] } & Findings> {
  if (isRemote(file)) throw new TeaError(remoteRefusal(file), { hint: OTHER_PROGRAM });
  const source = await readSource(file, MAX_WORKFLOW_BYTES);
  // A body with no language is Python. That takes about as long to start as the reader takes to load, so they overlap.
  if (/^[ -]+run: *[|>]/m.test(source.text) && !/language/.test(source.text)) processes.worker("python");
  const { readWorkflow } = await import("./read-workflow.ts");
  const { checkCode } = await import("../bodies/run-code.ts");
  const read = readWorkflow(source, processes.environment);
  const errors = read.workflow ? await checkCode(read.workflow.code, processes) : read.errors;
  return { ...read, workflow: errors.length === 0 ? read.workflow : undefined, errors };
}

/** Throws the first fault. */
export async function loadWorkflow(file: string, processes: Processes) {
  const { workflow, sources, ...findings } = await checkWorkflow(file, processes);
  if (!workflow) throw firstFault(findings, file);
  return { workflow, sources, warnings: findings.warnings };
}

/** As much of a workflow as tea can make out. Whether it is sound is for the program that runs it to say. */
async function uncheckedSources(file: string, environment: Environment): Promise<readonly string[]> {
  if (isRemote(file)) return [file];
  const { readWorkflow } = await import("./read-workflow.ts");
  const source = await readSource(file, MAX_WORKFLOW_BYTES).catch(() => undefined);
  if (source) return readWorkflow(source, environment).sources;
  try {
    return [readFileSync(file, "latin1")];
  } catch (error) {
    throw new TeaError(`Cannot read ${file}: ${reasonOf(error)}`);
  }
}

/**
 * For a plan: returns what tells one version of its nodes' workflow from another. It checks the workflow too, unless
 * `exec` names another program to run it.
 */
export async function checkedDigest(
  { file, exec }: { file: string; exec: readonly string[] | null },
  environment: Environment,
) {
  const { sources, warnings } = exec
    ? { sources: await uncheckedSources(file, environment), warnings: [] }
    : await new Processes("nowhere", environment).use((each) => loadWorkflow(file, each));
  const { createHash } = await import("node:crypto");
  return { digest: createHash("sha256").update(sources.join("\0")).digest("hex"), warnings };
}
