// What a result rests on, and how two such bases differ. Pure. docs/results.md has the rules in a user's words.

import { ATTRIBUTES, type AttributeName } from "../../plan/attributes/table.ts";
import { meaningOf } from "../../plan/backlog/item.ts";
import type { AddedVariables } from "../../plan/dotenv.ts";
import { writtenId } from "../../plan/foreach/instances.ts";
import { nodesById } from "../../plan/graph.ts";
import { realId } from "../../plan/inner/shared.ts";
import { bindingsIn } from "../../plan/placeholders/placeholders.ts";
import { hasGenerates, isOnlyAGate, isSetUp, type Job, type PlanNode } from "../../plan/plan.ts";
import { digestOf } from "../../system/files/replace-file.ts";
import { formatJson } from "../../text/formats/exact-json.ts";
import { splitWords } from "../../text/shell/words.ts";
import type { Basis } from "../model/events.ts";
import { argumentsOf, inputOf, membersOf, nodeScope } from "../model/lists.ts";
import type { NodeState, RunState } from "../model/state.ts";

type Pairs = NonNullable<Basis["values"]>;

const USES_LABEL = /\{\{\s*label\s*\}\}|TEA_LABEL/;
/** A key that has expired and been replaced makes nothing wrong that was made with it. */
const CREDENTIAL = /(?:^|_)(?:TOKEN|SECRET|PASS(?:WORD|WD|PHRASE)|(?:API|ACCESS|SECRET|PRIVATE)_?KEY(?:_ID)?)$/i;

const short = (value: unknown) => digestOf(JSON.stringify(value ?? null)).slice(0, 12);
const digests = (values: Iterable<readonly [string, unknown]>): Pairs =>
  [...values].sort(([a], [b]) => (a < b ? -1 : 1)).map(([name, value]) => [name, short(value)]);

/** See `Result`. */
export const givenOutputs = (node: NodeState) => node.result?.outputs ?? node.outputs;

/** The placeholders in these attributes, by name. */
function bindingsOf(state: RunState, job: Job, names: readonly string[]) {
  return names.flatMap((name) => {
    const [text, kind] = [job.work[name as AttributeName], ATTRIBUTES[name as AttributeName].text];
    if (!kind || typeof text !== "string" || !(text.includes("{{") || text.includes("TEA_"))) return [];
    const shell = kind === "shell" ? { program: job.work.shell } : undefined;
    return [...bindingsIn(text, nodeScope(state, job, givenOutputs), shell)];
  });
}

export const namesUsedIn = (...parts: Parameters<typeof bindingsOf>) => bindingsOf(...parts).map(([name]) => name);

/** The part that the plan and the run give. A list rests only on where it comes from. */
export function basisOf(state: RunState, job: Job): Basis {
  const isList = job.work.foreach !== undefined;
  const workflow = isList ? undefined : state.options.workflow;
  const attributes = Object.entries(job.work).filter(([name, value]) => {
    if (isList) return ["foreach", "cwd", "backlog", "backlog_tag"].includes(name);
    return value !== undefined && !ATTRIBUTES[name as AttributeName].keepsSuccess;
  });
  const used = bindingsOf(state, job, Object.keys(Object.fromEntries(attributes)));
  const work = new Map<string, unknown>(attributes);
  if (workflow) work.set("workflow", workflow).delete("command");
  if (workflow || attributes.some(([, text]) => USES_LABEL.test(`${text}`))) work.set("label", job.label);
  const args = isList ? undefined : argumentsOf(state.options, job);
  if (args) work.set("arguments", args);
  if (job.instance?.story) work.set("story", meaningOf(job.instance.story.text));
  // Not the tails, which change with the list of a `foreach`.
  if (job.on && !isList) work.set("on", [...new Set(job.on.map(([, kind]) => kind))].sort());
  if (job.work.merge === "never" && job.work.sandbox === "worktree" && !isList) work.set("merge", "never");
  const values = new Map(used.map(([name, { value }]) => [name, value]));
  // A prompt that a node has yet to write may use any of them.
  const hasLatePrompt = job.work.prompt !== undefined && job.work.prompt === job.work.prompt_file?.trim() && !isList;
  if (workflow || hasLatePrompt)
    for (const [name, value] of Object.entries(inputOf(state.options))) values.set(name, formatJson(value));
  return { work: digests(work), values: values.size > 0 ? digests(values) : undefined };
}

type Variables = Readonly<Record<string, string | undefined>>;

export const hasVariables = ({ work }: Job) => (work.env ?? work.dotenv ?? work.sources_env) !== undefined;

