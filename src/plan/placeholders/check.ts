// Refuses the placeholders whose value could not reach a node as plain text, and warns of unknown ones.

import { nearName } from "../../text/near-name.ts";
import { findSlots, isPosixShell } from "../../text/shell/find-slots.ts";
import { PLACEHOLDER, type Slot } from "../../text/shell/slots.ts";
import { MAX_SHELL_NESTING } from "../../text/shell/word-scanner.ts";
import { rowOf } from "../attributes/table.ts";
import { type Attribute, attributeOf, type DotNode } from "../dot/graph.ts";
import { counted, type Fault, type FaultList, quoted } from "../faults.ts";
import { isPlanNode } from "../inner/plan-nodes.ts";
import { MAX_VALUE_BYTES } from "../limits.ts";
import { isMarker } from "../markers.ts";
import type { Binding, Input, Scope } from "./placeholders.ts";
import { INTEGER, isTooLong, placeholderNames, readDirectly, resolver, unfilledIn } from "./placeholders.ts";

// Says whether one node comes before another, without a table of all pairs.

class Ancestry {
  /** For each ancestor that was asked about, nodes known to come after it. They cut later searches short. */
  readonly #known = new Map<DotNode, Set<DotNode>>();

  isBefore(ancestor: DotNode, node: DotNode): boolean {
    const known = this.#known.get(ancestor) ?? new Set([ancestor]);
    this.#known.set(ancestor, known);
    const reached = new Set(node.needs.keys());
    for (const each of reached) {
      if (known.has(each)) return known.add(node).has(node);
      for (const need of each.needs.keys()) reached.add(need);
    }
    return false;
  }
}

const isPlainName = (name: string) => /^[\p{L}_][\p{L}\p{N}_-]*$/u.test(name);
const MOST_SUGGESTIONS = 100;
const NEVER_FILLED = ["cwd", "shell", "pool", "slurm", "copy", "protect"];
const NOT_YET_WRITTEN: ReadonlyMap<string, string> = new Map();

/** What is sound in a text for one node and not for another. Each is reported once, at its offset. */
interface PerNode {
  /** `id` and `label`. */
  readonly inArithmetic: Map<string, number>;
  /** The nodes whose outputs it uses. */
  readonly sources: Map<string, number>;
}

/** What the check must know of the plans inside the graph. */
export interface InnerNames {
  /** For a job of an inner plan, the node that stands for that plan. */
  ownerOf(id: string): DotNode | undefined;
  /** The graph's nodes that name this job, or one after it. */
  referencesAfter(id: string): DotNode[];
  ids(): string[];
}

export class PlaceholderCheck {
  readonly #scope: Scope;
  readonly #nodes: readonly DotNode[];
  readonly #faults: FaultList;
  readonly #resolve: (name: string) => Binding | undefined;
  readonly #ancestry = new Ancestry();
  /** A text that many nodes inherit is read once for each kind of shell. */
  readonly #read = { posix: new Map<Attribute, PerNode>(), foreign: new Map<Attribute, PerNode>() };
  readonly #checkedVariables = new Set<string>();
  readonly #checkedUnfilled = new Set<Attribute>();
  readonly #inner: InnerNames;
  #byId: Map<string, DotNode> | undefined;
  #suggestionsLeft = MOST_SUGGESTIONS;

  readonly #itemNames: readonly string[];

  /**
   * `itemNames` are those of a `foreach`. Their values are checked as each instance starts.
   */
  constructor(
    given: Input,
    nodes: readonly DotNode[],
    faults: FaultList,
    inner: InnerNames,
    itemNames: readonly string[],
  ) {
    this.#inner = inner;
    const input = { ...given, ...Object.fromEntries(itemNames.map((name) => [name, "0"])) };
    this.#itemNames = itemNames;
    this.#scope = { input, outputsOf: (id) => this.#node(id) && NOT_YET_WRITTEN };
    this.#nodes = nodes;
    this.#faults = faults;
    this.#resolve = resolver(this.#scope);
  }

