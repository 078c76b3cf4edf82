// The lists that `foreach` nodes get during a run, and the values and outputs that a node's placeholders stand for. Pure.

import { groupsIn, isDropped, listingFolder, partnerOf } from "../../plan/foreach/instances.ts";
import { scopeOf } from "../../plan/inner/scope.ts";
import type { Scope } from "../../plan/placeholders/placeholders.ts";
import type { Job } from "../../plan/plan.ts";
import { type Mapping, parseMapping } from "../../text/formats/exact-json.ts";
import type { RunOptions } from "./events.ts";
import type { NodeState, Outputs, RunState } from "./state.ts";

export function membersOf({ plan, nodes }: RunState, id: string): NodeState[] {
  return (groupsIn(plan).get(id) ?? []).flatMap((member) => nodes.get(member.id) ?? []);
}

/** Two such nodes have the same list, unless something else comes between them. */
export function sharesList(one: Job, other: Job): boolean {
  const isSameFile = one.origin?.prefix === other.origin?.prefix;
  return (
    isSameFile &&
    (one.work.backlog ?? other.work.backlog) === undefined &&
    one.work.foreach === other.work.foreach &&
    listingFolder(one) === listingFolder(other)
  );
}

const parsedInputs = new WeakMap<RunOptions, Mapping>();

export function inputOf(options: RunOptions): Mapping {
  const input = parsedInputs.get(options) ?? parseMapping(options.input);
  parsedInputs.set(options, input);
  return input;
}

type OutputsOfNode = (node: NodeState) => Outputs;

/** The outputs of a node that had nothing to run for. */
class EmptyLists extends Map<string, string> {
  override get(): string {
    return "[]";
  }
}

/** Of a whole `foreach` node, `reader` gets those of its partner, or else a JSON array of each. */
function outputsFor(state: RunState, reader: Job, id: string, outputsOf: OutputsOfNode): Outputs | undefined {
  const single = state.nodes.get(partnerOf(state.plan, reader, id)?.id ?? id);
  if (single && single.job.work.foreach === undefined) return outputsOf(single);
  const instances = membersOf(state, id).filter(({ job }) => job.instance && !isDropped(job));
  if (instances.length === 0) return single && new EmptyLists();
  const lists = new Map<string, string[]>();
  for (const node of instances)
    for (const [name, value] of outputsOf(node)) if (!lists.get(name)?.push(value)) lists.set(name, [value]);
  return new Map([...lists].map(([name, values]) => [name, JSON.stringify(values)]));
}

/** Where the placeholders of a node find their values. Ids are those of the whole plan; see `scopeOf`. */
export function runScope(state: RunState, reader: Job, outputsOf: OutputsOfNode = (node) => node.outputs): Scope {
  return { input: inputOf(state.options), outputsOf: (id) => outputsFor(state, reader, id, outputsOf) };
}

/** The same as the node sees it, with its item and the ids of its own file. */
export const nodeScope = (...parts: Parameters<typeof runScope>) => scopeOf(parts[1], runScope(...parts));
