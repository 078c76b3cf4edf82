// Python's equality, order and `in`.
import { iterate } from "./sequences.ts";
import { compareText } from "./strings.ts";
import { Dict, isTuple, kindOf, numberOf, Opaque, plain, refuse, Sequence, Undefined, type Value } from "./value.ts";

const isSetLike = ({ type }: Sequence) => type === "set" || type === "dict_keys" || type === "dict_items";
const isNothing = (value: Value) => value === null || value instanceof Undefined;

function areAllEqual(left: readonly Value[], right: readonly Value[]): boolean {
  return left.length === right.length && left.every((item, at) => areEqual(item, right[at] ?? null));
}

export function areEqual(left: Value, right: Value): boolean {
  const [a, b] = [plain(left), plain(right)];
  if (isNothing(a) || isNothing(b)) return isNothing(a) && isNothing(b);
  const [x, y] = [numberOf(a), numberOf(b)];
  if (x !== undefined && y !== undefined) return x <= y && x >= y;
  if (a === b) return true;
  if (a instanceof Opaque || b instanceof Opaque) refuse(`comparing ${kindOf(a)} with ${kindOf(b)}`);
  if (Array.isArray(a) && Array.isArray(b)) return areAllEqual(a, b);
  if (a instanceof Sequence && b instanceof Sequence) {
    if (isSetLike(a) && isSetLike(b))
      return a.items.length === b.items.length && a.items.every((item) => contains(b, item));
    return a.type === b.type && a.type !== "dict_values" && areAllEqual(a.items, b.items);
  }
  if (!(a instanceof Dict && b instanceof Dict) || a.pairs.size !== b.pairs.size) return false;
  return [...a.pairs].every(([hash, [, item]]) => {
    const other = b.pairs.get(hash);
    return other !== undefined && areEqual(item, other[1]);
  });
}

function compareInTurn(left: readonly Value[], right: readonly Value[]): number {
  const at = left.findIndex((item, index) => index < right.length && !areEqual(item, right[index] ?? null));
  return at === -1 ? left.length - right.length : compare(left[at] ?? null, right[at] ?? null);
}

/** Below zero if the left is less, and NaN if either is. */
export function compare(left: Value, right: Value): number {
  const [a, b] = [plain(left), plain(right)];
  const [x, y] = [numberOf(a), numberOf(b)];
  if (x !== undefined && y !== undefined) return x < y ? -1 : x > y ? 1 : x <= y ? 0 : Number.NaN;
  if (typeof a === "string" && typeof b === "string") return compareText(a, b);
  if (Array.isArray(a) && Array.isArray(b)) return compareInTurn(a, b);
  if (isTuple(a) && isTuple(b)) return compareInTurn(a.items, b.items);
  throw new Error(`cannot compare ${kindOf(a)} with ${kindOf(b)}`);
}

/** Equal items keep their order, also in reverse. */
export function sorted<Item>(items: Iterable<Item>, keyOf: (item: Item) => Value, isReversed = false): Item[] {
  return Array.from(items, (item) => ({ item, key: keyOf(item) }))
    .sort((a, b) => {
      const order = compare(a.key, b.key);
      if (Number.isNaN(order)) refuse("sorting nan");
      return isReversed ? -order : order;
    })
    .map(({ item }) => item);
}

function contains(container: Value, item: Value): boolean {
  const [within, wanted] = [plain(container), plain(item)];
  if (within instanceof Dict) return within.get(wanted) !== undefined;
  if (typeof within === "string") {
    if (typeof wanted !== "string") throw new Error(`cannot look for ${kindOf(wanted)} in text`);
    return within.includes(wanted);
  }
  for (const each of iterate(container)) if (areEqual(each, wanted)) return true;
  return false;
}

export const COMPARISONS = {
  "==": areEqual,
  "!=": (a, b) => !areEqual(a, b),
  "<": (a, b) => compare(a, b) < 0,
  "<=": (a, b) => compare(a, b) <= 0,
  ">": (a, b) => compare(a, b) > 0,
  ">=": (a, b) => compare(a, b) >= 0,
  in: (a, b) => contains(b, a),
  "not in": (a, b) => !contains(b, a),
} satisfies Record<string, (left: Value, right: Value) => boolean>;
