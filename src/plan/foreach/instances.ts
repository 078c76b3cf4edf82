// Puts the instances of a `foreach` node in its place, and joins their edges. Pure.

import { dirname } from "node:path";
import { TeaError } from "../../text/diagnostic.ts";
import { shownLabel } from "../../text/formats/label-text.ts";
import { oneLine } from "../../text/printable.ts";
import { PLACEHOLDER } from "../../text/shell/slots.ts";
import { withPresetFilled } from "../attributes/task-settings.ts";
import { counted, quoted } from "../faults.ts";
import { oncePerPlan } from "../graph.ts";
import { MAX_EDGES } from "../limits.ts";
import { withPhases } from "../phases.ts";
import type { Instance, Job, Plan, PlanNode } from "../plan.ts";
import { withoutTeardowns } from "../teardowns.ts";
import { itemNamesIn } from "./axes.ts";

export interface Item {
  readonly values: Instance["values"];
  readonly names?: Instance["names"];
  /** The content of a `prompt_file` that is the item's own. */
  readonly prompt?: string | undefined;
  readonly story?: Instance["story"];
}

const instanceOf = (node: PlanNode) => (node.marker ? undefined : node.instance);

/** The id of the node as the plan's file has it. */
export const writtenId = (node: PlanNode) => instanceOf(node)?.of ?? node.id;

export const isDropped = (node: PlanNode) => instanceOf(node)?.dropped === true;

export const asDropped = (job: Job): Job => ({ ...job, instance: job.instance && { ...job.instance, dropped: true } });

export const itemValuesOf = ({ instance }: Job) => Object.fromEntries(instance?.values ?? []);

export function usesNames(text: string, names: readonly string[]): boolean {
  return [...text.matchAll(PLACEHOLDER)].some(([, name = ""]) => names.includes(name.trim()));
}

export function withValues(text: string, values: Item["values"]): string {
  return text.replace(PLACEHOLDER, (written, name: string) => new Map(values).get(name.trim()) ?? written);
}

export function instanceFor(template: Job, { values, names, prompt, story }: Item, isListed: boolean): Job {
  const {
    foreach: _,
    backlog,
    backlog_tag,
    ...work
  } = withPresetFilled(template.work, (text) => withValues(text, values));
  const shown = values.map(([name, value], index): [string, string] => [name, names?.[index] ?? value]);
  const suffix = `[${shown.map(([, value]) => value).join(",")}]`;
  const axes = values.map(([name]) => name);
  const named = (text: string) => (usesNames(text, axes) ? withValues(text, shown) : text + suffix);
  return {
    ...template,
    id: template.id + suffix,
    label: story?.title ?? named(template.label),
    shown: story?.title ?? named(shownLabel(template)),
    instance: {
      of: template.id,
      values,
      ...(names && { names }),
      ...(story && { story }),
      ...(isListed && { listed: true }),
    },
    work: { ...work, ...(work.cwd && { cwd: withValues(work.cwd, values) }), ...(prompt && { prompt }) },
  };
}

/** The nodes that stand for each written one. */
export function groupsOf<T extends PlanNode>(nodes: readonly T[]): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const node of nodes) if (!groups.get(writtenId(node))?.push(node)) groups.set(writtenId(node), [node]);
  return groups;
}

/** The same for a whole plan. */
export const groupsIn = oncePerPlan((nodes): ReadonlyMap<string, readonly PlanNode[]> => groupsOf(nodes));

/** By a written node and some names, its instances by their values for those names. */
const pairingsIn = oncePerPlan(() => new Map<string, Map<string, PlanNode[]>>());

const namesOf = (node: PlanNode | undefined) => (node && instanceOf(node)?.values.map(([name]) => name)) ?? [];

/**
 * The instances of the written node `of` that agree with this one on the names that the two share. There are none if they
 * share no name. `areSeveral` says that `of` has further names, even if those have only one value just now.
 */
