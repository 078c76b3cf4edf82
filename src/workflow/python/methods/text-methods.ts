// The methods of Python's str.
import { braceFormat } from "../formatting/format-spec.ts";
import { str, UNPRINTABLE } from "../formatting/repr.ts";
import { asBound, isCollection, iterate, pairsOf } from "../sequences.ts";
import {
  capitalize,
  pad,
  replace,
  SPACE,
  split,
  splitFromRight,
  splitLines,
  strip,
  substring,
  widthOf,
} from "../strings.ts";
import { Dict, isTruthy, numberOf, refuse, tupleOf, type Value } from "../value.ts";
import { asInteger, asText, type Operations, taking, withinLimit } from "./parameters.ts";

const method = taking<string>;
const optionalText = (value: Value) => (value === null ? undefined : asText(value));

/** `unsure` matches the characters for which JavaScript's tables do not hold Python's answer. */
function matching(pattern: RegExp, unsure?: RegExp) {
  return method("", (text) => {
    const [character] = unsure?.exec(text) ?? [];
    return character ? refuse(`asking this of "${character}"`) : pattern.test(text);
  });
}

/** The part between two bounds, and where it starts. There is none if the bounds cross. */
function between(text: string, from: Value, to: Value): { part: string; start: number } | undefined {
  const length = widthOf(text);
  const fromStart = (bound: number) => (bound < 0 ? Math.max(0, length + bound) : bound);
  const [start, end] = [fromStart(asBound(from) ?? 0), Math.min(length, fromStart(asBound(to) ?? length))];
  return start > end ? undefined : { part: substring(text, start, end), start };
}

function finding(search: "indexOf" | "lastIndexOf", mustFind = false) {
  return method("sub start? end?", (text, wanted, from = null, to = null) => {
    const [sought, range] = [asText(wanted), between(text, from, to)];
    const at = range?.part[search](sought) ?? -1;
    if (at === -1 && mustFind) throw new Error(`the text does not hold "${sought}"`);
    return BigInt(range && at !== -1 ? range.start + widthOf(range.part.slice(0, at)) : -1);
  });
}

function edge(test: "startsWith" | "endsWith") {
  return method("affix start? end?", (text, affix, from = null, to = null) =>
    [...(isCollection(affix) ? iterate(affix) : [affix])]
      .map(asText)
      .some((each) => between(text, from, to)?.part[test](each)),
  );
}

function padding(before: (all: number, width: number) => number) {
  return method("width fillchar?", (text, width, fill = " ") =>
    pad(text, asInteger(width), asText(fill), (all) => before(all, asInteger(width))),
  );
}

const stripping = (side?: "left" | "right") =>
  method("chars?", (text, characters = null) => strip(text, optionalText(characters), side));

const splitting = (cut: typeof split) =>
  method("sep? maxsplit?", (text, separator = null, most = -1n) => cut(text, optionalText(separator), asInteger(most)));

function expandTabs(text: string, size: number): string {
  let column = 0;
  return text.replace(/./gsu, (character) => {
    const spaces = size > 0 ? withinLimit(size - (column % size)) : 0;
    column = /[\r\n]/.test(character) ? 0 : column + (character === "\t" ? spaces : 1);
    return character === "\t" ? " ".repeat(spaces) : character;
  });
}

function swapCase(text: string): string {
  // Its lower case depends on the letters around it.
  if (text.includes("\u03a3")) refuse("swapcase() of a sigma");
  return text.replace(/\p{Cased}/gu, (letter) =>
    /\p{Lt}/u.test(letter) ? letter : /\p{Uppercase}/u.test(letter) ? letter.toLowerCase() : letter.toUpperCase(),
  );
}

function foldCase(text: string): string {
  const [special] = /[\u0131\u1e9e\p{Script=Cherokee}]/u.exec(text) ?? [];
  if (special) refuse(`casefold() of "${special}"`);
  return text.replace(/\p{Cased}/gu, (letter) => [...letter.toUpperCase()].map((part) => part.toLowerCase()).join(""));
}

const codeOf = (character: Value) => numberOf(character) ?? BigInt(asText(character).codePointAt(0) ?? 0);

function translationTable(from: Value, to: Value | undefined, removed: Value): Dict {
  if (to === undefined) return Dict.of(pairsOf(from).map(([key, value]) => [codeOf(key), value]));
  const [keys, values] = [[...asText(from)], [...asText(to)]];
  if (keys.length !== values.length) throw new Error("the two texts differ in length");
  return Dict.of(
    [...keys, ...asText(removed)].map((key, at) => [codeOf(key), values[at] === undefined ? null : codeOf(values[at])]),
  );
}

