// Works out which nodes a run leaves out.

import { TeaError } from "../text/diagnostic.ts";
import { findNode } from "./find-node.ts";
import { needsOf, reachableFrom } from "./graph.ts";
import type { Plan } from "./plan.ts";
import { jobsOf } from "./plan.ts";
import type { StartPoint } from "./start-point.ts";
import { skippedByStart } from "./start-point.ts";

/** No ids select everything. */
export function leftOutByOnly(plan: Plan, ids: readonly string[]): string[] {
  if (ids.length === 0) return [];
  const wanted = reachableFrom(ids, needsOf(plan));
  return jobsOf(plan).flatMap(({ id }) => (wanted.has(id) ? [] : id));
}

/** The ids of the nodes that are named, and of all that they and the start point leave out. */
export function selectionOf(plan: Plan, names: readonly string[], start: StartPoint = {}) {
  const before = skippedByStart(plan, start);
  const only = names.map((name) => findNode(plan.nodes, name).id);
  const contradicted = only.find((id) => before.includes(id));
  if (contradicted !== undefined)
    throw new TeaError(`--dot-only asks for "${contradicted}", which the start options leave out`, {
      hint: "Drop one of them.",
    });
  const deselected = [...new Set([...before, ...leftOutByOnly(plan, only)])];
  if (only.length > 0 && deselected.length === jobsOf(plan).length)
    throw new TeaError("--dot-only selects nothing that runs");
  return { only, deselected };
}
