// Refuses the placeholders whose value could not reach a node as plain text, and warns of unknown ones.

import { nearName } from "../text/near-name.ts";
import { findSlots, isPosixShell } from "../text/shell/find-slots.ts";
import { PLACEHOLDER, type Slot } from "../text/shell/slots.ts";
import { MAX_SHELL_NESTING } from "../text/shell/word-scanner.ts";
import { type Attribute, attributeOf, type DotNode } from "./dot/graph.ts";
import { MAX_VALUE_BYTES } from "./limits.ts";
import {
  type Binding,
  type Input,
  inputBinding,
  isTooLong,
  keysReadDirectly,
  placeholderNames,
  resolver,
} from "./placeholders.ts";
import { SHELL_TEXT } from "./plan.ts";
import { counted, type Fault, quoted, type Report } from "./report.ts";

const PLAIN_NAME = /^[\p{L}_][\p{L}\p{N}_-]*$/u;
const INTEGER = /^[-+]?\d+$/;
const MOST_SUGGESTIONS = 100;

/** The offsets of `{{ id }}` and `{{ label }}` in arithmetic, which is sound for one node and not for another. */
type OwnInArithmetic = Map<string, number>;

export class PlaceholderCheck {
  readonly #input: Input;
  readonly #report: Report;
  readonly #resolve: (name: string) => Binding | undefined;
  /** A text that many nodes inherit is read once for each kind of shell. */
  readonly #read = { posix: new Map<Attribute, OwnInArithmetic>(), foreign: new Map<Attribute, OwnInArithmetic>() };
  readonly #checkedVariables = new Set<string>();
  readonly #checkedFolders = new Set<Attribute>();
  #suggestionsLeft = MOST_SUGGESTIONS;

  constructor(input: Input, report: Report) {
    this.#input = input;
    this.#report = report;
    this.#resolve = resolver(input);
  }

  check(node: DotNode, label: string, shell: string | undefined): void {
    this.#warnOfUnfilled(attributeOf(node, "cwd"));
    for (const attributeName of SHELL_TEXT) {
      const attribute = attributeOf(node, attributeName);
      if (!attribute) continue;
      const posix = isPosixShell(shell);
      const read = posix ? this.#read.posix : this.#read.foreign;
      const own = read.get(attribute) ?? this.#checkText(attribute, posix, shell ?? "");
      if (!node.own.has(attributeName)) read.set(attribute, own);
      for (const [name, offset] of own) {
        if (INTEGER.test(name === "id" ? node.id : label)) continue;
        this.#report.error(notAnInteger(name, this.#resolve(name)?.variable ?? name, offset));
        own.delete(name);
      }
    }
  }

  #checkText(attribute: Attribute, posix: boolean, shell: string): OwnInArithmetic {
    const { value: text, valueOffset } = attribute;
    const own: OwnInArithmetic = new Map();
    for (const key of keysReadDirectly(text, this.#input)) {
      this.#checkValue(key, inputBinding(key, this.#input), valueOffset);
    }
    if (!text.includes("{{")) return own;

    const places = placesInSource(attribute, this.#report.source.text);
    this.#warnOfUnknown(places.values());
    const slots = findSlots(text, posix, (name) => this.#resolve(name) !== undefined);
    if (!slots) {
      const message = `The ${attribute.name} is nested more than ${MAX_SHELL_NESTING} deep`;
      this.#report.error({ message, offset: valueOffset, hint: "Move it into a script file." });
    }
    const refused = new Set<string>();
    for (const slot of slots ?? []) {
      const binding = this.#resolve(slot.name);
      if (!binding || refused.has(slot.name)) continue;
      const offset = places.get(slot.end)?.offset ?? valueOffset;
      this.#checkValue(slot.name, binding, offset);
      if (slot.arithmetic && binding.value === undefined) own.set(slot.name, offset);
      const fault = slotFault(slot, binding, shell, offset);
      if (!fault) continue;
      this.#report.error(fault);
      refused.add(slot.name);
    }
    return own;
  }

  #warnOfUnfilled(cwd: Attribute | undefined): void {
    if (!cwd || this.#checkedFolders.has(cwd)) return;
    this.#checkedFolders.add(cwd);
    for (const { name, offset } of placesInSource(cwd, this.#report.source.text).values()) {
      if (!this.#resolve(name)) continue;
      const hint = "Placeholders work only in shell text. Use cd in the command.";
      this.#report.warn({ message: `{{ ${name} }} is not filled in here, and stays as written`, offset, hint });
    }
  }

  #warnOfUnknown(places: Iterable<{ name: string; offset: number }>): void {
    const seen = new Set<string>();
    for (const { name, offset } of places) {
      if (seen.has(name) || this.#resolve(name) || !PLAIN_NAME.test(name)) continue;
      seen.add(name);
      const near = this.#suggestionsLeft-- > 0 ? nearName(name, placeholderNames(this.#input)) : undefined;
      const hint = near ? `Did you mean ${quoted(near)}?` : `Give it one with --dot-input '{"${name}": "..."}'.`;
      this.#report.warn({ message: `{{ ${name} }} has no value, and stays as written`, offset, hint });
    }
  }

  #checkValue(name: string, { variable, value }: Binding, offset: number): void {
    if (value === undefined || this.#checkedVariables.has(variable)) return;
    this.#checkedVariables.add(variable);
    const tooLong = isTooLong(value);
    if (!tooLong && !value.includes("\0")) return;
    const problem = tooLong ? `is longer than ${counted(MAX_VALUE_BYTES)} bytes` : "holds a NUL character";
    const hint = `The environment variable ${variable} cannot carry it. Put it in a file, and pass the file's path.`;
    this.#report.error({ message: `The value of ${quoted(name)} ${problem}`, offset, hint });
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
