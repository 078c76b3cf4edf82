// Walks a plan's edges.
import type { Plan } from "./plan.ts";

export type Edges = ReadonlyMap<string, readonly string[]>;

export function dependentsOf({ nodes }: Plan): Edges {
  const dependents = new Map(nodes.map(({ id }): [string, string[]] => [id, []]));
  for (const { id, needs } of nodes) for (const need of needs) dependents.get(need)?.push(id);
  return dependents;
}

/** The starting points included. */
export function reachableFrom(ids: Iterable<string>, edges: Edges): Set<string> {
  const reached = new Set(ids);
  for (const id of reached) for (const next of edges.get(id) ?? []) reached.add(next);
  return reached;
}
