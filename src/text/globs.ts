// What a glob means, for every attribute that has one. Pure.
//
// It is bash's meaning, with `globstar` and `extglob`. Brackets and parentheses also stand for themselves, since folders
// are named `[id]` and `(shop)`, and a glob that missed those would leave a changed source unseen.

import { TeaError } from "./diagnostic.ts";
import { literally } from "./literally.ts";

const MOST_EXPANSIONS = 100_000;
const NUMBERS = /^(-?\d{1,15})\.\.(-?\d{1,15})(?:\.\.-?(\d{1,15}))?$/;
const LETTERS = /^([a-z])\.\.([a-z])(?:\.\.-?(\d{1,15}))?$/i;
const BRACKET = /\[([!^]?)(\]?(?:\[:[a-z]+:\]|\\.|[^\]\\])*)\]/suy;
const IN_BRACKET = /\[:([a-z]+):\]|\\?(.)(?:-\\?(.))?/gsu;
const CLASSES: Readonly<Record<string, string>> = {
  alpha: "\\p{L}",
  alnum: "\\p{L}0-9",
  digit: "0-9",
  xdigit: "0-9A-Fa-f",
  lower: "\\p{Ll}",
  upper: "\\p{Lu}",
  space: "\\s",
  blank: " \\t",
  punct: "\\p{P}\\p{S}",
};

export const isExclusion = (glob: string) => glob.startsWith("!");

/** A glob that matches this name and no other. */
export const escapeGlob = (name: string) => name.replace(/[\\*?[\]{}(),!|]/g, "\\$&");

/** The path that a glob without wildcards names. */
export const unescapeGlob = (glob: string) => glob.replace(/\\(.)/gs, "$1");

/** The pieces between `separator`s of the group that opens at `start`, and where it ends. Undefined if it never does. */
function groupAt(text: string, start: number, closer: string, separator: string) {
  const pieces: string[] = [];
  for (let [at, from, depth] = [start + 1, start + 1, 0]; at < text.length; at++) {
    const char = text[at];
    if (char === "\\") at++;
    else if (char === text[start]) depth++;
    else if (depth > 0) depth -= Number(char === closer);
    else if (char === separator || char === closer) {
      pieces.push(text.slice(from, at));
      from = at + 1;
      if (char === closer) return { pieces, end: from };
    }
  }
  return undefined;
}

function refuseTooMany(count: number, glob: string): void {
  if (count > MOST_EXPANSIONS)
    throw new TeaError(`The braces of ${glob.slice(0, 80)} stand for more than 100,000 names`, {
      hint: "Use a wildcard, or a shorter range.",
    });
}

/** What `1..12`, `01..12..2` or `a..f` stands for, up or down. */
function rangeOf(text: string): string[] | undefined {
  const numbers = NUMBERS.exec(text);
  const [, from = "", to = "", by] = numbers ?? LETTERS.exec(text) ?? [];
  if (!from) return undefined;
  const [first = 0, last = 0] = [from, to].map((end) => (numbers ? Number(end) : end.charCodeAt(0)));
  const step = Number(by) || 1;
  const length = Math.floor(Math.abs(last - first) / step) + 1;
  refuseTooMany(length, `{${text}}`);
  const width = [from, to].some((end) => /^-?0\d/.test(end)) ? Math.max(from.length, to.length) : 0;
  const spelt = (value: number) =>
    value < 0 ? `-${`${-value}`.padStart(width - 1, "0")}` : `${value}`.padStart(width, "0");
  const values = Array.from({ length }, (_, index) => first + index * step * Math.sign(last - first));
  return values.map((value) => (numbers ? spelt(value) : escapeGlob(String.fromCharCode(value))));
}

