// The lists that `foreach` nodes get during a run, and what their instances hand on. Pure.

import {
  asDropped,
  instanceFor,
  isDropped,
  listingFolder,
  pairingKey,
  withMembers,
  writtenId,
} from "../../plan/foreach/instances.ts";
import { needsOf, reachableFrom } from "../../plan/graph.ts";
import { scopeOf } from "../../plan/inner/scope.ts";
import { fillPlaceholders } from "../../plan/placeholders/placeholders.ts";
import type { Job, Plan } from "../../plan/plan.ts";
import { parseMapping } from "../../text/formats/exact-json.ts";
import type { EventOf, RunOptions } from "./events.ts";
import { teardownOf } from "./set-ups.ts";
import { hasBegun, liveAttempt, type NodeState, type RunState } from "./state.ts";

export function membersOf({ nodes }: RunState, id: string): NodeState[] {
  return [...nodes.values()].filter(({ job }) => writtenId(job) === id);
}

function listedMembersOf(state: RunState, id: string): NodeState[] {
  return membersOf(state, id).filter(({ job }) => !isDropped(job));
}

/** Two such nodes have the same list, unless something else comes between them. */
export function sharesList(one: Job, other: Job): boolean {
  const isSameFile = one.origin?.prefix === other.origin?.prefix;
  return isSameFile && one.work.foreach === other.work.foreach && listingFolder(one) === listingFolder(other);
}

/** What the list is written as, with the run's values. */
export function listText(template: Job, { input }: RunOptions): string {
  const { foreach = "", cwd } = template.work;
  return JSON.stringify([
    fillPlaceholders(foreach, scopeOf(template, { input: parseMapping(input) }), template).script,
    cwd,
  ]);
}

/** An attempt that is under way does not count: it may still write what is to be listed. */
function resultsOf({ attempts, timesUpToDate = 0 }: NodeState): number {
  return attempts.filter(({ ended, isReady }) => ended ?? isReady).length + timesUpToDate;
}

/**
 * A list holds while this stays the same: until something before the node runs, the list that it shares changes, or all
 * of it is started anew.
 */
export function basisOf(state: RunState, template: Job): string {
  const members = listedMembersOf(state, template.id);
  const before = reachableFrom(new Set(members.flatMap(({ job }) => job.needs)), needsOf(state.plan));
  const sharers = new Set<string>();
  let results = 0;
  for (const id of before) {
    const node = state.nodes.get(id);
    const other = node && state.templates.get(writtenId(node.job));
    if (other && sharesList(other, template)) sharers.add(other.id);
    else if (node) results += resultsOf(node);
  }
  const shared = [...sharers].sort().map((id) => listedMembersOf(state, id).map(({ job }) => job.id));
  const restarts = members.reduce((least, node) => Math.min(least, node.restarts), Infinity);
  return JSON.stringify([listText(template, state.options), results, restarts, shared]);
}

function hasLooseEnds(state: RunState, node: NodeState): boolean {
  const teardown = teardownOf(state, node.job.id);
  return Boolean(liveAttempt(node) ?? (teardown && (node.isSetUp || liveAttempt(teardown))));
}

/** Without items the node itself stays, to carry the result. So does an instance that still runs, or is set up. */
export function expandedPlan(state: RunState, { of, items }: Pick<EventOf<"expand">, "of" | "items">): Plan {
  const template = state.templates.get(of);
  if (!template) throw new Error(`node "${of}" has no foreach`);
  const jobs = items.length === 0 ? [template] : items.map((item) => instanceFor(template, item, true));
  const ids = new Set(jobs.map(({ id }) => id));
  const dropped = membersOf(state, of).filter((node) => !ids.has(node.job.id) && hasLooseEnds(state, node));
  // An instance that has begun keeps the work that it began with, which a resume compares.
  const kept = jobs.map((job) => {
    const node = state.nodes.get(job.id);
    return node?.job.instance?.of === of && hasBegun(node) ? { ...job, work: node.job.work } : job;
  });
  return withMembers(state.plan, new Map([[of, [...kept, ...dropped.map(({ job }) => asDropped(job))]]]));
}

/** Of a whole `foreach` node, `reader` gets those of its partner, or else a JSON array of each. */
export function outputsFor(state: RunState, reader: Job, id: string): ReadonlyMap<string, string> | undefined {
  const node = state.nodes.get(id);
  if (node && node.job.work.foreach === undefined) return node.outputs;
  const members = listedMembersOf(state, id);
  if (members.length === 0) return undefined;
  const key = pairingKey(reader);
  const partner =
    key && (isDropped(reader) ? membersOf(state, id) : members).find(({ job }) => pairingKey(job) === key);
  if (partner) return partner.outputs;
  const lists = new Map<string, string[]>();
  for (const { outputs } of members)
    for (const [name, value] of outputs) if (!lists.get(name)?.push(value)) lists.set(name, [value]);
  const arrays = [...lists].map(([name, values]) => [name, JSON.stringify(values)] as const);
  return node ? new EmptyLists() : new Map(arrays);
}

/** The outputs of a node that had nothing to run for. */
class EmptyLists extends Map<string, string> {
  override get(): string {
    return "[]";
  }
}
