// What can follow `is`, but for `filter` and `test`, which need the whole lists.
import { OPERATORS } from "../../python/arithmetic.ts";
import { areEqual, COMPARISONS } from "../../python/compare.ts";
import { str } from "../../python/formatting/repr.ts";
import { isMarkup } from "../../python/markup.ts";
import { callMethod } from "../../python/methods/methods.ts";
import { type Operations, positional, taking } from "../../python/methods/parameters.ts";
import { isCollection } from "../../python/sequences.ts";
import {
  ClassInstance,
  Dict,
  kindOf,
  numberOf,
  Opaque,
  plain,
  refuse,
  Sequence,
  Undefined,
  type Value,
} from "../../python/value.ts";

const comparing = (symbol: keyof typeof COMPARISONS, ...names: string[]): Operations =>
  Object.fromEntries([symbol, ...names].map((name) => [name, taking("other", COMPARISONS[symbol])]));

/** An unknown name is of no type, and that is no error. */
const known = (value: Value) => (value instanceof Undefined && value.fault ? value : plain(value));
const ofType = (holds: (value: Value) => boolean) => taking("", (value) => holds(known(value)));
const ofShape = (holds: (value: Value) => boolean) =>
  ofType((value) => (value instanceof Opaque ? refuse(`asking this of ${kindOf(value)}`) : holds(value)));

const leaves = (value: Value, divisor: Value, remainder: bigint) => areEqual(OPERATORS["%"](value, divisor), remainder);
const isIndexed = (value: Value) =>
  value instanceof Sequence
    ? value.type === "tuple" || value.type === "range"
    : typeof value === "string" || Array.isArray(value) || value instanceof Dict;

function isSame(left: Value, right: Value): boolean {
  const [a, b] = [known(left), known(right)];
  if (a === null || typeof a === "boolean" || Array.isArray(a) || typeof a !== typeof b) return a === b;
  if (typeof a === "bigint" && a >= -5n && a <= 256n) return a === b;
  // Whether Python made one object or two of equal values is up to Python.
  return areEqual(a, b) && refuse("sameas on equal values other than none, booleans, small numbers and lists");
}

export const VALUE_TESTS: Operations = {
  ...comparing("==", "eq", "equalto"),
  ...comparing("!=", "ne"),
  ...comparing("<", "lt", "lessthan"),
  ...comparing("<=", "le"),
  ...comparing(">", "gt", "greaterthan"),
  ...comparing(">=", "ge"),
  in: taking("seq", COMPARISONS.in),
  defined: taking("", (value) => !(value instanceof Undefined)),
  undefined: taking("", (value) => value instanceof Undefined),
  none: ofType((value) => value === null),
  null: ofType((value) => value === null),
  true: ofType((value) => value === true),
  false: ofType((value) => value === false),
  boolean: ofType((value) => typeof value === "boolean"),
  integer: ofType((value) => typeof value === "bigint"),
  float: ofType((value) => typeof value === "number"),
  mapping: ofType((value) => value instanceof Dict),
  string: ofShape((value) => typeof value === "string"),
  number: ofShape((value) => numberOf(value) !== undefined),
  sequence: ofShape(isIndexed),
  iterable: ofShape((value) => isIndexed(value) || isCollection(value)),
  callable: ofShape(
    (value) => value instanceof Undefined || (value instanceof ClassInstance && value.call !== undefined),
  ),
  escaped: taking("", (value) => isMarkup(value)),
  sameas: taking("other", isSame),
  lower: taking("", (value) => callMethod(str(value), "islower", positional())),
  upper: taking("", (value) => callMethod(str(value), "isupper", positional())),
  odd: taking("", (value) => leaves(value, 2n, 1n)),
  even: taking("", (value) => leaves(value, 2n, 0n)),
  divisibleby: taking("num", (value, divisor) => leaves(value, divisor, 0n)),
};
