// Works out which nodes a run leaves out.

import { TeaError } from "../text/diagnostic.ts";
import { findJobs, findNamed, jobsIn } from "./find-node.ts";
import { withInstances } from "./foreach/instances.ts";
import { needsOf, reachableFrom } from "./graph.ts";
import type { Plan } from "./plan.ts";
import { jobsOf } from "./plan.ts";
import type { StartPoint } from "./start-point.ts";
import { skippedByStart } from "./start-point.ts";

/** No ids select everything. */
export function leftOutByOnly(plan: Plan, ids: readonly string[]): string[] {
  if (ids.length === 0) return [];
  const wanted = reachableFrom(withInstances(plan, ids), needsOf(plan));
  return jobsOf(plan).flatMap(({ id }) => (wanted.has(id) ? [] : id));
}

export function skippedIds(plan: Plan, names: readonly string[]): string[] {
  return names.flatMap((name) => findJobs(plan.nodes, name).map(({ id }) => id));
}

/** The ids of the nodes that are named, and of all that they, the start point and `--skip` leave out. */
export function selectionOf(
  plan: Plan,
  names: readonly string[],
  start: StartPoint = {},
  skip: readonly string[] = [],
) {
  const before = skippedByStart(plan, start);
  const named = names.map((name) => findNamed(plan.nodes, name));
  const only = named.map(({ id }) => id);
  const skipped = skippedIds(plan, skip);
  const out = new Set([...before, ...skipped]);
  const contradicted = named
    .map((node) => jobsIn(plan.nodes, node))
    .find((jobs) => jobs.length > 0 && jobs.every(({ id }) => out.has(id)))?.[0]?.id;
  if (contradicted !== undefined) {
    const by = skipped.includes(contradicted) ? "--skip leaves" : "the start options leave";
    throw new TeaError(`The run asks for "${contradicted}", which ${by} out`, { hint: "Drop one of them." });
  }
  const deselected = [...new Set([...before, ...skipped, ...leftOutByOnly(plan, only)])];
  if (only.length + skipped.length > 0 && deselected.length === jobsOf(plan).length)
    throw new TeaError(`${skipped.length > 0 ? "--skip leaves" : "What is named selects"} nothing that runs`);
  return { only, deselected };
}
