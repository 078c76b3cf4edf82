// What the nodes of an inner plan get from the node that stands for it: its `on` edges, and some of its attributes.

import type { Work } from "../attributes/table.ts";
import type { DotNode } from "../dot/graph.ts";
import type { EdgeCondition, PlanNode } from "../plan.ts";

/** These mean the same for a plan as for each of its nodes. */
export const HANDED_DOWN: readonly string[] = ["env", "pool", "retries", "retry_delay", "stall", "manual", "secrets"];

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
