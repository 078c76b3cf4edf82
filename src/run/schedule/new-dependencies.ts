// Finds the nodes that an edit has put after something that they did not wait for. Pure.

import type { Edges } from "../../plan/graph.ts";
import { dependentsOf, needsOf, reachableFrom } from "../../plan/graph.ts";
import type { Plan, PlanNode } from "../../plan/plan.ts";

/** `isPassedThrough` holds for nodes that do not run, such as markers: only what comes before them counts. */
export function gainedDependencies(before: Plan, now: Plan, isPassedThrough: (id: string) => boolean): Set<string> {
  const [oldNeeds, needs] = [needsOf(before), needsOf(now)];
  const hasNewEdge = ({ id, needs: direct }: PlanNode) => {
    const old = new Set(oldNeeds.get(id));
    return direct.some((need) => !old.has(need));
  };
  const throughOnly = (edges: Edges): Edges => new Map([...edges].filter(([id]) => isPassedThrough(id)));
  // Only these are worth a walk through their ancestors.
  const touched = reachableFrom(
    now.nodes.filter(hasNewEdge).map(({ id }) => id),
    throughOnly(dependentsOf(now)),
  );
  const passingNeeds = throughOnly(needs);
  const hasGained = (id: string) => {
    const ancestors = reachableFrom(oldNeeds.get(id) ?? [], oldNeeds);
    return [...reachableFrom(needs.get(id) ?? [], passingNeeds)].some(
      (need) => !isPassedThrough(need) && !ancestors.has(need),
    );
  };
  return new Set([...touched].filter((id) => oldNeeds.has(id) && !isPassedThrough(id) && hasGained(id)));
}
