// Gives each node its phase, and finds cycles on the way. It keeps its own stack: a chain may be 100,000 long.

import type { DotNode } from "./dot/graph.ts";
import { type Fault, type FaultList, quoted } from "./faults.ts";
import type { PlanNode } from "./plan.ts";

interface Visit {
  readonly node: DotNode;
  readonly unseen: Iterator<DotNode, undefined>;
  highestNeed: number;
}

/** A marker gets the highest phase before it, or 0. Of cycles that share a node, one is reported. */
export function assignPhases(
  nodes: readonly DotNode[],
  markers: ReadonlySet<DotNode>,
  faults: FaultList | undefined,
): Map<DotNode, number> {
  const phases = new Map<DotNode, number>();
  const path: Visit[] = [];
  const placeOnPath = new Map<DotNode, number>();
  // A cycle that starts on the path before this place runs through one that was reported.
  let unreportedFrom = 0;
  const enter = (node: DotNode) => {
    placeOnPath.set(node, path.length);
    path.push({ node, unseen: node.needs.keys(), highestNeed: 0 });
  };

  for (const root of nodes) {
    if (!phases.has(root)) enter(root);
    for (let visit = path.at(-1); visit; visit = path.at(-1)) {
      const need = visit.unseen.next().value;
      if (!need) {
        const phase = visit.highestNeed + (markers.has(visit.node) ? 0 : 1);
        phases.set(visit.node, phase);
        path.pop();
        unreportedFrom = Math.min(unreportedFrom, path.length);
        const dependent = path.at(-1);
        if (dependent) dependent.highestNeed = Math.max(dependent.highestNeed, phase);
        continue;
      }
      const phase = phases.get(need);
      const place = placeOnPath.get(need);
      if (phase !== undefined) {
        visit.highestNeed = Math.max(visit.highestNeed, phase);
      } else if (place === undefined) {
        enter(need);
      } else if (place >= unreportedFrom) {
        faults?.error(
          cycleFault([
            need,
            ...path
              .slice(place)
              .map(({ node }) => node)
              .reverse(),
          ]),
        );
        unreportedFrom = path.length;
      }
    }
  }
  return phases;
}

/** `cycle` follows the arrows and ends where it began. The fault points at the edge written last, which closed it. */
function cycleFault(cycle: readonly DotNode[]): Fault {
  let offset = 0;
  let tail: DotNode | undefined;
  for (const head of cycle) {
    if (tail) offset = Math.max(offset, head.needs.get(tail) ?? 0);
    tail = head;
  }
  const names = cycle.map(({ id }) => (/^[\p{L}\p{N}_]{1,80}$/u.test(id) ? id : quoted(id)));
  const hint = "Remove one of these edges: no node on a cycle can start.";
  return { message: `The plan has a cycle: ${names.join(" -> ")}`, offset, hint };
}

/** For nodes that were put together from several graphs, each of them without a cycle. */
export function withPhases(nodes: readonly PlanNode[], faults?: FaultList): PlanNode[] {
  const none = new Map<string, never>();
  const vertices = new Map(
    nodes.map(({ id }): [string, DotNode] => [id, { id, offset: 0, own: none, inherited: none, needs: new Map() }]),
  );
  const all = (ids: readonly string[]) => ids.flatMap((id) => vertices.get(id) ?? []);
  for (const { id, needs } of nodes) for (const need of all(needs)) vertices.get(id)?.needs.set(need, 0);
  const markers = new Set(all(nodes.flatMap(({ id, marker }) => (marker ? id : []))));
  const phases = new Map([...assignPhases([...vertices.values()], markers, faults)].map(([{ id }, at]) => [id, at]));
  const sizes = new Map<number, number>();
  return nodes.map((node) => {
    if (node.marker) return node;
    const phase = phases.get(node.id) ?? 1;
    const index = sizes.get(phase) ?? 0;
    sizes.set(phase, index + 1);
    return { ...node, phase, index };
  });
}
