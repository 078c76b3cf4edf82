// The filters that count, order, group and join items.
import { OPERATORS } from "../../python/arithmetic.ts";
import { areEqual, compare, sorted } from "../../python/compare.ts";
import { str } from "../../python/formatting/repr.ts";
import { asInteger, type Operations, taking, withinLimit } from "../../python/methods/parameters.ts";
import { itemAt, itemsOf, iterate, lengthOf, slice } from "../../python/sequences.ts";
import {
  Dict,
  hashOf,
  isTruthy,
  kindOf,
  plain,
  Sequence,
  Stream,
  tupleOf,
  Undefined,
  type Value,
} from "../../python/value.ts";
import { itemOf } from "../look-up.ts";

type Getter = (item: Value) => Value;

/** Follows a path such as `"owner.names.0"`. A fallback other than none stands in for each missing step. */
export function getterOf(path: Value, fallback: Value = null): Getter {
  const written = plain(path);
  const keys =
    typeof written === "string"
      ? written.split(".").map((key) => (/^\d+$/.test(key) ? BigInt(key) : key))
      : written === null
        ? []
        : [written];
  return (item) =>
    keys.reduce((within: Value, key) => {
      const found = itemOf(within, key);
      return found instanceof Undefined && fallback !== null ? fallback : found;
    }, item);
}

function keyOf(getter: Getter, isCaseSensitive: Value): Getter {
  if (isTruthy(isCaseSensitive)) return getter;
  return (item) => {
    const key = plain(getter(item));
    return typeof key === "string" ? key.toLowerCase() : key;
  };
}

export function asDict(value: Value): Dict {
  if (value instanceof Dict) return value;
  throw new Error(`a mapping is needed, not ${kindOf(value)}`);
}

const orMissing = (item: Value | undefined) => (item === undefined ? Undefined.empty : item);

function sort(items: Value, isReversed: Value = false, isCaseSensitive: Value = false, attribute: Value = null) {
  const paths = typeof attribute === "string" ? attribute.split(",") : [attribute];
  const keys = paths.map((path) => keyOf(getterOf(path), isCaseSensitive));
  return sorted(iterate(items), (item) => keys.map((key) => key(item)), isTruthy(isReversed));
}

function dictSort(dict: Value, isCaseSensitive: Value = false, by: Value = "key", isReversed: Value = false) {
  if (by !== "key" && by !== "value") throw new Error('it sorts by "key" or by "value"');
  const pairs = asDict(dict)
    .entries()
    .map((pair) => tupleOf(...pair));
  return sorted(pairs, keyOf(getterOf(by === "key" ? 0n : 1n), isCaseSensitive), isTruthy(isReversed));
}

/** The first of the items that no other one beats. */
function extreme(direction: 1 | -1) {
  return taking("case_sensitive? attribute?", (items, isCaseSensitive = false, attribute = null) => {
    const key = keyOf(getterOf(attribute), isCaseSensitive);
    const all = [...iterate(items)];
    if (all.length === 0) return Undefined.empty;
    return all.reduce((best, item) => (compare(key(item), key(best)) * direction > 0 ? item : best));
  });
}

function groupBy(items: Value, attribute: Value, fallback: Value = null, isCaseSensitive: Value = false) {
  const getter = getterOf(attribute, fallback);
  const key = keyOf(getter, isCaseSensitive);
  const groups: [Value, ...Value[]][] = [];
  for (const item of sorted(iterate(items), key)) {
    const last = groups.at(-1);
    if (last && areEqual(key(last[0]), key(item))) last.push(item);
    else groups.push([item]);
  }
  return groups.map((group) => new Sequence("tuple", [getter(group[0]), group], { fields: ["grouper", "list"] }));
}

function* unique(items: Value, key: Getter) {
  const seen = new Set<string>();
  for (const item of iterate(items)) if (seen.size < seen.add(hashOf(key(item))).size) yield item;
}

function* batches(items: Value, size: number, filler: Value) {
  let batch: Value[] = [];
  for (const item of iterate(items)) {
    if (batch.length === size) {
      yield batch;
      batch = [];
    }
    batch.push(item);
  }
  if (batch.length > 0) yield batch.concat(Array(filler === null ? 0 : withinLimit(size - batch.length)).fill(filler));
}

/** The first columns take one more item each, and the others the filler. */
function* columns(items: Value, count: number, filler: Value) {
  if (count === 0) throw new Error("division by zero");
  const waiting = [...iterate(items)];
  const [size, longer] = [Math.floor(waiting.length / count), waiting.length % count];
  for (let column = 0; column < withinLimit(count); column++) {
    const taken = waiting.splice(0, column < longer ? size + 1 : size);
    yield column < longer || filler === null ? taken : [...taken, filler];
  }
}

function reverse(items: Value): Value {
  if (typeof plain(items) === "string") return slice(items, null, null, -1n);
  const reversed = [...iterate(items)].reverse();
  return items instanceof Stream || (items instanceof Sequence && items.type === "set")
    ? reversed
    : new Stream(reversed);
}

const length = taking("", (items) => BigInt(lengthOf(items)));

export const LIST_FILTERS: Operations = {
  length,
  count: length,
  list: taking("", (items) => [...iterate(items)]),
  first: taking("", (items) => {
    const [first] = iterate(items);
    return orMissing(first);
  }),
  last: taking("", (items) => orMissing(itemAt(items, -1) ?? itemsOf(items).at(-1))),
  random: taking("", (items) => itemOf(items, BigInt(Math.floor(Math.random() * lengthOf(items))))),
  reverse: taking("", reverse),
  items: taking("", (dict) =>
    dict instanceof Undefined
      ? new Stream([])
      : new Stream(
          asDict(dict)
            .entries()
            .map((pair) => tupleOf(...pair)),
        ),
  ),
  join: taking("d? attribute?", (items, separator = "", attribute = null) =>
    Array.from(iterate(items), getterOf(attribute)).map(str).join(str(separator)),
  ),
  sum: taking("attribute? start?", (items, attribute = null, start = 0n) => {
    if (typeof plain(start) === "string") throw new Error("text is put together with join");
    return Array.from(iterate(items), getterOf(attribute)).reduce(OPERATORS["+"], start);
  }),
  sort: taking("reverse? case_sensitive? attribute?", sort),
  dictsort: taking("case_sensitive? by? reverse?", dictSort),
  min: extreme(-1),
  max: extreme(1),
  groupby: taking("attribute default? case_sensitive?", groupBy),
  unique: taking(
    "case_sensitive? attribute?",
    (items, isCaseSensitive = false, attribute = null) =>
      new Stream(unique(items, keyOf(getterOf(attribute), isCaseSensitive))),
  ),
  batch: taking(
    "linecount fill_with?",
    (items, size, filler = null) => new Stream(batches(items, asInteger(size), filler)),
  ),
  slice: taking(
    "slices fill_with?",
    (items, count, filler = null) => new Stream(columns(items, asInteger(count), filler)),
  ),
};
