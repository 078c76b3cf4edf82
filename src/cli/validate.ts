// tea validate
import { MAX_PLAN_BYTES } from "../plan/limits.ts";
import { readPlan } from "../plan/read-plan.ts";
import { readSource } from "../system/text-file.ts";
import { EXIT } from "../text/diagnostic.ts";
import { plural, printable } from "../text/printable.ts";
import { printDiagnostics } from "../view/diagnostics.ts";
import { planSize } from "../view/plan-view.ts";
import { printLines } from "../view/style.ts";
import { readInputObject } from "./input-object.ts";

const MOST_SHOWN = 200;

export async function validate(file: string, flags: { dotInput?: string }): Promise<number> {
  const input = await readInputObject("--dot-input", flags.dotInput);
  const source = await readSource(file, MAX_PLAN_BYTES);
  const { plan, errors, warnings } = readPlan(source, { input, missingWork: "error" });
  printDiagnostics(errors, "error", MOST_SHOWN);
  printDiagnostics(warnings, "warning", MOST_SHOWN);
  const name = printable(source.name);
  const warned = warnings.length > 0 ? `, ${plural(warnings.length, "warning")}` : "";
  if (plan) printLines(process.stdout, [`${name} is valid: ${planSize(plan)}${warned}`]);
  else printLines(process.stderr, [`${name} has ${plural(errors.length, "error")}${warned}`]);
  return plan ? EXIT.success : EXIT.usage;
}