export function partnersOf(plan: Plan, node: PlanNode, of: string): { partners: PlanNode[]; areSeveral: boolean } {
  const group = instanceOf(node) ? (groupsIn(plan).get(of) ?? []) : [];
  const theirs = namesOf(group.find((each) => instanceOf(each) && !isDropped(each)) ?? group.at(-1));
  const shared = theirs.filter((name) => namesOf(node).includes(name)).sort();
  if (shared.length === 0) return { partners: [], areSeveral: true };
  const keyOf = (each: PlanNode) => JSON.stringify(shared.map((name) => new Map(instanceOf(each)?.values).get(name)));
  const name = JSON.stringify([of, shared]);
  const byValues = pairingsIn(plan).get(name) ?? new Map<string, PlanNode[]>();
  if (byValues.size === 0)
    for (const each of group) if (!byValues.get(keyOf(each))?.push(each)) byValues.set(keyOf(each), [each]);
  pairingsIn(plan).set(name, byValues);
  const partners = (byValues.get(keyOf(node)) ?? []).filter((each) => isDropped(node) || !isDropped(each));
  return { partners, areSeveral: shared.length < theirs.length };
}

function refuseTwins(nodes: readonly PlanNode[]): void {
  const ids = new Set<string>();
  for (const { id } of nodes) {
    if (ids.has(id)) throw new TeaError(`Two nodes would have the id ${quoted(id)}`);
    ids.add(id);
  }
}

/**
 * `members` has, by written id, the nodes that take the place of all that stood for it. Their edges may name a written
 * node or any instance of it. It throws a `TeaError` for a plan that cannot be.
 */
export function withMembers(plan: Plan, members: ReadonlyMap<string, readonly Job[]>): Plan {
  if (members.size === 0) return plan;
  const left = new Map(members);
  // A run derives its teardowns anew from each plan.
  const placed = withoutTeardowns(plan).nodes.flatMap((node): readonly PlanNode[] => {
    const id = writtenId(node);
    const replacements = members.has(id) ? (left.get(id) ?? []) : [node];
    left.delete(id);
    return replacements;
  });
  refuseTwins(placed);
  const writtenIds = new Map(plan.nodes.map((node) => [node.id, writtenId(node)]));
  const written = (id: string) => writtenIds.get(id) ?? id;
  const groups = new Map([...groupsOf(placed)].map(([id, nodes]) => [id, nodes.map((node) => node.id)]));
  const ids = new Set(placed.map(({ id }) => id));
  const phaseSizes = new Map<number, number>();
  let edges = 0;
  const nodes = placed.map((node): PlanNode => {
    const standingFor = (id: string) => {
      const { partners } = partnersOf({ nodes: placed }, node, id);
      return partners.length > 0 ? partners.map((each) => each.id) : (groups.get(id) ?? []);
    };
    const [own, after = []] = [writtenId(node), instanceOf(node)?.story?.after];
    const needs = [
      ...[...new Set(node.needs.map(written))]
        .filter((id) => id !== own && !id.startsWith(`${own}[`))
        .flatMap(standingFor),
      ...after.map((id) => `${own}[${oneLine(id)}]`).filter((id) => ids.has(id)),
    ];
    edges += needs.length;
    if (edges > MAX_EDGES)
      throw new TeaError(`The instances would take the plan past its limit of ${counted(MAX_EDGES)} edges`);
    if (node.marker) return { ...node, needs };
    const index = phaseSizes.get(node.phase) ?? 0;
    phaseSizes.set(node.phase, index + 1);
    const on = [...new Map(node.on?.map(([id, kind]) => [written(id), kind]))].flatMap(([id, kind]) =>
      standingFor(id).map((need) => [need, kind] as const),
    );
    return { ...node, needs, index, ...(node.on && { on }) };
  });
  // Stories wait for each other, so a backlog takes as many phases as its longest chain.
  const hasStories = (each: PlanNode) => instanceOf(each)?.story !== undefined;
  return { ...plan, nodes: nodes.some(hasStories) || plan.nodes.some(hasStories) ? withPhases(nodes) : nodes };
}

/** For a NODE argument or a stored id: each id of a whole `foreach` node gives way to all that stand for it. */
export function withInstances(plan: Plan, ids: readonly string[]): string[] {
  const groups = groupsIn(plan);
  return ids.flatMap((id) => groups.get(id)?.map((node) => node.id) ?? id);
}

/** Where the globs of its `foreach` start: in its `cwd`, unless that depends on the item. */
export function listingFolder({ work: { cwd = ".", foreach }, origin }: Job): string {
  return usesNames(cwd, itemNamesIn(foreach)) ? dirname(origin?.file ?? ".") : cwd;
}

/** As scripts get it. */
export function instanceJson(node: PlanNode) {
  const instance = instanceOf(node);
  return instance && { of: instance.of, values: Object.fromEntries(instance.values) };
}
