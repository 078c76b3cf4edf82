// Python's meaning of each operator. nunjucks alone would give JavaScript's, where `[]` is true and `"1" == 1`.
import { Float, floatOf, integerOf, isMapping } from "../../text/exact-json.ts";
import { areEqual, bare, isNumber, kindOf, Missing, textOf } from "../values.ts";

type Binary = (left: unknown, right: unknown) => unknown;

export function compare(left: unknown, right: unknown): number {
  const [a, b] = [bare(left), bare(right)].map((value) => (typeof value === "boolean" ? Number(value) : value));
  if ((isNumber(a) && isNumber(b)) || (typeof a === "string" && typeof b === "string"))
    return a < b ? -1 : a > b ? 1 : 0;
  throw new Error(`cannot compare ${kindOf(left)} with ${kindOf(right)}`);
}

/** What a `for` goes through. */
export function itemsOf(given: unknown): unknown[] {
  const value = bare(given);
  if (given instanceof Missing) return [];
  if (Array.isArray(value) || typeof value === "string") return [...value];
  if (isMapping(value)) return Object.keys(value);
  throw new Error(`${kindOf(value)} has no items`);
}

function contains(item: unknown, container: unknown): boolean {
  const [wanted, within] = [bare(item), bare(container)];
  if (typeof within !== "string") return itemsOf(container).some((each) => areEqual(each, wanted));
  if (typeof wanted !== "string") throw new Error(`cannot look for ${kindOf(wanted)} in text`);
  return within.includes(wanted);
}

function arithmetic(
  symbol: string,
  ofFloats: (a: number, b: number) => number,
  ofIntegers?: (a: bigint, b: bigint) => bigint | undefined,
): Binary {
  return (left, right) => {
    const [a, b] = [bare(left), bare(right)].map((value) => (typeof value === "boolean" ? Number(value) : value));
    if (!isNumber(a) || !isNumber(b)) throw new Error(`cannot use ${symbol} on ${kindOf(a)} and ${kindOf(b)}`);
    if (Number(b) === 0 && /[/%]/.test(symbol)) throw new Error("division by zero");
    const areWhole =
      !(left instanceof Float || right instanceof Float) && Number.isInteger(Number(a)) && Number.isInteger(Number(b));
    const whole = areWhole ? ofIntegers?.(BigInt(a), BigInt(b)) : undefined;
    return whole === undefined ? floatOf(ofFloats(Number(a), Number(b))) : integerOf(whole);
  };
}

const sum = arithmetic(
  "+",
  (a, b) => a + b,
  (a, b) => a + b,
);
const product = arithmetic(
  "*",
  (a, b) => a * b,
  (a, b) => a * b,
);
const remainder = (a: bigint, b: bigint) => ((a % b) + b) % b;

export const add: Binary = (left, right) => {
  const [a, b] = [bare(left), bare(right)];
  if (Array.isArray(a) && Array.isArray(b)) return [...a, ...b];
  return typeof a === "string" && typeof b === "string" ? a + b : sum(left, right);
};

/** By the name of nunjucks's node, or by the comparison's symbol. */
export const OPERATORS: Readonly<Record<string, Binary>> = {
  Add: add,
  Sub: arithmetic(
    "-",
    (a, b) => a - b,
    (a, b) => a - b,
  ),
  Mul: (a, b) => (typeof a === "string" && typeof b === "number" ? a.repeat(Math.max(0, b)) : product(a, b)),
  Div: arithmetic("/", (a, b) => a / b),
  FloorDiv: arithmetic(
    "//",
    (a, b) => Math.floor(a / b),
    (a, b) => (a - remainder(a, b)) / b,
  ),
  Mod: arithmetic("%", (a, b) => ((a % b) + b) % b, remainder),
  Pow: arithmetic(
    "**",
    (a, b) => a ** b,
    (a, b) => (b < 0n ? undefined : a ** b),
  ),
  Concat: (a, b) => textOf(a) + textOf(b),
  In: contains,
  "==": areEqual,
  "!=": (a, b) => !areEqual(a, b),
  "<": (a, b) => compare(a, b) < 0,
  "<=": (a, b) => compare(a, b) <= 0,
  ">": (a, b) => compare(a, b) > 0,
  ">=": (a, b) => compare(a, b) >= 0,
};

export function lookUp(target: unknown, key: unknown, missing = Missing.elsewhere): unknown {
  const [within, name] = [bare(target), bare(key)];
  if (target instanceof Missing) return target;
  if (isMapping(within)) return Object.hasOwn(within, String(name)) ? within[String(name)] : missing;
  const isIndexed = (Array.isArray(within) || typeof within === "string") && typeof name === "number";
  const item: unknown = isIndexed ? itemsOf(within).at(name) : undefined;
  return item === undefined ? missing : item;
}

export function slice(target: unknown, ...bounds: unknown[]): unknown {
  const [start, stop, step] = bounds.map(bare).map((bound) => (bound === null ? undefined : Number(bound)));
  const items = itemsOf(target);
  const stride = step ?? 1;
  // Going backwards is a forward slice of the reversed items, in which index i has become -1 - i.
  const mirrored = (index?: number) => (index === undefined ? undefined : -1 - index);
  const range = stride > 0 ? items.slice(start, stop) : items.reverse().slice(mirrored(start), mirrored(stop));
  const picked = range.filter((_, index) => index % stride === 0);
  return typeof bare(target) === "string" ? picked.join("") : picked;
}
