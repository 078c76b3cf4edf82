// Going through, counting, indexing and slicing Python's collections.
import { madeFrom } from "./markup.ts";
import { asInteger } from "./methods/parameters.ts";
import { pointsOf, substring, widthOf } from "./strings.ts";
import { Dict, kindOf, plain, Sequence, Stream, Undefined, type Value } from "./value.ts";

/** Leaves a generator as it was. */
export function itemsOf(given: Value): readonly Value[] {
  const value = plain(given);
  if (given instanceof Undefined) return [];
  if (Array.isArray(value)) return value;
  if (typeof value === "string") return [...value];
  if (value instanceof Sequence || value instanceof Stream) return value.items;
  if (value instanceof Dict) return value.entries().map(([key]) => key);
  throw new Error(`${kindOf(value)} has no items`);
}

/** Uses a generator up, as far as it is gone through. */
export const iterate = (value: Value): Iterable<Value> => (value instanceof Stream ? value : itemsOf(value));

export function lengthOf(given: Value): number {
  const value = plain(given);
  return typeof value === "string" ? widthOf(value) : value instanceof Dict ? value.pairs.size : itemsOf(given).length;
}

export const isCollection = (value: Value) =>
  Array.isArray(value) || value instanceof Sequence || value instanceof Stream;

export function itemAt(given: Value, index: number): Value | undefined {
  const value = plain(given);
  if (typeof value !== "string") return isCollection(value) ? itemsOf(value).at(index) : undefined;
  const point = pointsOf(value).at(index);
  return point && madeFrom(given, point);
}

export const asBound = (value: Value) => (plain(value) === null ? undefined : asInteger(value));

export function slice(given: Value, from: Value, to: Value, by: Value): Value {
  const value = plain(given);
  const [start, stop, step = 1] = [from, to, by].map(asBound);
  if (step === 0) throw new Error("the step of a slice cannot be zero");
  if (value instanceof Dict) throw new Error("a mapping cannot be sliced");
  if (typeof value === "string" && step === 1) return madeFrom(given, substring(value, start, stop));
  // Going backwards is a forward slice of the reversed items, in which index i has become -1 - i.
  const mirrored = (index?: number) => (index === undefined ? undefined : -1 - index);
  const items = itemsOf(given);
  const range = step > 0 ? items.slice(start, stop) : items.toReversed().slice(mirrored(start), mirrored(stop));
  const picked = range.filter((_, index) => index % step === 0);
  if (typeof value === "string") return madeFrom(given, picked.join(""));
  const keepsType = value instanceof Sequence && (value.type === "tuple" || value.type === "range");
  return keepsType ? new Sequence(value.type, picked) : picked;
}

export function unpack(value: Value, count: number): readonly Value[] {
  const items = [...iterate(value)];
  if (items.length !== count) throw new Error(`cannot unpack ${items.length} values into ${count}`);
  return items;
}

/** Of a mapping, or of a list of pairs. */
export function pairsOf(value: Value): (readonly [Value, Value])[] {
  if (value instanceof Dict) return value.entries();
  return Array.from(iterate(value), (pair) => {
    const [key = null, item = null] = unpack(pair, 2);
    return [key, item];
  });
}
