// Finds the plan of a command that names none.

import { existsSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { TeaError } from "../../text/diagnostic.ts";

export const DEFAULT_PLAN = "plan.dot";

export interface PlanPlace {
  readonly file: string;
  /** Where a run of it works, if that is not the present folder. */
  readonly directory?: string | undefined;
}

/** Here, or in the nearest folder above. */
export function findDefaultPlan(): PlanPlace | undefined {
  for (let directory = resolve("."); ; directory = dirname(directory)) {
    const file = join(directory, DEFAULT_PLAN);
    if (existsSync(file))
      return { file: relative(".", file), directory: directory === resolve(".") ? undefined : directory };
    if (directory === dirname(directory)) return undefined;
  }
}

export function namedOrDefault(file: string | undefined): PlanPlace {
  const place = file === undefined ? findDefaultPlan() : { file };
  if (place) return place;
  throw new TeaError(`There is no ${DEFAULT_PLAN} here or in a folder above`, {
    hint: "Name a plan or a workflow, or start a plan with: tea init",
  });
}
