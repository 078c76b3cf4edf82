// What placeholders mean in one node, which may be an instance, or a part of an inner plan.

import { itemValuesOf } from "../foreach/instances.ts";
import type { Scope } from "../placeholders/placeholders.ts";
import type { Job } from "../plan.ts";

/** Ids are those of the job's own file, whose defaults are weaker than the run's values. An item is the strongest. */
export function scopeOf(job: Job, run: Scope): Scope {
  const { origin, instance } = job;
  if (!origin && !instance) return run;
  return {
    ...run,
    input: { ...Object.fromEntries(origin?.defaults ?? []), ...run.input, ...itemValuesOf(job) },
    outputsOf: (id) => run.outputsOf?.((origin?.prefix ?? "") + id),
  };
}