/** Those of `env`, `dotenv` and `sources_env`, as the node gets them. A node with sources vouches for each of them. */
export function variablesBasis({ work }: Job, { env, dotenv }: AddedVariables, environment: Variables): Partial<Basis> {
  const names = [...Object.keys({ ...dotenv, ...env }), ...(splitWords(work.sources_env ?? "") ?? [])];
  const seen = Object.fromEntries(names.map((name) => [name, env[name] ?? environment[name] ?? dotenv[name]]));
  const counts = (name: string) => work.sources !== undefined || !(name in dotenv && CREDENTIAL.test(name));
  const sorted = (all: Variables) => {
    const names = Object.keys(all).filter(counts);
    return Object.fromEntries(names.sort().map((name) => [name, all[name] ?? null]));
  };
  const variables = digestOf(JSON.stringify([sorted(dotenv), sorted(seen)]));
  return { variables, variable_names: digests(Object.entries(sorted(seen))) };
}

/** The names that only one of the two has, or that they give different digests. */
export function differing(before: Pairs = [], now: Pairs = []): string[] {
  const [old, present] = [new Map(before), new Map(now)];
  return [...new Set([...present.keys(), ...old.keys()])].filter((name) => old.get(name) !== present.get(name));
}

/** For work that rests on only a part of its node's basis. */
export interface BasisPart {
  readonly attributes: readonly string[];
  readonly values: readonly string[];
}

/** In words, the first attribute, value or variable that differs. Variables that could not be read are passed over. */
export function changeIn(before: Basis, now: Basis, part?: BasisPart): string | undefined {
  const attribute = differing(before.work, now.work).find((name) => !part || part.attributes.includes(name));
  if (attribute !== undefined) return `its ${attribute === "on" ? "edge's on" : attribute} changed`;
  const had = new Map(before.values);
  const value = differing(before.values, now.values).find(
    (name) => !part || (had.has(name) && part.values.includes(name)),
  );
  if (value !== undefined) return `the value of {{ ${value} }} changed`;
  if (!before.variables || before.variables === now.variables) return undefined;
  const read = new Map(now.variable_names);
  const names = before.variable_names ? differing(before.variable_names, now.variable_names) : [];
  const name = names.find((each) => now.variables || read.has(each));
  return name === undefined ? now.variables && "its variables changed" : `its variable ${name} changed`;
}

/** It is the same for as long as its own basis is, however often it starts. */
export function isKnownByBasis({ job: { work }, progress }: NodeState): boolean {
  if (progress.status === "skipped" && progress.reason !== "upstream") return false;
  return work.service === true || (work.teardown !== undefined && work.refill === false);
}

/** Each failure is a new one for its handler, whatever files it leaves. */
export const isKnownByFiles = ({ job, progress }: NodeState) => hasGenerates(job.work) && progress.status !== "failed";

export const digestOfBasis = ({ work, values, variables, sources }: Basis) => short([work, values, variables, sources]);

/** The written nodes whose outputs make the list of an instance. */
function listersOf(state: RunState, { instance }: Job): string[] {
  const template = instance && state.lists.get(instance.of)?.template;
  if (!template) return [];
  const listers: string[] = [];
  const { input } = nodeScope(state, template);
  const outputsOf = (name: string) => {
    const id = realId(state.plan, (template.origin?.prefix ?? "") + name);
    return membersOf(state, id).length > 0 && listers.push(id) ? new Map() : undefined;
  };
  bindingsIn(template.work.foreach ?? "", { input, outputsOf });
  return listers;
}

/** Nodes behind one marker have the same dependencies. Without this, many before it and many after would be quadratic. */
const known = new WeakMap<RunState, { clock: number; byNeeds: Map<string, NodeState[]> }>();

/**
 * The nodes whose changes reach this one. Markers, gates and nodes that were skipped pass on what came before them. So does
 * the lister of an instance, which rests on its item, unless the lister is a set-up or names files that it writes.
 */
export function dependenciesOf(state: RunState, job: Job): NodeState[] {
  const memo = known.get(state)?.clock === state.clock ? known.get(state) : undefined;
  const { byNeeds } = memo ?? { byNeeds: new Map<string, NodeState[]>() };
  if (!memo) known.set(state, { clock: state.clock, byNeeds });
  const listers = listersOf(state, job);
  // Any other node waits until what a failure has stopped has run.
  const outlastsStop = job.work.always === true || job.on !== undefined;
  const key = JSON.stringify([job.needs, listers, outlastsStop]);
  const found = byNeeds.get(key) ?? [];
  if (byNeeds.has(key)) return found;
  const isSilent = (each: PlanNode) =>
    each.marker ||
    isOnlyAGate(each.work) ||
    each.work.foreach !== undefined ||
    (listers.includes(writtenId(each)) && !hasGenerates(each.work) && !isSetUp(each.work));
  const reached = new Set(job.needs);
  for (const id of reached) {
    const [planned, node] = [nodesById(state.plan).get(id), state.nodes.get(id)];
    if (!planned) continue;
    if (node && !isSilent(planned)) found.push(node);
    const isSkipped = node?.progress.status === "skipped" && (outlastsStop || node.progress.reason !== "upstream");
    if (!node || isSilent(planned) || isKnownByBasis(node) || isSkipped)
      for (const need of planned.needs) reached.add(need);
  }
  byNeeds.set(key, found);
  return found;
}
