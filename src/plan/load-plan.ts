// Reads a plan's file, for a caller that needs a sound plan.

import { readSource } from "../system/files/text-file.ts";
import { type Diagnostic, type Findings, firstFault, orFault, TeaError } from "../text/diagnostic.ts";
import { backlogOf, NoBacklog } from "./backlog/backlog.ts";
import { instanceFor, withMembers } from "./foreach/instances.ts";
import { MAX_PLAN_BYTES } from "./limits.ts";
import { unfilledFor } from "./placeholders/values.ts";
import { jobsOf, type Plan, type ReadOptions } from "./plan.ts";
import { readPlan } from "./read-plan.ts";

type Place = Pick<ReadOptions, "input" | "directory">;

function backlogsNow(plan: Plan, { input, directory = "." }: Place) {
  const around = { input: { ...plan.defaults?.input, ...input }, directory };
  const jobs = jobsOf(plan).filter(({ work }) => work.backlog !== undefined);
  return jobs.map((job) => [job, orFault(() => backlogOf(job, around))] as const);
}

/** For showing a plan. A run lists each backlog only in its turn. */
export function withBacklogsNow(plan: Plan, place: Place): Plan {
  const members = backlogsNow(plan, place).flatMap(([job, read]) =>
    read instanceof TeaError || read.items.length === 0
      ? []
      : [[job.id, read.items.map((item) => instanceFor(job, item, false))] as const],
  );
  return withMembers(plan, new Map(members));
}

/** With every fault, those of its dotenv files included. There is a plan only when there are no errors. */
export async function checkPlan(file: string, options: ReadOptions): Promise<{ plan: Plan | undefined } & Findings> {
  const reading = readPlan(await readSource(file, MAX_PLAN_BYTES), options);
  const { plan, dotenvs, errors } = reading;
  let { warnings } = reading;
  for (const [job, read] of plan ? backlogsNow(plan, options) : []) {
    // A node before it may write the backlog, or has done so on the run's branch.
    if (read instanceof NoBacklog && job.needs.length > 0) continue;
    if (!(read instanceof TeaError)) warnings.push(...read.warnings);
    else if (options.missingWork === "warn" && read instanceof NoBacklog) warnings.push(read);
    else return { plan: undefined, errors: [read], warnings };
  }
  if (plan && options.leftOut && options.missingWork === "error" && warnings.some(({ unfilled }) => unfilled)) {
    const unfilled = unfilledFor(plan, options.leftOut(plan), options.input, warnings);
    // A value that only other nodes need is nothing to warn of.
    warnings = warnings.filter((warning) => !warning.unfilled);
    if (unfilled.length > 0) return { plan: undefined, errors: unfilled, warnings };
  }
  if (!plan || dotenvs.size === 0) return { plan, errors, warnings };
  const { errors: faults, warnings: more } = (await import("./check-dotenv.ts")).dotenvFaults(plan, dotenvs, options);
  warnings.push(...more);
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
