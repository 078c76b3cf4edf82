// Python's `json.dumps`.
import { sorted } from "../compare.ts";
import { isCollection, itemsOf } from "../sequences.ts";
import { Dict, kindOf, Opaque, plain, Undefined, type Value } from "../value.ts";
import { floatRepr } from "./floats.ts";

export interface DumpStyle {
  /** The margin of one level. Without it, one line. */
  readonly indent?: string | undefined;
  readonly sortsKeys?: boolean;
}

export const unicodeEscape = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;

function scalar(given: Value): string {
  const value = plain(given);
  if (value === null || value instanceof Undefined) return "null";
  if (value instanceof Opaque) return scalar(value.text);
  if (typeof value === "string") return JSON.stringify(value).replace(/[^\0-~]/g, unicodeEscape);
  if (typeof value === "number" && Number.isFinite(value)) return floatRepr(value);
  if (typeof value === "object") throw new Error(`JSON cannot hold ${kindOf(value)} here`);
  return String(value);
}

const keyText = (key: Value) => (typeof plain(key) === "string" ? scalar(key) : `"${scalar(key)}"`);

export function dumps(root: Value, { indent, sortsKeys }: DumpStyle = {}): string {
  const write = (value: Value, margin: string): string => {
    const inner = margin + (indent ?? "");
    const enclosed = (open: string, items: string[], close: string) =>
      indent === undefined || items.length === 0
        ? open + items.join(", ") + close
        : `${open}\n${inner}${items.join(`,\n${inner}`)}\n${margin}${close}`;
    if (value instanceof Dict) {
      const pairs = sortsKeys ? sorted(value.entries(), ([key]) => key) : value.entries();
      const lines = pairs.map(([key, item]) => `${keyText(key)}: ${write(item, inner)}`);
      return enclosed("{", lines, "}");
    }
    if (!isCollection(value)) return scalar(value);
    const lines = itemsOf(value).map((item) => write(item, inner));
    return enclosed("[", lines, "]");
  };
  return write(root, "");
}
