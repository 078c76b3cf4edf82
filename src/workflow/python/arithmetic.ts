// Python's operators on numbers, text and lists.

import { isNegative, magnitudeOf, nearestFloat, ratioOf } from "./formatting/floats.ts";
import { percentFormat } from "./formatting/percent-format.ts";
import { asHtml, isMarkup, madeFrom, markupOf } from "./markup.ts";
import { asInteger, withinLimit } from "./methods/parameters.ts";
import { toFloat } from "./numbers.ts";
import { isTuple, kindOf, numberOf, plain, refuse, Sequence, type Value } from "./value.ts";

// The float that is nearest to a power. JavaScript's own is often one step away from it, and so from Python's.

/** Numbers here are whole multiples of 1 / ONE. */
const ONE = 1n << 192n;

/** For a fraction between 1/2 and 2, by the series of 2 atanh((x - 1) / (x + 1)). */
function logarithm(top: bigint, bottom: bigint): bigint {
  const z = (ONE * (top - bottom)) / (top + bottom);
  let sum = 0n;
  for (let [term, odd] = [z, 1n]; term !== 0n; [term, odd] = [(term * z * z) / ONE / ONE, odd + 2n]) sum += term / odd;
  return 2n * sum;
}

function exponential(x: bigint): bigint {
  let sum = 0n;
  for (let [term, step] = [ONE, 1n]; term !== 0n; [term, step] = [(term * x) / ONE / step, step + 1n]) sum += term;
  return sum;
}

/** For a positive base, and a result that a float can hold. */
function nearestPower(base: number, exponent: number): number {
  const [top, bottom] = ratioOf(base);
  if (Number.isInteger(exponent) && Math.abs(exponent) <= 64) {
    const times = BigInt(Math.abs(exponent));
    return exponent < 0 ? nearestFloat(bottom ** times, top ** times) : nearestFloat(top ** times, bottom ** times);
  }
  // Powers of two are taken out before each series, and put back after it.
  const ofTwo = logarithm(2n, 1n);
  const twos = BigInt(top.toString(2).length - bottom.toString(2).length);
  const ofBase = twos * ofTwo + (twos < 0n ? logarithm(top << -twos, bottom) : logarithm(top, bottom << twos));
  const [times, per] = ratioOf(exponent);
  const ofPower = (ofBase * times) / per;
  const [doublings, rest] = [ofPower / ofTwo, exponential(ofPower % ofTwo)];
  return doublings < 0n ? nearestFloat(rest, ONE << -doublings) : nearestFloat(rest << doublings, ONE);
}

type Binary = (left: Value, right: Value) => Value;

function numeric(
  symbol: string,
  ofIntegers: (a: bigint, b: bigint) => Value,
  ofFloats: (a: number, b: number) => Value,
): Binary {
  return (left, right) => {
    const [a, b] = [numberOf(left), numberOf(right)];
    if (a === undefined || b === undefined)
      throw new Error(`cannot use ${symbol} on ${kindOf(left)} and ${kindOf(right)}`);
    if (Number(b) === 0 && /[/%]/.test(symbol)) throw new Error("division by zero");
    if (typeof a === "bigint" && typeof b === "bigint") return ofIntegers(a, b);
    return ofFloats(toFloat(a) ?? 0, toFloat(b) ?? 0);
  };
}

const integerRemainder = (a: bigint, b: bigint) => ((a % b) + b) % b;

/** It has the sign of the divisor. */
function floatRemainder(a: number, b: number): number {
  const left = a % b;
  if (left === 0) return b < 0 ? -0 : 0;
  return left < 0 !== b < 0 ? left + b : left;
}

/** From the remainder, since `1 / 0.1` rounds up to 10 where `1 // 0.1` is 9. */
function floatFloorQuotient(a: number, b: number): number {
  const left = a % b;
  const quotient = (a - left) / b - (left !== 0 && left < 0 !== b < 0 ? 1 : 0);
  if (quotient === 0) return isNegative(a / b) ? -0 : 0;
  return Math.floor(quotient) + (quotient - Math.floor(quotient) > 0.5 ? 1 : 0);
}

function floatPower(base: number, exponent: number): number {
  if (base === 0 && exponent < 0) throw new Error("division by zero");
  if (base === 1 || (base === -1 && Math.abs(exponent) === Number.POSITIVE_INFINITY)) return 1;
  if (base === 0 || !Number.isFinite(base) || !Number.isFinite(exponent)) return base ** exponent;
  if (base < 0 && !Number.isInteger(exponent)) refuse("a complex number");
  const rough = base ** exponent;
  if (!Number.isFinite(rough)) throw new Error("the number is too large");
  return rough === 0 ? rough : Math.sign(rough) * nearestPower(Math.abs(base), exponent);
}

function integerPower(base: bigint, exponent: bigint): Value {
  if (exponent < 0n) return floatPower(Number(base), Number(exponent));
  if (Math.log10(Number(magnitudeOf(base))) * Number(exponent) > 4300) refuse("a number of more than 4,300 digits");
  return base ** exponent;
}

const sum = numeric(
  "+",
  (a, b) => a + b,
  (a, b) => a + b,
);
const product = numeric(
  "*",
  (a, b) => a * b,
  (a, b) => a * b,
);
const remainder = numeric("%", integerRemainder, floatRemainder);

function add(left: Value, right: Value): Value {
  const [a, b] = [plain(left), plain(right)];
  if (typeof a === "string" && typeof b === "string")
    return isMarkup(left) || isMarkup(right) ? markupOf(asHtml(left) + asHtml(right)) : a + b;
  if (Array.isArray(a) && Array.isArray(b)) return [...a, ...b];
  return isTuple(a) && isTuple(b) ? new Sequence("tuple", [...a.items, ...b.items]) : sum(a, b);
}

function repeated(given: Value, count: Value): Value | undefined {
  const value = plain(given);
  const items = isTuple(value) ? value.items : value;
  if (typeof items !== "string" && !Array.isArray(items)) return undefined;
  const length = withinLimit(items.length * asInteger(count));
  if (typeof items === "string") return madeFrom(given, "".padEnd(length, items));
  const all = Array.from({ length }, (_, at): Value => items[at % items.length] ?? null);
  return isTuple(value) ? new Sequence("tuple", all) : all;
}

export const OPERATORS = {
  "+": add,
  "-": numeric(
    "-",
    (a, b) => a - b,
    (a, b) => a - b,
  ),
  "*": (a, b) => repeated(a, b) ?? repeated(b, a) ?? product(a, b),
  "/": numeric("/", nearestFloat, (a, b) => a / b),
  "//": numeric("//", (a, b) => (a - integerRemainder(a, b)) / b, floatFloorQuotient),
  "%": (a, b) => (typeof plain(a) === "string" ? percentFormat(a, b) : remainder(a, b)),
  "**": numeric("**", integerPower, floatPower),
} satisfies Record<string, Binary>;
