// Reads the graph's `pools="db=2, gpu=4"`.

import { nearName } from "../../text/near-name.ts";
import type { DotGraph } from "../dot/graph.ts";
import { isSet } from "../dot/graph.ts";
import { type FaultList, quoted } from "../faults.ts";
import type { PlanNode, Pool } from "../plan.ts";

export function readPools(graph: DotGraph, nodes: readonly PlanNode[], faults: FaultList): Pool[] {
  const lists = graph.otherAttributes.filter(({ owner, attribute }) => owner === "graph" && attribute.name === "pools");
  const written = lists.pop();
  if (!written) return [];
  for (const { attribute } of lists) {
    if (!isSet(attribute) || attribute.value === written.attribute.value) continue;
    const hint = 'Only the last one counts. Write one list, as in pools="db=2, gpu=4".';
    faults.warn({ message: "These pools have no effect, since others follow", offset: attribute.offset, hint });
  }
  const { value, valueOffset: offset } = written.attribute;
  const used = new Set(nodes.flatMap((node) => (node.marker ? [] : (node.work.pool ?? []))));
  const pools = new Map<string, Pool>();
  for (const entry of value.replace(/\s*=\s*/g, "=").match(/[^\s,;]+/g) ?? []) {
    const [, name, size] = /^([^=]+)=(0*[1-9]\d{0,8})$/.exec(entry) ?? [];
    if (name === undefined) {
      const hint = 'Give each pool a size of 1 or more, as in pools="db=2, gpu=4".';
      faults.error({ message: `${quoted(entry)} is not a pool with its size`, offset, hint });
    } else if (pools.has(name)) {
      faults.error({ message: `The pool ${quoted(name)} is given two sizes`, offset, hint: "Keep one." });
    } else {
      pools.set(name, { name, size: Number(size) });
      if (used.has(name)) continue;
      const near = nearName(name, used);
      const hint = near ? `Did you mean ${quoted(near)}?` : `Put nodes in it with pool=${quoted(name)}.`;
      faults.warn({ message: `No node is in the pool ${quoted(name)}`, offset, hint });
    }
  }
  return [...pools.values()];
}
