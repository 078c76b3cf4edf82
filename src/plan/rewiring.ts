// Finds the nodes whose dependencies an edit or a new list has changed in a way that matters. Pure.

import { groupsIn, isDropped, writtenId } from "./foreach/instances.ts";
import { dependentsOf, type Edges, needsOf, nodesById, reachableFrom } from "./graph.ts";
import type { Plan, PlanNode } from "./plan.ts";

/** For nodes that do not run, such as markers: only what comes before them counts. */
type IsPassedThrough = (id: string) => boolean;

const throughOnly = (edges: Edges, isPassedThrough: IsPassedThrough): Edges =>
  new Map([...edges].filter(([id]) => isPassedThrough(id)));

/** By node, a dependency that `counts`, and that was not among its ancestors. */
export function gainedDependencies(
  before: Plan,
  now: Plan,
  isPassedThrough: IsPassedThrough,
  counts: (id: string) => boolean,
): Map<string, string> {
  const [oldNeeds, needs] = [needsOf(before), needsOf(now)];
  const hasNewEdge = ({ id, needs: direct }: PlanNode) => {
    const old = new Set(oldNeeds.get(id));
    return direct.some((need) => !old.has(need) && (isPassedThrough(need) || counts(need)));
  };
  const rewired = now.nodes.filter(hasNewEdge).map(({ id }) => id);
  const gained = new Map<string, string>();
  if (rewired.length === 0) return gained;
  const passingNeeds = throughOnly(needs, isPassedThrough);
  // Only these are worth a walk through their ancestors.
  for (const id of reachableFrom(rewired, throughOnly(dependentsOf(now), isPassedThrough))) {
    if (!oldNeeds.has(id) || isPassedThrough(id) || !counts(id)) continue;
    const ancestors = reachableFrom(oldNeeds.get(id) ?? [], oldNeeds);
    const isNew = (need: string) => !isPassedThrough(need) && counts(need) && !ancestors.has(need);
    const need = [...reachableFrom(needs.get(id) ?? [], passingNeeds)].find(isNew);
    if (need !== undefined) gained.set(id, need);
  }
  return gained;
}

/** By node, an instance that it gathered, and that the list no longer has. */
export function lostInstances(before: Plan, now: Plan, isPassedThrough: IsPassedThrough): Map<string, string> {
  const isLost = (node: PlanNode) => {
    const successor = nodesById(now).get(node.id);
    const wasListed = writtenId(node) !== node.id && !isDropped(node);
    return wasListed && groupsIn(now).has(writtenId(node)) && (!successor || isDropped(successor));
  };
  const lost = new Map(before.nodes.filter(isLost).map(({ id }) => [id, id]));
  const gatherers = new Map<string, string>();
  for (const [id, instance] of lost) {
    for (const dependent of dependentsOf(before).get(id) ?? []) {
      if (isPassedThrough(dependent)) lost.set(dependent, instance);
      else gatherers.set(dependent, instance);
    }
  }
  return gatherers;
}