function translate(text: string, table: Value): string {
  if (!(table instanceof Dict)) return refuse("a table that is no mapping");
  return text.replace(/./gsu, (character) => {
    const found = table.get(codeOf(character));
    if (typeof found === "bigint") return String.fromCodePoint(Number(found));
    return found === undefined ? character : asText(found ?? "");
  });
}

export const TEXT_METHODS: Operations<string> = {
  capitalize: method("", capitalize),
  casefold: method("", foldCase),
  lower: method("", (text) => text.toLowerCase()),
  swapcase: method("", swapCase),
  title: method("", (text) => text.replace(/\p{Cased}+/gu, capitalize)),
  upper: method("", (text) => text.toUpperCase()),

  // An odd space goes to the left only if the width is odd too.
  center: padding((all, width) => Math.floor(all / 2) + (all & width & 1)),
  ljust: padding(() => 0),
  rjust: padding((all) => all),
  zfill: method("width", (text, width) =>
    text.replace(/^[-+]?/, (sign) => sign + "0".repeat(withinLimit(asInteger(width) - widthOf(text)))),
  ),
  expandtabs: method("tabsize?", (text, size = 8n) => expandTabs(text, asInteger(size))),
  strip: stripping(),
  lstrip: stripping("left"),
  rstrip: stripping("right"),
  removeprefix: method("prefix", (text, prefix) =>
    text.startsWith(asText(prefix)) ? text.slice(asText(prefix).length) : text,
  ),
  removesuffix: method("suffix", (text, suffix) =>
    text.endsWith(asText(suffix)) ? text.slice(0, text.length - asText(suffix).length) : text,
  ),

  count: method("sub start? end?", (text, wanted, from = null, to = null) => {
    const [sought, part] = [asText(wanted), between(text, from, to)?.part];
    return BigInt(part === undefined ? 0 : sought === "" ? widthOf(part) + 1 : part.split(sought).length - 1);
  }),
  find: finding("indexOf"),
  rfind: finding("lastIndexOf"),
  index: finding("indexOf", true),
  rindex: finding("lastIndexOf", true),
  startswith: edge("startsWith"),
  endswith: edge("endsWith"),

  split: splitting(split),
  rsplit: splitting(splitFromRight),
  splitlines: method("keepends?", (text, keepsEnds = false) => splitLines(text, isTruthy(keepsEnds))),
  partition: method("sep", (text, separator) => {
    const [before = "", after] = split(text, asText(separator), 1);
    return after === undefined ? tupleOf(text, "", "") : tupleOf(before, separator, after);
  }),
  rpartition: method("sep", (text, separator) => {
    const [before = "", after] = splitFromRight(text, asText(separator), 1);
    return after === undefined ? tupleOf("", "", text) : tupleOf(before, separator, after);
  }),
  join: method("iterable", (text, items) => Array.from(iterate(items), str).join(text)),
  replace: method("old new count?", (text, old, replacement, most = -1n) =>
    replace(text, asText(old), asText(replacement), asInteger(most)),
  ),
  maketrans: method("x y? z?", (_, from, to?: Value, removed: Value = "") => translationTable(from, to, removed)),
  translate: method("table", translate),
  format: braceFormat,
  format_map: method("mapping", (text, mapping) =>
    braceFormat(text, { positional: [], named: new Map(pairsOf(mapping).map(([key, item]) => [str(key), item])) }),
  ),

  isalnum: matching(/^[\p{L}\p{N}]+$/u),
  isalpha: matching(/^\p{L}+$/u),
  isascii: matching(/^[\0-\x7f]*$/),
  isdecimal: matching(/^\p{Nd}+$/u),
  isdigit: matching(/^\p{Nd}+$/u, /^(?=.*\p{No})[\p{Nd}\p{No}]+$/u),
  isnumeric: matching(/^\p{N}+$/u, /^(?=.*\p{Script=Han})[\p{N}\p{Script=Han}]+$/u),
  isidentifier: matching(/^[\p{XID_Start}_]\p{XID_Continue}*$/u),
  islower: matching(/^(?=.*\p{Lowercase})[^\p{Uppercase}\p{Lt}]+$/su),
  isupper: matching(/^(?=.*\p{Uppercase})[^\p{Lowercase}\p{Lt}]+$/su),
  istitle: matching(/^\P{Cased}*(?:[\p{Uppercase}\p{Lt}]\p{Lowercase}*(?:\P{Cased}+|$))+$/u),
  isspace: matching(new RegExp(`^[${SPACE}]+$`)),
  isprintable: method("", (text) => !UNPRINTABLE.test(text)),
};
