// Loads a plan for a command that needs a sound one.
import { MAX_PLAN_BYTES } from "../plan/limits.ts";
import type { Plan } from "../plan/plan.ts";
import { readPlan } from "../plan/read-plan.ts";
import { readSource } from "../system/text-file.ts";
import { type Findings, TeaError } from "../text/diagnostic.ts";
import { plural } from "../text/printable.ts";
import { shellQuote } from "../text/shell-words.ts";
import { printDiagnostics } from "../view/diagnostics.ts";

const SHOWN_WARNINGS = 10;

/** The first fault, with the way to see the others. */
export function firstFault({ errors }: Findings, file: string): TeaError {
  const [first = { message: `Cannot read ${file}` }] = errors;
  const others = `${plural(errors.length - 1, "more fault")}; see all with: tea validate ${shellQuote(file)}`;
  const hint = [first.hint, errors.length > 1 && others].filter(Boolean).join("\n");
  return new TeaError(first.message, { place: first.place, hint });
}

export async function loadPlan(file: string, options: Parameters<typeof readPlan>[1], quiet = false): Promise<Plan> {
  const { plan, ...findings } = readPlan(await readSource(file, MAX_PLAN_BYTES), options);
  if (!plan) throw firstFault(findings, file);
  if (!quiet) printDiagnostics(findings.warnings, "warning", SHOWN_WARNINGS);
  return plan;
}
