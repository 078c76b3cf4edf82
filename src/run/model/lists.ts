// The lists that `foreach` nodes get during a run, and the values and outputs that a node's placeholders stand for. Pure.

import { groupsIn, isDropped, listingFolder, partnersOf } from "../../plan/foreach/instances.ts";
import { scopeOf } from "../../plan/inner/scope.ts";
import { realId } from "../../plan/inner/shared.ts";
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

/** Of a whole `foreach` node, `reader` gets those of its one partner, or else a JSON array of its partners' or of all. */
function outputsFor(state: RunState, reader: Job, named: string, outputsOf: OutputsOfNode): Outputs | undefined {
  const id = realId(state.plan, named);
  const { partners, areSeveral } = partnersOf(state.plan, reader, id);
  const single = state.nodes.get((areSeveral ? undefined : partners[0]?.id) ?? id);
  if (single && single.job.work.foreach === undefined) return outputsOf(single);
  const instances =
    partners.length > 0
      ? partners.flatMap((each) => state.nodes.get(each.id) ?? [])
      : membersOf(state, id).filter(({ job }) => job.instance && !isDropped(job));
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

/** The run was asked for it, or for the `foreach` or `plan` node that it is a part of. */
export const isNamed = ({ only = [] }: Pick<RunOptions, "only">, job: Job) =>
  only.some((id) => id === job.id || id === job.instance?.of || job.origin?.prefix.startsWith(`${id}/`));

/** What it gets as `"$@"`. */
export const argumentsOf = (options: RunOptions, job: Job) =>
  options.args && isNamed(options, job) ? options.args : undefined;
