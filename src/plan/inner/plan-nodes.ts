// The nodes that stand for another plan: what they hand down to its nodes, and what cannot be said of them.

import { rowOf, WORK, type Work } from "../attributes/table.ts";
import { attributeOf, type DotNode, isSet } from "../dot/graph.ts";
import { type FaultList, quoted } from "../faults.ts";
import { isMarker } from "../markers.ts";
import type { EdgeCondition, PlanNode } from "../plan.ts";

// What the nodes of an inner plan get from the node that stands for it: its `on` edges, and some of its attributes.

/** These mean the same for a plan as for each of its nodes. */
const HANDED_DOWN: readonly string[] = ["env", "pool", "retries", "retry_delay", "stall", "manual", "secrets"];

export interface HandedDown {
  /** What tells the node from every other, in any file. */
  readonly id: string;
  readonly on: readonly EdgeCondition[];
  readonly work: Work;
}

/** Defaults in `node [...]` do not reach into the other file. */
export function handedDownBy(id: string, node: DotNode, on: readonly EdgeCondition[], work: Work): HandedDown {
  const own = Object.entries(work).filter(([name]) => HANDED_DOWN.includes(name) && node.own.has(name));
  return { id, on, work: Object.fromEntries(own) };
}

/** Empty where nothing is handed down. A plan with `on` edges runs for those alone, so it is like no other. */
export function variantOf({ id, on, work }: HandedDown): string {
  const pairs = Object.entries(work).sort();
  return (pairs.length > 0 ? JSON.stringify(pairs) : "") + (on.length > 0 ? id : "");
}

export const withVariant = <T extends PlanNode>(node: T, variant: string): T =>
  node.marker && node.plan !== undefined && variant ? { ...node, variant: (node.variant ?? "") + variant } : node;

/** Every job gets the edges, not only the first ones: the dependents of a skipped node would still run. */
export function withHandedDown(node: PlanNode, given: HandedDown | undefined): PlanNode {
  if (!given) return node;
  const tails = given.on.map(([id]) => id);
  // It would pass the failure on as one that stops the jobs after it.
  if (node.marker)
    return { ...withVariant(node, variantOf(given)), needs: node.needs.filter((id) => !tails.includes(id)) };
  const own = Object.entries(node.work).filter(([, value]) => value !== undefined);
  const joined = (["env", "secrets"] as const).flatMap((name) =>
    given.work[name] && node.work[name] ? [[name, `${given.work[name]} ${node.work[name]}`]] : [],
  );
  const work: Work = { ...given.work, ...Object.fromEntries([...own, ...joined]) };
  if (tails.length === 0) return { ...node, work };
  // One `on=failure` edge is enough, so the outer failure must not call a handler of an inner one.
  const isHandler = node.on?.some(([, on]) => on === "failure");
  const on = given.on.map(([id, kind]): EdgeCondition => [id, isHandler ? "always" : kind]);
  return { ...node, work, needs: [...new Set([...node.needs, ...tails])], on: [...(node.on ?? []), ...on] };
}

// Tells which nodes stand for another plan, and refuses what cannot be said of such a node.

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
