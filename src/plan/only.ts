// Works out which nodes `--dot-only` leaves out.
import { needsOf, reachableFrom } from "./graph.ts";
import { jobsOf, type Plan } from "./plan.ts";

/** No ids select everything. */
export function leftOutByOnly(plan: Plan, ids: readonly string[]): string[] {
  if (ids.length === 0) return [];
  const wanted = reachableFrom(ids, needsOf(plan));
  return jobsOf(plan).flatMap(({ id }) => (wanted.has(id) ? [] : id));
}
