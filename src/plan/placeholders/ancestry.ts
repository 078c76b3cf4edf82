// Says whether one node comes before another, without a table of all pairs.
import type { DotNode } from "../dot/graph.ts";

export class Ancestry {
  /** For each ancestor that was asked about, nodes known to come after it. They cut later searches short. */
  readonly #known = new Map<DotNode, Set<DotNode>>();

  isBefore(ancestor: DotNode, node: DotNode): boolean {
    const known = this.#known.get(ancestor) ?? new Set([ancestor]);
    this.#known.set(ancestor, known);
    const reached = new Set(node.needs.keys());
    for (const each of reached) {
      if (known.has(each)) return known.add(node).has(node);
      for (const need of each.needs.keys()) reached.add(need);
    }
    return false;
  }
}
