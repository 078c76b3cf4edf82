// Reads a plan's file, for a caller that needs a sound plan.

import { readSource } from "../system/files/text-file.ts";
import type { Diagnostic, Findings } from "../text/diagnostic.ts";
import { firstFault } from "../text/first-fault.ts";
import { MAX_PLAN_BYTES } from "./limits.ts";
import type { Plan } from "./plan.ts";
import type { ReadOptions } from "./read-plan.ts";
import { readPlan } from "./read-plan.ts";

/** With every fault, those of its dotenv files included. There is a plan only when there are no errors. */
export async function checkPlan(file: string, options: ReadOptions): Promise<{ plan: Plan | undefined } & Findings> {
  const { plan, dotenvs, errors, warnings } = readPlan(await readSource(file, MAX_PLAN_BYTES), options);
  if (!plan || dotenvs.size === 0) return { plan, errors, warnings };
  const faults = (await import("./check-dotenv.ts")).dotenvFaults(plan, dotenvs, options);
  return faults.length > 0 && options.missingWork === "error"
    ? { plan: undefined, errors: faults, warnings }
    : { plan, errors, warnings: [...warnings, ...faults] };
}

/** Throws the first fault. */
export async function loadPlan(file: string, options: ReadOptions): Promise<{ plan: Plan; warnings: Diagnostic[] }> {
  const { plan, ...findings } = await checkPlan(file, options);
  if (!plan) throw firstFault(findings, file);
  return { plan, warnings: findings.warnings };
}
