// tea validate and tea list

import { checkPlan, loadPlan, withBacklogsNow } from "../../plan/load-plan.ts";
import { STDIN } from "../../system/files/text-file.ts";
import { EXIT, type Findings, TeaError } from "../../text/diagnostic.ts";
import { plural, printable } from "../../text/printable.ts";
import { printDiagnostics } from "../../view/diagnostics.ts";
import { nodeListJson, nodeListLines } from "../../view/listings/node-list.ts";
import { planSize } from "../../view/listings/plan-view.ts";
import { printLines } from "../../view/style.ts";
import { type InputFlags, inputOfFlags } from "../arguments/input-object.ts";
import { kindOfFile, namedOrDefault } from "../arguments/operands.ts";

// tea validate

const MOST_SHOWN = 200;

interface ValidateFlags extends InputFlags {
  workflow?: string;
  exec?: string[];
}

function printFindings(file: string, { errors, warnings }: Findings, size: string | undefined): number {
  printDiagnostics(errors, "error", MOST_SHOWN);
  printDiagnostics(warnings, "warning", MOST_SHOWN);
  const name = file === STDIN ? "<stdin>" : printable(file);
  const warned = warnings.length > 0 ? `, ${plural(warnings.length, "warning")}` : "";
  if (size) printLines(process.stdout, [`${name} is valid: ${size}${warned}`]);
  else printLines(process.stderr, [`${name} has ${plural(errors.length, "error")}${warned}`]);
  return size ? EXIT.success : EXIT.usage;
}

async function validateWorkflow(file: string): Promise<number> {
  const { checkWorkflow } = await import("../../workflow/load/load-workflow.ts");
  const { Processes } = await import("../../workflow/processes.ts");
  const { workflow, ...findings } = await new Processes("stderr").use((processes) => checkWorkflow(file, processes));
  return printFindings(file, findings, workflow && plural(workflow.nodes.size, "node"));
}

export async function validate(named: string | undefined, flags: ValidateFlags): Promise<number> {
  const { file, directory } = namedOrDefault(named);
  const { workflow, exec } = flags;
  if (exec && !workflow)
    throw new TeaError("--exec needs --workflow", { hint: "It applies to the workflow that each node runs." });
  if (kindOfFile(file) === "workflow" && !flags.input && !flags.set && !workflow) return validateWorkflow(file);
  const input = (await inputOfFlags(flags, { isState: workflow !== undefined })) ?? {};
  const [runsWorkflow, setNames] = [workflow !== undefined, Object.keys(flags.set ?? {})];
  const options = { input, directory, missingWork: "error", runsWorkflow, setNames } as const;
  const { plan, ...findings } = await checkPlan(file, options);
  if (workflow && exec) {
    // As a run does, this only makes sure that the file is there.
    await (await import("../../workflow/load/load-workflow.ts")).checkedDigest({ file: workflow, exec }, process.env);
  }
  return Math.max(
    printFindings(file, findings, plan && planSize(withBacklogsNow(plan, options))),
    workflow && !exec ? await validateWorkflow(workflow) : EXIT.success,
  );
}

// tea list

export async function list(named: string | undefined, flags: InputFlags & { json?: boolean }): Promise<number> {
  const { file, directory } = namedOrDefault(named);
  const options = { input: (await inputOfFlags(flags)) ?? {}, directory, missingWork: "warn" } as const;
  const plan = withBacklogsNow((await loadPlan(file, options)).plan, options);
  printLines(process.stdout, flags.json ? [JSON.stringify(nodeListJson(plan))] : nodeListLines(plan));
  return EXIT.success;
}
