// Reads a plan's file, for a caller that needs a sound plan.

import { readSource } from "../system/text-file.ts";
import type { Diagnostic } from "../text/diagnostic.ts";
import { firstFault } from "../text/first-fault.ts";
import { MAX_PLAN_BYTES } from "./limits.ts";
import type { Plan } from "./plan.ts";
import type { ReadOptions } from "./read-plan.ts";
import { readPlan } from "./read-plan.ts";

/** Throws the first fault. */
export async function loadPlan(file: string, options: ReadOptions): Promise<{ plan: Plan; warnings: Diagnostic[] }> {
  const { plan, ...findings } = readPlan(await readSource(file, MAX_PLAN_BYTES), options);
  if (!plan) throw firstFault(findings, file);
  return { plan, warnings: findings.warnings };
}
