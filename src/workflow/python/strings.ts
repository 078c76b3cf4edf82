// Python's text, which counts code points and has its own idea of white space, lines and letter case.
import { withinLimit } from "./methods/parameters.ts";
import { refuse } from "./value.ts";

/** For a character class. */
export const SPACE = String.raw`\t-\r\x1c-\x20\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000`;
export const WORD = String.raw`\p{L}\p{N}_`;

const ONE_SPACE = new RegExp(`[${SPACE}]`);
const NOT_SPACES = new RegExp(`[^${SPACE}]+`, "g");
const LINE_END = /(\r\n|[\n-\r\x1c-\x1e\x85\u2028\u2029])/;

/** Something to index and slice by code point. Most text serves as it is. */
export const pointsOf = (text: string): string | string[] => (/[\ud800-\udfff]/.test(text) ? [...text] : text);
export const widthOf = (text: string) => pointsOf(text).length;

export function substring(text: string, start?: number, end?: number): string {
  const part = pointsOf(text).slice(start, end);
  return typeof part === "string" ? part : part.join("");
}

export function strip(text: string, characters?: string, side?: "left" | "right"): string {
  const points = pointsOf(text);
  const isStripped = (point = "") => (characters === undefined ? ONE_SPACE.test(point) : characters.includes(point));
  let [start, end] = [0, points.length];
  while (side !== "right" && start < end && isStripped(points[start])) start++;
  while (side !== "left" && start < end && isStripped(points[end - 1])) end--;
  return substring(text, start, end);
}

/** A negative `most` is no limit on the cuts. */
export function split(text: string, separator: string | undefined, most: number): string[] {
  if (separator === "") throw new Error("the separator is empty");
  if (separator === undefined) {
    const words = [...text.matchAll(NOT_SPACES)];
    const rest = words[most];
    return rest ? [...words.slice(0, most).map(String), text.slice(rest.index)] : words.map(String);
  }
  const parts = text.split(separator);
  return most < 0 || parts.length <= most ? parts : [...parts.slice(0, most), parts.slice(most).join(separator)];
}

const reversed = (text: string) => [...text].reverse().join("");

export function splitFromRight(text: string, separator: string | undefined, most: number): string[] {
  return split(reversed(text), separator && reversed(separator), most)
    .map(reversed)
    .reverse();
}

export function splitLines(text: string, keepsEnds = false): string[] {
  const parts = text.split(LINE_END);
  const lines = parts.flatMap((part, at) => (at % 2 === 1 ? [] : keepsEnds ? part + (parts[at + 1] ?? "") : part));
  return lines.at(-1) === "" ? lines.slice(0, -1) : lines;
}

export function replace(text: string, old: string, replacement: string, most: number): string {
  const parts = old === "" ? ["", ...text, ""] : text.split(old);
  if (most < 0 || parts.length <= most + 1) return parts.join(replacement);
  return parts.slice(0, most + 1).join(replacement) + old + parts.slice(most + 1).join(old);
}

/** `before` says how much of the padding goes on the left. */
export function pad(text: string, width: number, fill: string, before: (padding: number) => number): string {
  if (widthOf(fill) !== 1) throw new Error("the fill must be one character");
  const padding = withinLimit(width - widthOf(text));
  return fill.repeat(before(padding)) + text + fill.repeat(padding - before(padding));
}

export function capitalize(text: string): string {
  const [first = ""] = text;
  // Their title case is neither of the two cases that JavaScript knows.
  if (/[\u0149\u01c4-\u01cc\u01f1-\u01f3\u10d0-\u10ff\u1f80-\u1ffc]/.test(first))
    refuse(`the title case of "${first}"`);
  const [head = "", ...tail] = first.toUpperCase();
  return head + tail.join("").toLowerCase() + text.toLowerCase().slice(first.toLowerCase().length);
}

export function compareText(left: string, right: string): number {
  let at = 0;
  while (at < left.length && left[at] === right[at]) at++;
  return (left.codePointAt(at) ?? -1) - (right.codePointAt(at) ?? -1);
}
