// Turns `{{ name }}` in shell text into a reference to an environment variable, so that no value is read as code.

import { formatJson } from "../../text/formats/exact-json.ts";
import { findSlots, isPosixShell } from "../../text/shell/find-slots.ts";
import { BRACES, PLACEHOLDER, referenceTo } from "../../text/shell/slots.ts";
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
const isName = (text: string) => /^[\p{L}_][\p{L}\p{N}_/-]*(?:\.[\p{L}\p{N}_-]+)*$/u.test(text);
/** All that stands alone between the braces of a Go template, as in those of `docker inspect`. */
const OF_GO = /^(?:end|else|break|continue|nil|true|false|print|println)$/;
const BRACES_OR_PLACEHOLDER = new RegExp(`${BRACES.source}|${PLACEHOLDER.source}`, "g");
const NODE_VARIABLES = new Map([
  ["label", "TEA_LABEL"],
  ["id", "TEA_NODE"],
]);

/** For text that `readPlan` accepted with the same input. `variables` leaves out `TEA_LABEL` and `TEA_NODE`. */
export function bindPlaceholders(text: string, scope: Scope & { shell: string | undefined }): Bound {
  const variables: Record<string, string> = {};
  const [unfilled] = unfilledIn(text, scope);
  let fault = unfilled && `{{ ${unfilled} }} has no value`;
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
    script += withBraces(text.slice(copied, slot.start)) + reference;
    copied = slot.end;
  }
  return { script: script + withBraces(text.slice(copied)), variables, fault };
}

const withBraces = (text: string) => text.replace(BRACES, "$2");

/** The names in shell text that have no value. What belongs to Go's templates, to GitHub or to Python is none. */
export function unfilledIn(text: string, scope: Scope & { shell: string | undefined }): string[] {
  if (!text.includes("{{") || !isPosixShell(scope.shell)) return [];
  const resolve = resolver(scope);
  const slots = findSlots(text, true, (name) => isName(name) && !OF_GO.test(name) && !resolve(name)) ?? [];
  return slots.flatMap(({ name, end }) =>
    /\$\{\{[^{}]*\}\}$/.test(text.slice(Math.max(0, end - 210), end)) ? [] : name,
  );
}

/** For text that no shell reads, such as a question: the values go straight in. */
export function fillPlaceholders(text: string, scope: Scope, own: { id: string; label: string }): Bound {
  const resolve = resolver(scope);
  let fault: string | undefined;
  const script = text.replace(BRACES_OR_PLACEHOLDER, (written, _, braces: string | undefined, inner: string) => {
    if (braces) return braces;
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
