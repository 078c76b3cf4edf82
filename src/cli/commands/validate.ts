// tea validate
import { MAX_PLAN_BYTES } from "../../plan/limits.ts";
import { readPlan } from "../../plan/read-plan.ts";
import { readSource, STDIN } from "../../system/text-file.ts";
import { EXIT, type Findings } from "../../text/diagnostic.ts";
import { plural, printable } from "../../text/printable.ts";
import { printDiagnostics } from "../../view/diagnostics.ts";
import { planSize } from "../../view/listings/plan-view.ts";
import { printLines } from "../../view/style.ts";
import { kindOfFile } from "../arguments/file-kind.ts";
import { readInputObject } from "../arguments/input-object.ts";

const MOST_SHOWN = 200;

interface ValidateFlags {
  dotInput?: string;
  dotWorkflow?: string;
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

export async function validate(file: string, { dotInput, dotWorkflow }: ValidateFlags): Promise<number> {
  if (kindOfFile(file) === "workflow" && !dotInput && !dotWorkflow) return validateWorkflow(file);
  const input = await readInputObject("--dot-input", dotInput);
  const options = { input, missingWork: "error", runsWorkflow: dotWorkflow !== undefined } as const;
  const { plan, ...findings } = readPlan(await readSource(file, MAX_PLAN_BYTES), options);
  return Math.max(
    printFindings(file, findings, plan && planSize(plan)),
    dotWorkflow ? await validateWorkflow(dotWorkflow) : EXIT.success,
  );
}
