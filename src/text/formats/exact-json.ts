// JSON that loses nothing a Python program would see: 64-bit integers stay whole, and 1.0 stays a float.

import { parse } from "lossless-json";

/** A number that JavaScript would write in another way than its owner: `1.0`, `inf`. */
export class Float {
  constructor(readonly value: number) {}

  toString(): string {
    if (!Number.isFinite(this.value)) return Number.isNaN(this.value) ? "nan" : this.value > 0 ? "inf" : "-inf";
    if (Object.is(this.value, -0)) return "-0.0";
    return Math.abs(this.value) < 1e21 ? this.value.toFixed(1) : String(this.value);
  }
}

/** In a plan's values, a number keeps its spelling: 3.10 is a version, and not 3.1. */
export class WrittenNumber extends Float {
  constructor(private readonly digits: string) {
    super(Number(digits));
  }

  override toString(): string {
    return this.digits;
  }
}

export const floatOf = (value: number) =>
  Number.isFinite(value) && !Number.isInteger(value) ? value : new Float(value);
export const integerOf = (value: bigint) => (Number.isSafeInteger(Number(value)) ? Number(value) : value);

export type Mapping = Readonly<Record<string, unknown>>;

export function isMapping(value: unknown): value is Mapping {
  return typeof value === "object" && value !== null && [Object.prototype, null].includes(Object.getPrototypeOf(value));
}

const keysAsWritten = new WeakMap<Mapping, ReadonlyMap<string, unknown>>();

/**
 * Keeps the order of the keys, where a plain object would put those that look like numbers first. A key that is not
 * text goes by its text, and `entriesOf` gives it back as it was.
 */
export function mappingOf(entries: readonly (readonly [unknown, unknown])[]): Mapping {
  const textOf = (key: unknown) => (typeof key === "string" ? key : formatJson(key, { spaced: true }));
  const keys = new Map(entries.map(([key]) => [textOf(key), key]));
  const order = [...keys.keys()];
  let mapping: Mapping = Object.fromEntries(entries.map(([key, value]) => [textOf(key), value]));
  if (Object.keys(mapping).some((key, at) => key !== order[at])) {
    const ownKeys = (target: Mapping) => [
      ...new Set([...order.filter((key) => Object.hasOwn(target, key)), ...Reflect.ownKeys(target)]),
    ];
    mapping = new Proxy(mapping, { ownKeys });
  }
  if (entries.some(([key]) => typeof key !== "string")) keysAsWritten.set(mapping, keys);
  return mapping;
}

export const hasOnlyTextKeys = (mapping: Mapping) => !keysAsWritten.has(mapping);

export function entriesOf(mapping: Mapping): [unknown, unknown][] {
  const keys = keysAsWritten.get(mapping);
  return Object.entries(mapping).map(([key, value]) => [keys?.has(key) ? keys.get(key) : key, value]);
}

/** As `{ ...first, ...second }`, but with the keys as they were. */
export const mergeMappings = (...mappings: Mapping[]) => mappingOf(mappings.flatMap(entriesOf));

// The parser would lose the place of these keys, so they pass through it with a mark. Within a string a quote
// follows a backslash, and so this matches nothing there.
const FRAGILE_KEY = /([{,]\s*")(\d+|__proto__)(?="\s*:)/g;
const MARK = "\uffff";

type Reviver = (key: string, value: unknown) => unknown;

export function parseJson(text: string, reviver?: Reviver, { asWritten = false } = {}): unknown {
  const parseNumber = (digits: string) => {
    const value = /[.eE]/.test(digits) ? floatOf(Number(digits)) : integerOf(BigInt(digits));
    return asWritten && String(value) !== digits ? new WrittenNumber(digits) : value;
  };
  const read = (json: string, revive?: Reviver) =>
    parse(json, revive, { parseNumber, onDuplicateKey: ({ newValue }) => newValue });
  const marked = text.replace(FRAGILE_KEY, `$1${MARK}$2`);
  if (marked.length === text.length) return read(text, reviver);
  // A fault is reported at its place in the text as it was written.
  read(text);
  const unmarked = (key: string) => key.replace(/^\uffff(?=(\d+|__proto__)$)/, "");
  return read(marked, (key, value) => {
    const whole = isMapping(value)
      ? mappingOf(Object.entries(value).map(([name, item]) => [unmarked(name), item]))
      : value;
    return reviver ? reviver(unmarked(key), whole) : whole;
  });
}

/** For a plan's values, as tea wrote them. */
export function parseMapping(text: string): Mapping {
  const value = parseJson(text, undefined, { asWritten: true });
  return isMapping(value) ? value : {};
}

export interface JsonStyle {
  /** Spaces a level. Without it, one line. */
  readonly indent?: number | undefined;
  /** A space after each `,` and `:` of one line, as Python writes it. */
  readonly spaced?: boolean;
  readonly replace?: (value: unknown) => unknown;
}

export function formatJson(root: unknown, { indent, spaced, replace }: JsonStyle = {}): string {
  const space = spaced || indent ? " " : "";
  const write = (given: unknown, margin: string): string => {
    const replaced = replace ? replace(given) : given;
    const hasView = typeof replaced === "object" && replaced !== null && "toJSON" in replaced;
    const value: unknown = hasView && typeof replaced.toJSON === "function" ? replaced.toJSON() : replaced;
    if (typeof value === "bigint" || (value instanceof Float && Number.isFinite(value.value))) return String(value);
    if (typeof value !== "object" || value === null) return JSON.stringify(value) ?? "null";
    if (value instanceof Float) return "null";
    const inner = indent ? margin + " ".repeat(indent) : "";
    const items = Array.isArray(value)
      ? value.map((item) => write(item, inner))
      : Object.entries(value).flatMap(([key, item]) =>
          item === undefined ? [] : `${JSON.stringify(key)}:${space}${write(item, inner)}`,
        );
    const [open, close] = Array.isArray(value) ? "[]" : "{}";
    if (!indent || items.length === 0) return `${open}${items.join(`,${space}`)}${close}`;
    return `${open}\n${inner}${items.join(`,\n${inner}`)}\n${margin}${close}`;
  };
  return write(root, "");
}

// JSON that may be too long for one string.

const PIECE_LENGTH = 1 << 24;

/** What `JSON.stringify` gives, in pieces, for an object that ends with a long list of nodes. */
export function* jsonInPieces({ nodes, ...run }: { nodes: readonly object[] }, indent?: 2): Generator<string> {
  const [open, close] = JSON.stringify({ ...run, nodes: [] }, null, indent).split(/(?=\]\s*\}$)/);
  const margin = indent ? "\n    " : "";
  let text = open ?? "";
  for (const [index, node] of nodes.entries()) {
    text += `${index > 0 ? "," : ""}${margin}${JSON.stringify(node, null, indent).replaceAll("\n", margin)}`;
    if (text.length < PIECE_LENGTH) continue;
    yield text;
    text = "";
  }
  yield `${text}${indent && nodes.length > 0 ? "\n  " : ""}${close}\n`;
}
