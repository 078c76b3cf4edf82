// The methods of Python's dict, list and str that templates call.
import { isMapping, type Mapping } from "../../text/exact-json.ts";
import { areEqual, bare, kindOf, textOf } from "../values.ts";
import { itemsOf } from "./operators.ts";

type Methods<Target> = Readonly<Record<string, (target: Target, ...parameters: unknown[]) => unknown>>;

const MAPPING: Methods<Mapping> = {
  get: (mapping, key, fallback = null) => (Object.hasOwn(mapping, textOf(key)) ? mapping[textOf(key)] : fallback),
  keys: (mapping) => Object.keys(mapping),
  values: (mapping) => Object.values(mapping),
  items: (mapping) => Object.entries(mapping),
};

const LIST: Methods<unknown[]> = {
  count: (list, item) => list.filter((each) => areEqual(each, item)).length,
};

function stripped(text: string, characters: unknown, sides: { start?: true; end?: true }): string {
  const isStripped = (character = "") =>
    characters === undefined ? /\s/.test(character) : textOf(characters).includes(character);
  let [start, end] = [0, text.length];
  while (sides.start && start < end && isStripped(text[start])) start++;
  while (sides.end && start < end && isStripped(text[end - 1])) end--;
  return text.slice(start, end);
}

function split(text: string, separator: unknown = null, most: unknown = -1): string[] {
  const parts = separator === null ? text.split(/\s+/).filter(Boolean) : text.split(textOf(separator));
  const cuts = Number(most);
  if (cuts < 0 || parts.length <= cuts) return parts;
  return [...parts.slice(0, cuts), parts.slice(cuts).join(separator === null ? " " : textOf(separator))];
}

const oneOrMany = (value: unknown) => (Array.isArray(value) ? value : [value]).map(textOf);

const TEXT: Methods<string> = {
  upper: (text) => text.toUpperCase(),
  lower: (text) => text.toLowerCase(),
  capitalize: (text) => text.slice(0, 1).toUpperCase() + text.slice(1).toLowerCase(),
  title: (text) => text.toLowerCase().replace(/(?<!\p{L})\p{L}/gu, (letter) => letter.toUpperCase()),
  strip: (text, characters) => stripped(text, characters, { start: true, end: true }),
  lstrip: (text, characters) => stripped(text, characters, { start: true }),
  rstrip: (text, characters) => stripped(text, characters, { end: true }),
  startswith: (text, prefixes) => oneOrMany(prefixes).some((prefix) => text.startsWith(prefix)),
  endswith: (text, suffixes) => oneOrMany(suffixes).some((suffix) => text.endsWith(suffix)),
  split,
  splitlines: (text) => (text === "" ? [] : text.replace(/\r?\n$/, "").split(/\r?\n/)),
  replace: (text, old, replacement, most) => split(text, old, most).join(textOf(replacement)),
  join: (text, items) => itemsOf(items).map(textOf).join(text),
  find: (text, part) => text.indexOf(textOf(part)),
  count: (text, part) => text.split(textOf(part)).length - 1,
  isdigit: (text) => /^\d+$/.test(text),
};

export const METHOD_NAMES = [...new Set([MAPPING, LIST, TEXT].flatMap(Object.keys))];

export function callMethod(given: unknown, name: unknown, ...parameters: unknown[]): unknown {
  const target = bare(given);
  const call = <Target>(methods: Methods<Target>, self: Target) => methods[String(name)]?.(self, ...parameters);
  const result =
    typeof target === "string"
      ? call(TEXT, target)
      : Array.isArray(target)
        ? call(LIST, target)
        : isMapping(target)
          ? call(MAPPING, target)
          : undefined;
  if (result === undefined) throw new Error(`${kindOf(target)} has no method ${name}()`);
  return result;
}
