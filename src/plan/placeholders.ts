// Turns `{{ name }}` in shell text into a reference to an environment variable, so that no value is read as code.

import { formatJson } from "../text/exact-json.ts";
import { findSlots, isPosixShell } from "../text/shell/find-slots.ts";
import { referenceTo } from "../text/shell/slots.ts";
import { MAX_VALUE_BYTES } from "./limits.ts";

export type Input = Readonly<Record<string, unknown>>;

/** What a placeholder stands for. */
export interface Binding {
  readonly variable: string;
  /** Undefined for the variables that every node has anyway. */
  readonly value?: string;
}

const INPUT_PREFIX = "TEA_INPUT_";
const INPUT_VARIABLE = /TEA_INPUT_\w+/g;
// An escape is `__`, a hex code and `_`. A `_` that could be taken for the start of one is escaped too.
const NEEDS_ESCAPE = /\W|_(?![A-Za-z0-9]|$)/g;
const ESCAPE = /__([0-9a-f]{1,4})_/g;
const NODE_VARIABLES = new Map([
  ["label", "TEA_LABEL"],
  ["id", "TEA_NODE"],
]);

/** For text that `readPlan` accepted with the same input. `variables` leaves out `TEA_LABEL` and `TEA_NODE`. */
export function bindPlaceholders(
  text: string,
  { input, shell }: { input: Input; shell: string | undefined },
): { script: string; variables: Record<string, string> } {
  const variables: Record<string, string> = {};
  for (const key of keysReadDirectly(text, input)) variables[inputVariable(key)] = asText(input[key]);
  const resolve = resolver(input);
  let script = "";
  let copied = 0;
  for (const slot of findSlots(text, isPosixShell(shell), (name) => resolve(name) !== undefined) ?? []) {
    const binding = resolve(slot.name);
    const reference = binding && referenceTo(binding.variable, slot);
    if (!binding || reference === undefined) continue;
    if (binding.value !== undefined) variables[binding.variable] = binding.value;
    script += text.slice(copied, slot.start) + reference;
    copied = slot.end;
  }
  return { script: script + text.slice(copied), variables };
}

/** The one place that says which names are placeholders. */
export function resolver(input: Input): (name: string) => Binding | undefined {
  const bindings = new Map<string, Binding>();
  for (const [name, variable] of NODE_VARIABLES) bindings.set(name, { variable });
  return (name) => {
    if (!bindings.has(name) && Object.hasOwn(input, name)) bindings.set(name, inputBinding(name, input));
    return bindings.get(name);
  };
}

export function inputBinding(key: string, input: Input): Binding {
  return { variable: inputVariable(key), value: asText(input[key]) };
}

export function placeholderNames(input: Input): string[] {
  return [...NODE_VARIABLES.keys(), ...Object.keys(input)];
}

/** The keys whose variable the text names itself, as it must where a placeholder cannot work. */
export function keysReadDirectly(text: string, input: Input): string[] {
  return (text.match(INPUT_VARIABLE) ?? [])
    .map((variable) => variable.slice(INPUT_PREFIX.length))
    .map((key) => key.replace(ESCAPE, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16))))
    .filter((key) => Object.hasOwn(input, key));
}

export function isTooLong(value: string): boolean {
  return value.length * 3 > MAX_VALUE_BYTES && Buffer.byteLength(value) > MAX_VALUE_BYTES;
}

function inputVariable(key: string): string {
  return INPUT_PREFIX + key.replace(NEEDS_ESCAPE, (char) => `__${char.charCodeAt(0).toString(16)}_`);
}

function asText(value: unknown): string {
  return typeof value === "string" ? value : formatJson(value);
}
