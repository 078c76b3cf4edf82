// Reads the text of `foreach`: the names, and where the values of each come from.

import { orFault, TeaError } from "../../text/diagnostic.ts";
import { withoutBraces } from "../../text/globs.ts";
import type { ValueType } from "../attributes/value-types.ts";
import { wordsIn } from "../attributes/word-lists.ts";

/** `list` is the name of a placeholder. The other texts may still hold some. */
export type AxisPart = { readonly text: string } | { readonly list: string } | { readonly globs: readonly string[] };

export interface Axis {
  readonly name: string;
  readonly parts: readonly AxisPart[];
}

const KEPT_WHOLE = String.raw`\{\{.*?\}\}|'[^']*'|"(?:\\.|[^"\\])*"|\\.`;
const WITH_RANGES = /^[^\s"'\\{}]*(?:\{[\w-]+\.\.[\w.-]+\}[^\s"'\\{}]*)+$/;
const OWN_NAMES = ["id", "label"];

/** Not inside a placeholder, quotes or the braces of a glob. */
function splitAt(text: string, separator: string): string[] {
  const pieces = text.match(new RegExp(String.raw`(?:${KEPT_WHOLE}|\{[^{}]*\}|[^${separator}])+`, "gs")) ?? [];
  return pieces.map((piece) => piece.trim()).filter(Boolean);
}

function partOf(text: string): AxisPart | AxisPart[] | undefined {
  const list = /^\{\{([^{}]*)\}\}$/.exec(text)?.[1];
  if (list !== undefined) return { list: list.trim() };
  const words = wordsIn(text);
  if (!words) return undefined;
  const isGlob = /[*?]|\[.+\]|\{.*,.*\}|^!/.test(text.replace(new RegExp(KEPT_WHOLE, "gs"), "x"));
  if (isGlob) return { globs: words };
  const values = WITH_RANGES.test(text) ? orFault(() => withoutBraces(text)) : [words.join(" ")];
  return values instanceof TeaError ? undefined : values.map((value) => ({ text: value }));
}

/** Undefined for text that is not of the form `name=a,b; other=c`. */
export function axesIn(text: string): Axis[] | undefined {
  const axes: Axis[] = [];
  for (const piece of splitAt(text, ";")) {
    const [, name, values = ""] = /^([\p{L}_][\p{L}\p{N}_-]*)\s*=(.*)$/su.exec(piece) ?? [];
    if (!name || OWN_NAMES.includes(name) || axes.some((axis) => axis.name === name)) return undefined;
    const parts = splitAt(values, ",").flatMap(partOf);
    if (!parts.every((part) => part !== undefined)) return undefined;
    axes.push({ name, parts });
  }
  return axes.length > 0 ? axes : undefined;
}

export function itemNamesIn(foreach: string | undefined): string[] {
  return (axesIn(foreach ?? "") ?? []).map(({ name }) => name);
}

/** It is kept as written. */
export const axes: ValueType<string> = {
  kind: "text",
  parse: (value) => axesIn(value) && value.trim(),
  expected: "a list of names with their values",
  hint: 'Write it as foreach="os=linux,mac; story=stories/*.md". Give each name once, other than id and label, close every quote, and keep a range within 100,000 values.',
};
