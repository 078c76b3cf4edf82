// Works out which nodes a change leaves alone. Pure.

import { dependentsOf, needsOf, reachableFrom } from "../../plan/graph.ts";
import { jobsOf, type Plan } from "../../plan/plan.ts";

/**
 * `due` are the nodes whose files have changed, and those that still lack a success. They run with their descendants,
 * and with the ancestors of both, whose outputs and services they may need.
 */
export function unaffectedBy(plan: Plan, due: Iterable<string>, leftOut: readonly string[]): string[] {
  const out = new Set(leftOut);
  const after = [...reachableFrom(due, dependentsOf(plan))].filter((id) => !out.has(id));
  const needed = reachableFrom(after, needsOf(plan));
  return jobsOf(plan).flatMap(({ id }) => (needed.has(id) && !out.has(id) ? [] : id));
}
