// What placeholders mean in a node of an inner plan.

import type { Scope } from "../placeholders/placeholders.ts";
import type { Job } from "../plan.ts";

/** Ids are those of the job's own file, whose defaults are weaker than the run's values. */
export function scopeOf({ origin }: Job, run: Scope): Scope {
  if (!origin) return run;
  return {
    ...run,
    input: { ...Object.fromEntries(origin.defaults), ...run.input },
    outputsOf: (id) => run.outputsOf?.(origin.prefix + id),
  };
}
