// All filters and tests by name, with those that take the name of another.

import { str } from "../../python/formatting/repr.ts";
import { asText, type Operation, type Operations, operationNamed, taking } from "../../python/methods/parameters.ts";
import { iterate } from "../../python/sequences.ts";
import { type Arguments, isTruthy, Stream, Undefined, type Value } from "../../python/value.ts";
import { strictAttributeOf } from "../look-up.ts";
import { ENCODING_FILTERS } from "./encodings.ts";
import { getterOf, LIST_FILTERS } from "./lists.ts";
import { NUMBER_FILTERS } from "./numbers.ts";
import { VALUE_TESTS } from "./tests.ts";
import { TEXT_FILTERS } from "./text.ts";

/** The first argument names a filter or a test, and the others are passed to it. */
function byName(kind: string, table: Operations, { positional: [name = null, ...positional], named }: Arguments) {
  const operation = operationNamed(table, str(name));
  if (!operation) throw new Error(`unknown ${kind} "${str(name)}"`);
  return (item: Value) => operation(item, { positional, named });
}

function* mapped(items: Value, given: Arguments): Generator<Value> {
  if (!isTruthy(items)) return;
  const byPath = taking("attribute default?", (item, path, fallback = null) => getterOf(path, fallback)(item));
  const change = given.positional.length > 0 ? byName("filter", FILTERS, given) : (item: Value) => byPath(item, given);
  for (const item of iterate(items)) yield change(item);
}

function selecting(isKept: boolean, hasPath: boolean): Operation {
  function* selected(items: Value, given: Arguments): Generator<Value> {
    if (!isTruthy(items)) return;
    const positional = [...given.positional];
    const path = hasPath ? positional.shift() : null;
    if (path === undefined) throw new Error("the name of the attribute is missing");
    const part = getterOf(path);
    const test = positional.length > 0 ? byName("test", TESTS, { ...given, positional }) : isTruthy;
    for (const item of iterate(items)) if (isTruthy(test(part(item))) === isKept) yield item;
  }
  return (items, given) => new Stream(selected(items, given));
}

const fallBack = taking("default_value? boolean?", (value, fallback = "", whenFalse = false) =>
  value instanceof Undefined || (isTruthy(whenFalse) && !isTruthy(value)) ? fallback : value,
);

export const FILTERS: Operations = {
  ...TEXT_FILTERS,
  ...ENCODING_FILTERS,
  ...NUMBER_FILTERS,
  ...LIST_FILTERS,
  default: fallBack,
  d: fallBack,
  attr: taking("name", (value, name) => strictAttributeOf(value, asText(name))),
  map: (items, given) => new Stream(mapped(items, given)),
  select: selecting(true, false),
  reject: selecting(false, false),
  selectattr: selecting(true, true),
  rejectattr: selecting(false, true),
};

export const TESTS: Operations = {
  ...VALUE_TESTS,
  filter: taking("", (name) => Object.hasOwn(FILTERS, str(name))),
  test: taking("", (name) => Object.hasOwn(TESTS, str(name))),
};