  check(node: DotNode, label: string, shell: string | undefined, runsWorkflow: boolean): void {
    for (const name of NEVER_FILLED) this.#warnOfUnfilled(attributeOf(node, name));
    for (const attribute of [...node.own.values(), ...node.inherited.values()]) {
      const { name, value } = attribute;
      const kind = rowOf(name)?.text;
      if (!kind) continue;
      if (attributeOf(node, name) !== attribute || !/\{\{|TEA_/.test(value) || (runsWorkflow && name === "command"))
        continue;
      const posix = isPosixShell(shell);
      const read = posix ? this.#read.posix : this.#read.foreign;
      const perNode = read.get(attribute) ?? this.#checkText(attribute, kind === "shell", shell);
      if (!node.own.has(name)) read.set(attribute, perNode);
      this.#checkFor(node, label, perNode, name === "teardown", runsWorkflow);
    }
  }

  #node(id: string): DotNode | undefined {
    this.#byId ??= new Map(this.#nodes.map((node) => [node.id, node]));
    return this.#inner.ownerOf(id) ?? this.#byId.get(id);
  }

  #checkFor(
    node: DotNode,
    label: string,
    { inArithmetic, sources }: PerNode,
    seesOwnOutputs: boolean,
    runsWorkflow: boolean,
  ): void {
    for (const [name, offset] of inArithmetic) {
      if (INTEGER.test(name === "id" ? node.id : label)) continue;
      this.#faults.error(notAnInteger(name, this.#resolve(name)?.variable ?? name, offset));
      inArithmetic.delete(name);
    }
    for (const [id, offset] of sources) {
      const source = this.#node(id);
      if (!source || (seesOwnOutputs && source === node && source.id === id)) continue;
      const kind = isMarker(source, runsWorkflow) ? "marker" : source.id === id && isPlanNode(source) && "plan";
      const isBefore = (each: DotNode) => this.#ancestry.isBefore(each, node);
      if (!kind && (isBefore(source) || this.#inner.referencesAfter(id).some(isBefore))) continue;
      const [problem, hint] = kind
        ? [`which is a ${kind}`, `Name the node that writes it${kind === "plan" ? `, as ${id}/NODE` : ""}.`]
        : [
            "which is not one of its ancestors",
            `Outputs reach only descendants: ${quoted(source.id)} must come before ${quoted(node.id)}.`,
          ];
      this.#faults.error({ message: `${quoted(node.id)} uses an output of ${quoted(id)}, ${problem}`, offset, hint });
      sources.delete(id);
    }
  }

  #checkText(attribute: Attribute, isShell: boolean, shell: string | undefined): PerNode {
    const { value: text, valueOffset } = attribute;
    const perNode: PerNode = { inArithmetic: new Map(), sources: new Map() };
    const places = placesInSource(attribute, this.#faults.source.text);
    // `env` is read as a shell reads words, whatever the node's own shell is.
    const reader = attribute.name === "env" ? undefined : isShell && isPosixShell(shell) ? shell : false;
    this.#warnOfUnknown(text, places.values(), reader);
    const use = (name: string, binding: Binding | undefined, offset: number) => {
      if (binding?.output) perNode.sources.set(binding.output.node, offset);
      else if (binding && isShell) this.#checkValue(name, binding, offset);
    };
    if (!isShell) {
      for (const { name, offset } of places.values()) use(name, this.#resolve(name), offset);
      return perNode;
    }
    for (const [name, binding] of readDirectly(text, this.#scope)) use(name, binding, valueOffset);
    if (!text.includes("{{")) return perNode;
    const slots = findSlots(text, isPosixShell(shell), (name) => this.#resolve(name) !== undefined);
    if (!slots) {
      const message = `The ${attribute.name} is nested more than ${MAX_SHELL_NESTING} deep`;
      this.#faults.error({ message, offset: valueOffset, hint: "Move it into a script file." });
    }
    const refused = new Set<string>();
    for (const slot of slots ?? []) {
      const binding = this.#resolve(slot.name);
      if (!binding || refused.has(slot.name)) continue;
      const offset = places.get(slot.end)?.offset ?? valueOffset;
      use(slot.name, binding, offset);
      if (slot.arithmetic && binding.value === undefined && !binding.output)
        perNode.inArithmetic.set(slot.name, offset);
      const fault = slotFault(slot, binding, shell ?? "", offset);
      if (!fault) continue;
      this.#faults.error(fault);
      refused.add(slot.name);
    }
    return perNode;
  }

  #warnOfUnfilled(attribute: Attribute | undefined): void {
    if (!attribute?.value.includes("{{") || this.#checkedUnfilled.has(attribute)) return;
    this.#checkedUnfilled.add(attribute);
    for (const { name, offset } of placesInSource(attribute, this.#faults.source.text).values()) {
      if (!this.#resolve(name) && !isPlainName(name)) continue;
      if (attribute.name === "cwd" && this.#itemNames.includes(name)) continue;
      const hint = `Placeholders work only in shell text.${attribute.name === "cwd" ? " Use cd in the command." : ""}`;
      this.#faults.warn({ message: `{{ ${name} }} is not filled in here, and stays as written`, offset, hint });
    }
  }

  /** For shell text, `checkPlan` makes an error of it if the node is to run. `shell` is false for any other text. */
  #warnOfUnknown(text: string, places: Iterable<{ name: string; offset: number }>, shell: string | undefined | false) {
    const inShell = shell === false ? undefined : new Set(unfilledIn(text, { ...this.#scope, shell }));
    const seen = new Set<string>();
    for (const { name, offset } of places) {
      if (seen.has(name) || this.#resolve(name) || inShell?.has(name) === false) continue;
      seen.add(name);
      const near = this.#suggestionsLeft-- > 0 ? this.#nearPlaceholder(name) : undefined;
      if (!near && !inShell && !isPlainName(name)) continue;
      const hint = near
        ? `Did you mean ${quoted(near)}?`
        : `Give it one with --set ${name}=VALUE, or with defaults="${name}=VALUE" on the graph. {{ '{{' }} writes the braces themselves.`;
      const message = `{{ ${name} }} has no value${inShell ? "" : ", and stays as written"}`;
      this.#faults.warn({ message, offset, hint, unfilled: inShell && { name, text } });
    }
  }

  #nearPlaceholder(name: string): string | undefined {
    if (isPlainName(name)) return nearName(name, placeholderNames(this.#scope.input));
    const [, id, key] = /^([\w/-]+)(\.[\w-]+)$/.exec(name) ?? [];
    const near = id && nearName(id, [...this.#nodes.map((node) => node.id), ...this.#inner.ids()]);
    return near && near + key;
  }

  #checkValue(name: string, { variable, value }: Binding, offset: number): void {
    if (value === undefined || this.#checkedVariables.has(variable)) return;
    this.#checkedVariables.add(variable);
    const tooLong = isTooLong(value);
    if (!tooLong && !value.includes("\0")) return;
    const problem = tooLong ? `is longer than ${counted(MAX_VALUE_BYTES)} bytes` : "holds a NUL character";
    const hint = `The environment variable ${variable} cannot carry it. Put it in a file, and pass the file's path.`;
    this.#faults.error({ message: `The value of ${quoted(name)} ${problem}`, offset, hint });
  }
}

function slotFault(slot: Slot, { variable, value }: Binding, shell: string, offset: number): Fault | undefined {
  const placeholder = `{{ ${slot.name} }}`;
  if (slot.quoting === "quoted-heredoc") {
    const hint = `Read the environment variable ${variable} there, or take the quotes off the heredoc's delimiter.`;
    return { message: `${placeholder} cannot be filled in inside a quoted heredoc`, offset, hint };
  }
  if (slot.quoting === "foreign") {
    const message = `${placeholder} cannot be filled in for ${quoted(shell)}, which is not a POSIX shell`;
    return { message, offset, hint: `Read the environment variable ${variable} in its place.` };
  }
  return slot.arithmetic && value !== undefined && !INTEGER.test(value)
    ? notAnInteger(slot.name, variable, offset)
    : undefined;
}

function notAnInteger(name: string, variable: string, offset: number): Fault {
  return {
    message: `{{ ${name} }} is used in arithmetic, but its value is not an integer`,
    offset,
    hint: `The shell would run it as code there. Give an integer, or check $${variable} and use that.`,
  };
}

/** Each `{{ ... }}` by where it ends in the value, with its place in the file. Escapes make the two drift apart. */
function placesInSource({ value, valueOffset, valueEnd }: Attribute, source: string) {
  const decoded = [...value.matchAll(PLACEHOLDER)];
  const written = [...source.slice(valueOffset, valueEnd).matchAll(PLACEHOLDER)];
  const places = new Map<number, { name: string; offset: number }>();
  decoded.forEach(({ 0: whole, 1: name = "", index }, nth) => {
    const within = written.length === decoded.length ? (written[nth]?.index ?? 0) : 0;
    places.set(index + whole.length, { name: name.trim(), offset: valueOffset + within });
  });
  return places;
}
