// Python's `str` and `repr`.

import { ClassInstance, Dict, kindOf, Marked, Opaque, plain, refuse, Stream, Undefined, type Value } from "../value.ts";
import { floatRepr } from "./floats.ts";

export const UNPRINTABLE = /(?! )[\p{C}\p{Z}]/u;

const NEEDS_ESCAPE = new RegExp(String.raw`\\|${UNPRINTABLE.source}`, "gu");
const SHORT_ESCAPES: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t", "\\": "\\\\" };

function escapeOf(character: string): string {
  const hex = (character.codePointAt(0) ?? 0).toString(16);
  const [letter, length] = hex.length <= 2 ? ["x", 2] : hex.length <= 4 ? ["u", 4] : ["U", 8];
  return SHORT_ESCAPES[character] ?? `\\${letter}${hex.padStart(length, "0")}`;
}

function quoted(text: string): string {
  const escaped = text.replace(NEEDS_ESCAPE, escapeOf);
  return text.includes("'") && !text.includes('"') ? `"${escaped}"` : `'${escaped.replaceAll("'", "\\'")}'`;
}

export function repr(given: Value): string {
  if (given instanceof Marked && given.isMarkup) return `Markup(${quoted(given.text)})`;
  const value = plain(given);
  if (value === null) return "None";
  if (typeof value === "string") return quoted(value);
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value === "bigint") return String(value);
  if (typeof value === "number") return floatRepr(value);
  if (value instanceof Undefined) return "Undefined";
  if (value instanceof Opaque) return value.repr;
  if (value instanceof ClassInstance) return refuse(`the text of ${kindOf(value)}`);
  if (value instanceof Dict) {
    const pairs = value.entries().map(([key, item]) => `${repr(key)}: ${repr(item)}`);
    return `{${pairs.join(", ")}}`;
  }
  const inside = (Array.isArray(value) ? value : value.items).map(repr).join(", ");
  // Of a generator, Python would print the address.
  if (Array.isArray(value) || value instanceof Stream) return `[${inside}]`;
  if (value.type === "tuple") return `(${inside}${value.items.length === 1 ? "," : ""})`;
  if (value.type.startsWith("dict_")) return `${value.type}([${inside}])`;
  return value.details.repr ?? refuse(`the text of a part of ${kindOf(value)}`);
}

export const ascii = (value: Value) => repr(value).replace(/[^\0-\x7f]/gu, escapeOf);

export function str(given: Value): string {
  const value = plain(given);
  if (typeof value === "string") return value;
  if (value instanceof Undefined) return "";
  return value instanceof Opaque ? value.text : repr(value);
}
