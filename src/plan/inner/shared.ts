// An inner plan that is reached twice, with the same attributes, is there once. Pure.
//
// In a monorepo, `web` and `cli` both name `../core/plan.dot`. Its nodes stay under the shortest of its ids, such as
// `web/core`. At each other place only the marker stays, with `sameAs`, so `cli/core/build` still names the one job.

import { nodesById, oncePerPlan, reachableFrom } from "../graph.ts";
import type { Marker, Plan, PlanNode } from "../plan.ts";

const isPlan = (node: PlanNode): node is Marker & { plan: string } => node.marker && node.plan !== undefined;

const aliasesIn = oncePerPlan(
  (nodes) => new Map(nodes.flatMap((node) => (node.marker && node.sameAs ? [[node.id, node.sameAs] as const] : []))),
);

/** The ids of the plans that an id lies in, the outermost first. */
const plansAround = (id: string) => [...id.matchAll(/\//g)].map(({ index }) => id.slice(0, index));

function resolved(id: string, aliases: ReadonlyMap<string, string>): string {
  const around = aliases.size > 0 ? plansAround(id).find((each) => aliases.has(each)) : undefined;
  return around === undefined ? id : resolved(aliases.get(around) + id.slice(around.length), aliases);
}

/** The id under which the plan has a node that may have been named by way of a shared plan. */
export const realId = (plan: Plan, id: string) => resolved(id, aliasesIn(plan));

/** Tells the ids that belong to the plan of this marker, wherever its shared parts are. */
export function isPartOf(plan: Plan, markerId: string): (id: string) => boolean {
  const [wholes, aliases] = [new Set([markerId]), aliasesIn(plan)];
  for (const whole of wholes)
    for (const [id, sameAs] of aliases) if (id === whole || id.startsWith(`${whole}/`)) wholes.add(sameAs);
  return (id) => plansAround(id).some((each) => wholes.has(each));
}

/** Tells the ids of the shared plans that also have a place outside these nodes, and are not themselves among them. */
export function isSharedBeyond(plan: Plan, ids: readonly string[]): (id: string) => boolean {
  const places = new Map<string, string[]>();
  for (const [id, home] of aliasesIn(plan)) places.set(home, [...(places.get(home) ?? [home]), id]);
  const isOutside = (place: string) => !plansAround(place).some((each) => ids.includes(each));
  const isKept = (all: string[]) => all.some(isOutside) && !all.some((place) => ids.includes(place));
  const parts = [...places].flatMap(([home, all]) => (isKept(all) ? isPartOf(plan, home) : []));
  return (id) => !ids.includes(id) && parts.some((isPart) => isPart(id));
}

/** `fileOf` gives one name for all the paths of a file. */
function aliasesFor(nodes: readonly PlanNode[], fileOf: (path: string) => string, earlier?: Plan): Map<string, string> {
  const homes = new Set(earlier?.nodes.flatMap((node) => (isPlan(node) && !node.sameAs ? node.id : [])));
  const order = (a: Marker, b: Marker) =>
    Number(homes.has(b.id)) - Number(homes.has(a.id)) || plansAround(a.id).length - plansAround(b.id).length;
  const [first, aliases] = [new Map<string, string>(), new Map<string, string>()];
  for (const marker of nodes.filter(isPlan).sort(order)) {
    if (plansAround(marker.id).some((each) => aliases.has(each))) continue;
    const key = JSON.stringify([fileOf(marker.plan), marker.variant]);
    const sameAs = marker.sameAs ?? first.get(key);
    if (sameAs === undefined) first.set(key, marker.id);
    else aliases.set(marker.id, sameAs);
  }
  return aliases;
}

export function withSharedOnce(all: readonly PlanNode[], fileOf: (path: string) => string, earlier?: Plan): PlanNode[] {
  const aliases = aliasesFor(all, fileOf, earlier);
  if (aliases.size === 0) return [...all];
  const real = (id: string) => resolved(id, aliases);
  const whole = (id: string): string => (aliases.has(id) ? whole(real(aliases.get(id) ?? "")) : id);
  const kept = all.filter(({ id }) => real(id) === id);
  const needs = new Map(kept.map((node) => [node.id, [...new Set(node.needs.map(real))]]));
  for (const id of aliases.keys()) {
    const outside =
      nodesById({ nodes: all })
        .get(id)
        ?.needs.filter((need) => !need.startsWith(`${id}/`)) ?? [];
    needs.set(id, [...new Set([whole(id), ...outside.map(real)])]);
  }
  // A shared node waits for all that it waited for in any of its places. What comes after it in another, it cannot wait
  // for. The marker of that place does, and so keeps the order for what follows there.
  for (const node of all) {
    const place = plansAround(node.id).find((each) => aliases.has(each));
    if (place === undefined) continue;
    const isOutside = (need: string) => !need.startsWith(`${place}/`) && !(node.marker && need === node.sameAs);
    for (const need of node.needs.filter(isOutside).map(real)) {
      const before = reachableFrom([need], needs);
      const waiter = needs.get([real(node.id), place].find((id) => !before.has(id)) ?? "");
      if (waiter && !waiter.includes(need)) waiter.push(need);
    }
  }
  return kept.map((node): PlanNode => {
    const own = { needs: needs.get(node.id) ?? [] };
    if (node.marker) return { ...node, ...own, ...(aliases.has(node.id) && { sameAs: whole(node.id) }) };
    return { ...node, ...own, ...(node.on && { on: node.on.map(([id, kind]) => [real(id), kind] as const) }) };
  });
}
