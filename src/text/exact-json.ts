// JSON that loses nothing a Python program would see: 64-bit integers stay whole, and 1.0 stays a float.
import { parse } from "lossless-json";

/** A number that JavaScript would write in another way than its owner: `1.0`, `inf`. */
export class Float {
  constructor(readonly value: number) {}

  toString(): string {
    if (!Number.isFinite(this.value)) return Number.isNaN(this.value) ? "nan" : this.value > 0 ? "inf" : "-inf";
    return Math.abs(this.value) < 1e21 ? this.value.toFixed(1) : String(this.value);
  }
}

export const floatOf = (value: number) =>
  Number.isFinite(value) && !Number.isInteger(value) ? value : new Float(value);
export const integerOf = (value: bigint) => (Number.isSafeInteger(Number(value)) ? Number(value) : value);

export type Mapping = Readonly<Record<string, unknown>>;

export function isMapping(value: unknown): value is Mapping {
  return typeof value === "object" && value !== null && [Object.prototype, null].includes(Object.getPrototypeOf(value));
}

export function parseJson(text: string, reviver?: (key: string, value: unknown) => unknown): unknown {
  const parseNumber = (digits: string) => (/[.eE]/.test(digits) ? floatOf(Number(digits)) : integerOf(BigInt(digits)));
  return parse(text, reviver, { parseNumber, onDuplicateKey: ({ newValue }) => newValue });
}

/** For JSON that tea wrote from a mapping. */
export function parseMapping(text: string): Mapping {
  const value = parseJson(text);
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
