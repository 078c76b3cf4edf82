// Turns `{{ name }}` in shell text into a reference to an environment variable, so that no value is read as code.

import { formatJson } from "../../text/formats/exact-json.ts";
import { findSlots, isPosixShell } from "../../text/shell/find-slots.ts";
import { PLACEHOLDER, referenceTo } from "../../text/shell/slots.ts";
import { counted, quoted } from "../faults.ts";
import { MAX_VALUE_BYTES } from "../limits.ts";

export type Input = Readonly<Record<string, unknown>>;

/** Where the values of placeholders come from. */
export interface Scope {
  readonly input: Input;
  /** Undefined for an id that is no node's. */
  readonly outputsOf?: (id: string) => ReadonlyMap<string, string> | undefined;
}

/** What a placeholder stands for. */
export interface Binding {
  readonly variable: string;
  /** Undefined for the variables that every node has anyway, and for an output that is not written. */
  readonly value?: string | undefined;
  readonly output?: { readonly node: string; readonly key: string };
}

/** Text that is ready to use, unless there is a fault. */
export interface Bound {
  readonly script: string;
  readonly variables: Record<string, string>;
  readonly fault: string | undefined;
}

export const INTEGER = /^[-+]?\d+$/;
const VARIABLE = /TEA_(?:INPUT|FROM)_(\w+)/g;
// An escape is `__`, a hex code and `_`. A `_` that could be taken for the start of one is escaped too.
const NEEDS_ESCAPE = /\W|_(?![A-Za-z0-9]|$)/g;
const ESCAPE = /__([0-9a-f]{1,4})_/g;
const OUTPUT_KEY = /^[^\s=]+$/;
const NODE_VARIABLES = new Map([
  ["label", "TEA_LABEL"],
  ["id", "TEA_NODE"],
]);

/** For text that `readPlan` accepted with the same input. `variables` leaves out `TEA_LABEL` and `TEA_NODE`. */
export function bindPlaceholders(text: string, scope: Scope & { shell: string | undefined }): Bound {
  const variables: Record<string, string> = {};
  let fault: string | undefined;
  const use = (binding: Binding, inArithmetic: boolean) => {
    const found = outputFault(binding, inArithmetic);
    fault ??= found;
    if (!found && binding.value !== undefined) variables[binding.variable] = binding.value;
  };
  for (const binding of readDirectly(text, scope).values()) use(binding, false);
  const resolve = resolver(scope);
  let script = "";
  let copied = 0;
  for (const slot of findSlots(text, isPosixShell(scope.shell), (name) => resolve(name) !== undefined) ?? []) {
    const binding = resolve(slot.name);
    const reference = binding && referenceTo(binding.variable, slot);
    if (!binding || reference === undefined) continue;
    use(binding, slot.arithmetic);
    // An item of `foreach` is not known when the plan is checked, and the shell would run it as code here.
    if (slot.arithmetic && binding.value !== undefined && !INTEGER.test(binding.value))
      fault ??= `{{ ${slot.name} }} is used in arithmetic, but is not an integer`;
    script += text.slice(copied, slot.start) + reference;
    copied = slot.end;
  }
  return { script: script + text.slice(copied), variables, fault };
}

/** For text that no shell reads, such as a question: the values go straight in. */
export function fillPlaceholders(text: string, scope: Scope, own: { id: string; label: string }): Bound {
  const resolve = resolver(scope);
  let fault: string | undefined;
  const script = text.replace(PLACEHOLDER, (written, inner: string) => {
    const name = inner.trim();
    if (name === "id" || name === "label") return own[name];
    const binding = resolve(name);
    fault ??= binding && outputFault(binding, false);
    return binding?.value ?? written;
  });
  return { script, variables: {}, fault };
}

/** An output is known only when its node has run, so it is checked when it is used. */
function outputFault({ output, value }: Binding, inArithmetic: boolean): string | undefined {
  if (!output) return undefined;
  const name = `The output ${quoted(output.key)} of ${quoted(output.node)}`;
  if (value === undefined) return `${name} was never written`;
  if (isTooLong(value)) return `${name} is longer than ${counted(MAX_VALUE_BYTES)} bytes`;
  return inArithmetic && !INTEGER.test(value) ? `${name} is used in arithmetic, but is not an integer` : undefined;
}

/** The one place that says which names are placeholders. */
export function resolver(scope: Scope): (name: string) => Binding | undefined {
  const bindings = new Map<string, Binding | undefined>();
  for (const [name, variable] of NODE_VARIABLES) bindings.set(name, { variable });
  return (name) => {
    if (!bindings.has(name)) bindings.set(name, bindingOf(name, scope));
    return bindings.get(name);
  };
}

function bindingOf(name: string, { input, outputsOf }: Scope): Binding | undefined {
  const escaped = name.replace(NEEDS_ESCAPE, (char) => `__${char.charCodeAt(0).toString(16)}_`);
  if (Object.hasOwn(input, name)) {
    const value = input[name];
    return { variable: `TEA_INPUT_${escaped}`, value: typeof value === "string" ? value : formatJson(value) };
  }
  // An id and a key may both hold dots. The longest id wins.
  for (let dot = name.lastIndexOf("."); dot > 0; dot = name.lastIndexOf(".", dot - 1)) {
    const [node, key] = [name.slice(0, dot), name.slice(dot + 1)];
    const outputs = OUTPUT_KEY.test(key) ? outputsOf?.(node) : undefined;
    if (outputs) return { variable: `TEA_FROM_${escaped}`, value: outputs.get(key), output: { node, key } };
  }
  return undefined;
}

/** The placeholders that a text uses, by name. Without `shell` it is plain text. */
export function bindingsIn(text: string, scope: Scope, shell?: { readonly program: string | undefined }) {
  const bindings = shell ? readDirectly(text, scope) : new Map<string, Binding>();
  if (!text.includes("{{")) return bindings;
  const resolve = resolver(scope);
  const names = shell
    ? findSlots(text, isPosixShell(shell.program), (name) => resolve(name) !== undefined)?.map(({ name }) => name)
    : [...text.matchAll(PLACEHOLDER)].map(([, name = ""]) => name.trim());
  for (const name of names ?? []) {
    const binding = resolve(name);
    if (binding) bindings.set(name, binding);
  }
  return bindings;
}

export function placeholderNames(input: Input): string[] {
  return [...NODE_VARIABLES.keys(), ...Object.keys(input)];
}

/** The placeholders whose variable the text names itself, as it must where a placeholder cannot work. */
export function readDirectly(text: string, scope: Scope): Map<string, Binding> {
  const bindings = new Map<string, Binding>();
  if (!text.includes("TEA_")) return bindings;
  for (const [variable, escaped = ""] of text.matchAll(VARIABLE)) {
    const name = escaped.replace(ESCAPE, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)));
    const binding = bindingOf(name, scope);
    if (binding?.variable === variable) bindings.set(name, binding);
  }
  return bindings;
}

export function isTooLong(value: string): boolean {
  return value.length * 3 > MAX_VALUE_BYTES && Buffer.byteLength(value) > MAX_VALUE_BYTES;
}
