// Loads a plan for a command that needs a sound one.
import { MAX_PLAN_BYTES } from "../../plan/limits.ts";
import type { Plan } from "../../plan/plan.ts";
import { readPlan } from "../../plan/read-plan.ts";
import { readSource } from "../../system/text-file.ts";
import { firstFault, SHOWN_WARNINGS } from "../../text/first-fault.ts";
import { printDiagnostics } from "../../view/diagnostics.ts";

export async function loadPlan(file: string, options: Parameters<typeof readPlan>[1], quiet = false): Promise<Plan> {
  const { plan, ...findings } = readPlan(await readSource(file, MAX_PLAN_BYTES), options);
  if (!plan) throw firstFault(findings, file);
  if (!quiet) printDiagnostics(findings.warnings, "warning", SHOWN_WARNINGS);
  return plan;
}
