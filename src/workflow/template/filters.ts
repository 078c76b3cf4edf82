// Jinja's filters and tests, where nunjucks lacks them or gives another result.
import type { Callable } from "nunjucks";
import { Float, floatOf, formatJson, integerOf, isMapping, type Mapping, parseJson } from "../../text/exact-json.ts";
import { areEqual, bare, isNumber, isTrue, Missing, textOf, Verbatim } from "../values.ts";
import { callMethod } from "./methods.ts";
import { add, compare, itemsOf, lookUp, OPERATORS } from "./operators.ts";

const isMissing = (value: unknown) => value === undefined || value instanceof Missing;
const COMPARISONS = { eq: "==", equalto: "==", ne: "!=", lt: "<", le: "<=", gt: ">", ge: ">=", in: "In" };

export const TESTS: Readonly<Record<string, Callable | undefined>> = {
  ...OPERATORS,
  ...Object.fromEntries(Object.entries(COMPARISONS).map(([name, symbol]) => [name, OPERATORS[symbol]])),
  defined: (value) => !isMissing(value),
  undefined: isMissing,
  none: (value) => bare(value) === null,
  true: (value) => value === true,
  false: (value) => value === false,
  sameas: (value, other) => bare(value) === bare(other),
  boolean: (value) => typeof value === "boolean",
  string: (value) => typeof bare(value) === "string",
  number: (value) => isNumber(bare(value)),
  integer: (value) => typeof value === "bigint" || Number.isInteger(value),
  mapping: (value) => isMapping(bare(value)),
  sequence: (value) => typeof bare(value) === "string" || Array.isArray(bare(value)) || isMapping(bare(value)),
  iterable: (value) => TESTS.sequence?.(value),
  odd: (value) => areEqual(OPERATORS.Mod?.(value, 2), 1),
  even: (value) => areEqual(OPERATORS.Mod?.(value, 2), 0),
  divisibleby: (value, divisor) => areEqual(OPERATORS.Mod?.(value, divisor), 0),
};

/** Lets each parameter after the value be given by name too. nunjucks passes those in a last, marked mapping. */
function named(names: readonly string[], filter: Callable): Callable {
  return (value, ...given) => {
    const last = given.at(-1);
    const { __keywords, ...keywords }: Mapping = isMapping(last) && last.__keywords ? last : {};
    const unknown = Object.keys(keywords).find((key) => !names.includes(key));
    if (unknown) throw new Error(`a filter got the unknown argument "${unknown}"`);
    const positional = __keywords ? given.slice(0, -1) : given;
    return filter(
      value,
      ...names.map((name, index) => (index < positional.length ? positional[index] : keywords[name])),
    );
  };
}

const attributeOf = (item: unknown, path: unknown) =>
  path === undefined
    ? item
    : String(path)
        .split(".")
        .reduce((within, key) => lookUp(within, /^\d+$/.test(key) ? Number(key) : key), item);

function passes(value: unknown, [test, ...parameters]: unknown[]): boolean {
  if (test === undefined) return isTrue(value);
  const check = TESTS[String(test)];
  if (!check) throw new Error(`unknown test "${test}"`);
  return isTrue(check(value, ...parameters));
}

const toJson = named(["indent"], (value, indent) => {
  const text = formatJson(value, { indent: Number(indent) || undefined, spaced: true });
  // In code it often stands between single quotes.
  return new Verbatim(text, text.replaceAll("'", "\\u0027"));
});

const fallBack = named(["default_value", "boolean"], (value, fallback = "", whenFalse) =>
  isMissing(value) || (isTrue(whenFalse) && !isTrue(value)) ? fallback : value,
);

function numberIn(value: unknown): number | undefined {
  const given = bare(value);
  const number =
    given === null || typeof given === "object" || String(given).trim() === "" ? Number.NaN : Number(given);
  return Number.isFinite(number) ? number : undefined;
}

const sorted = named(["reverse", "case_sensitive", "attribute"], (items, reverse, caseSensitive, attribute) => {
  const keyOf = (item: unknown) => {
    const key = attributeOf(item, attribute);
    return typeof key === "string" && !isTrue(caseSensitive) ? key.toLowerCase() : key;
  };
  return itemsOf(items).sort((a, b) => compare(keyOf(a), keyOf(b)) * (isTrue(reverse) ? -1 : 1));
});

const size = (value: unknown) => itemsOf(value).length;

export const FILTERS: Readonly<Record<string, Callable>> = {
  default: fallBack,
  d: fallBack,
  tojson: toJson,
  json: toJson,
  fromjson: (value) => (typeof bare(value) === "string" ? parseJson(textOf(value)) : value),
  safe: (value) => (value instanceof Verbatim ? value : new Verbatim(textOf(value))),
  string: textOf,
  length: size,
  count: size,
  list: itemsOf,
  first: (items) => lookUp(itemsOf(items), 0),
  last: (items) => lookUp(itemsOf(items), -1),
  items: (mapping) => (mapping instanceof Missing ? [] : callMethod(mapping, "items")),
  join: named(["d", "attribute"], (items, separator = "", attribute) =>
    itemsOf(items)
      .map((item) => textOf(attributeOf(item, attribute)))
      .join(textOf(separator)),
  ),
  int: named(["default"], (value, fallback = 0) => {
    if (/^\s*[-+]?\d+\s*$/.test(textOf(value))) return integerOf(BigInt(textOf(value)));
    const number = numberIn(value);
    return number === undefined ? fallback : Math.trunc(number);
  }),
  float: named(["default"], (value, fallback = new Float(0)) => {
    const number = numberIn(value);
    return number === undefined ? fallback : floatOf(number);
  }),
  sort: sorted,
  min: (items, ...keywords) => lookUp(sorted(items, false, false, ...keywords), 0),
  max: (items, ...keywords) => lookUp(sorted(items, true, false, ...keywords), 0),
  sum: named(["attribute", "start"], (items, attribute, start = 0) =>
    itemsOf(items).reduce((total, item) => add(total, attributeOf(item, attribute)), start),
  ),
  unique: (items) =>
    itemsOf(items).filter((item, index, all) => all.findIndex((other) => areEqual(item, other)) === index),
  select: (items, ...test) => itemsOf(items).filter((item) => passes(item, test)),
  reject: (items, ...test) => itemsOf(items).filter((item) => !passes(item, test)),
  selectattr: (items, name, ...test) => itemsOf(items).filter((item) => passes(attributeOf(item, name), test)),
  rejectattr: (items, name, ...test) => itemsOf(items).filter((item) => !passes(attributeOf(item, name), test)),
};

/** `map(attribute="name")`, or `map("upper")` with any filter. */
export function mapWith(filters: Readonly<Record<string, Callable | undefined>>): Callable {
  const byAttribute = named(["attribute", "default"], (items, attribute, fallback) =>
    itemsOf(items).map((item) => fallBack(attributeOf(item, attribute), fallback ?? Missing.elsewhere)),
  );
  return (items, name, ...parameters) => {
    if (typeof name !== "string") return byAttribute(items, name);
    const filter = filters[name];
    if (!filter) throw new Error(`unknown filter "${name}"`);
    return itemsOf(items).map((item) => filter(item, ...parameters));
  };
}

/** Filters of nunjucks that serve as they are. */
export const TEXT_FILTERS = [
  "capitalize",
  "center",
  "indent",
  "lower",
  "replace",
  "striptags",
  "title",
  "trim",
  "truncate",
  "upper",
  "urlencode",
  "wordcount",
];
export const VALUE_FILTERS = ["abs", "batch", "dictsort", "reverse", "round"];
