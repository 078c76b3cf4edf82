// Tells which nodes stand for another plan, and refuses what cannot be said of such a node.

import { rowOf, WORK } from "../attributes/table.ts";
import { attributeOf, type DotNode, isSet } from "../dot/graph.ts";
import { type FaultList, quoted } from "../faults.ts";
import { isMarker } from "../markers.ts";
import { HANDED_DOWN } from "./handed-down.ts";

const REASONS: Readonly<Record<string, readonly [why: string, hint: string]>> = {
  cwd: ["its nodes work in that file's folder", "Write cwd on the nodes in that file."],
  backlog: ["its nodes are known before the run starts", "Write backlog on a node in that file."],
  foreach: ["its nodes are known before the run starts", "Write foreach on the nodes in that file."],
  always: ["its nodes would run even after one of them has failed", "Write on=always on the edges that lead to it."],
  allow_failure: ["its nodes would run even after one of them has failed", "Write it on those nodes that may fail."],
  timeout: ["only a single node has a time limit", "Write timeout in that file, or give this node a stall."],
  env: ["its nodes would read the placeholder as one of their own file", "Write that variable in that file."],
  approve: ["it runs nothing itself", "Put a gate before it, as a node of its own."],
};

/** An inherited `plan` yields to work that is written on the node. */
export function isPlanNode(node: DotNode): boolean {
  if (!attributeOf(node, "plan")) return false;
  return (
    node.own.has("plan") || !(isMarker(node) || WORK.some((name) => node.own.has(name) && attributeOf(node, name)))
  );
}

export function checkPlanNode(node: DotNode, faults: FaultList): void {
  for (const attribute of node.own.values()) {
    const { name, offset } = attribute;
    const row = rowOf(name);
    if (!row || name === "plan" || name === "description" || !isSet(attribute)) continue;
    const hasPlaceholder = name === "env" && attribute.value.includes("{{");
    if (HANDED_DOWN.includes(name) && !hasPlaceholder) continue;
    const what = hasPlaceholder ? "a placeholder in env" : name;
    const [why, hint] = REASONS[name] ?? [
      "it runs nothing itself",
      row.isWork
        ? `Move ${name} to a node of its own, or into that file.`
        : `Write ${name} in that file, on a node or as a default in node [...].`,
    ];
    faults.error({ message: `${quoted(node.id)} is a plan, so it cannot have ${what}: ${why}`, offset, hint });
  }
}