/** One glob for each choice and each step of a range, in order. */
export function withoutBraces(glob: string): string[] {
  for (let at = 0; at < glob.length; at++) {
    if (glob[at] === "\\") at++;
    else if (glob[at] === "{") {
      const { pieces = [], end = 0 } = groupAt(glob, at, "}", ",") ?? {};
      const choices = pieces.length > 1 ? pieces.flatMap(withoutBraces) : rangeOf(pieces[0] ?? "");
      if (!choices) continue;
      const ends = withoutBraces(glob.slice(end));
      refuseTooMany(choices.length * ends.length, glob);
      return choices.flatMap((choice) => ends.map((rest) => glob.slice(0, at) + choice + rest));
    }
  }
  return [glob];
}

const codeOf = (char: string) => `\\u{${char.codePointAt(0)?.toString(16)}}`;

function classOf(isNegated: boolean, members: string): string {
  const ranges = [...members.matchAll(IN_BRACKET)].map(([, name, from = "", to = from]) =>
    name ? (CLASSES[name] ?? "") : from <= to ? `${codeOf(from)}-${codeOf(to)}` : "",
  );
  return `(?!/)[${isNegated ? "^" : ""}${ranges.join("")}]`;
}

/** The regular expression for one name. With `isPlain`, only `*` and `?` are special. */
function sourceOf(part: string, isPlain: boolean): string {
  let source = "";
  for (let at = 0; at < part.length; at++) {
    const char = part.charAt(at);
    const group = !isPlain && "?*+@!".includes(char) && part[at + 1] === "(" && groupAt(part, at + 1, ")", "|");
    BRACKET.lastIndex = at;
    const [bracket, not, members] = (!isPlain && char === "[" && BRACKET.exec(part)) || [];
    if (group) {
      const choice = `(?:${group.pieces.map((piece) => sourceOf(piece, false)).join("|")})`;
      const rest = sourceOf(part.slice(group.end), false);
      return source + (char === "!" ? `(?!${choice}${rest}(?:/|$))[^/]*` : choice + char.replace("@", "")) + rest;
    }
    if (bracket && members) {
      source += classOf(not !== "", members);
      at += bracket.length - 1;
    } else if (char === "*") source += source.endsWith("[^/]*") ? "" : "[^/]*";
    else source += char === "?" ? "[^/]" : literally(char === "\\" ? (part[++at] ?? char) : char);
  }
  return source;
}

export const ANY_FOLDERS = Symbol("**");

/** What stands between two slashes: a name, a pattern for one, or `**`. */
export type GlobPart = string | { readonly source: string; readonly startsWithDot: boolean } | typeof ANY_FOLDERS;

/** For a glob without braces. */
export function partsOf(glob: string): GlobPart[] {
  const written = glob.split("/").filter((part) => part !== "" && part !== ".");
  return written.flatMap((part, index): GlobPart | [] => {
    if (part === "**") return written[index - 1] === part ? [] : ANY_FOLDERS;
    if (/^[\w.-]+$/.test(part)) return part;
    const sources = new Set([sourceOf(part, false), sourceOf(part, true)]);
    if (sources.size === 1 && sources.has(literally(unescapeGlob(part)))) return unescapeGlob(part);
    return { source: `(?:${[...sources].join("|")})`, startsWithDot: /^\\?\./.test(part) };
  });
}

/** Tells whether an exclusion among these globs matches an absolute path, or a folder above it. A folder's path ends in `/`. */
export function excludedBy(globs: readonly string[], folder: string): (path: string) => boolean {
  const exclusions = globs.flatMap((glob) => (isExclusion(glob) ? withoutBraces(glob.slice(1)) : []));
  if (!exclusions.some(Boolean)) return () => false;
  const sources = exclusions.filter(Boolean).map((glob) => {
    const whole: GlobPart[] = [];
    for (const part of [...(glob.startsWith("/") ? [] : folder.split("/").filter(Boolean)), ...partsOf(glob)])
      if (part === "..") whole.pop();
      else whole.push(part);
    const names = whole.map((part) =>
      part === ANY_FOLDERS ? "(?:/[^/]+)*?" : `/${typeof part === "string" ? literally(part) : part.source}`,
    );
    return names.join("") + (glob.endsWith("/") ? "/" : "(?:/|$)");
  });
  const pattern = new RegExp(`^(?:${sources.join("|")})`, "u");
  return (path) => pattern.test(path);
}
