// The filters that give or show a number.
import { OPERATORS } from "../../python/arithmetic.ts";
import { floatDigits, magnitudeOf } from "../../python/formatting/floats.ts";
import { str } from "../../python/formatting/repr.ts";
import { type Operations, taking } from "../../python/methods/parameters.ts";
import { asNumber, round, toFloat, toInteger } from "../../python/numbers.ts";
import { isTruthy, numberOf, type Value } from "../../python/value.ts";

const SIZE_PREFIXES = "kMGTPEZY";

function roundBy(value: Value, precision: Value = 0n, method: Value = "common"): Value {
  if (method === "common") return round(value, precision);
  if (method !== "ceil" && method !== "floor") throw new Error("the method must be common, ceil or floor");
  const scale = OPERATORS["**"](10n, precision);
  const scaled = asNumber(OPERATORS["*"](asNumber(value), scale));
  return OPERATORS["/"](typeof scaled === "bigint" ? scaled : BigInt(Math[method](scaled)), scale);
}

function fileSize(value: Value, isBinary: Value = false): string {
  const bytes = toFloat(value);
  if (bytes === undefined) throw new Error(`"${str(value)}" is not a number`);
  const base = isTruthy(isBinary) ? 1024n : 1000n;
  if (bytes < base) return bytes === 1 ? "1 Byte" : `${BigInt(Math.trunc(bytes))} Bytes`;
  let step = 0;
  const nextUnit = () => base ** BigInt(step + 2);
  while (step < SIZE_PREFIXES.length - 1 && !(bytes < nextUnit())) step++;
  const prefix = SIZE_PREFIXES.charAt(step);
  const size = floatDigits((Number(base) * bytes) / Number(nextUnit()), "f", 1);
  return `${size} ${isTruthy(isBinary) ? `${prefix.toUpperCase()}i` : prefix}B`;
}

export const NUMBER_FILTERS = {
  abs: taking("", (value) => {
    const number = asNumber(value);
    return typeof number === "bigint" ? magnitudeOf(number) : Math.abs(number);
  }),
  // Text such as "4.5" is tried as a float too.
  int: taking("default? base?", (value, fallback = 0n, base = 10n) => {
    const radix = typeof numberOf(base) === "bigint" ? Number(base) : -1;
    return toInteger(value, radix) ?? toInteger(toFloat(value) ?? null) ?? fallback;
  }),
  float: taking("default?", (value, fallback = 0) => toFloat(value) ?? fallback),
  round: taking("precision? method?", roundBy),
  filesizeformat: taking("binary?", fileSize),
} satisfies Operations;
