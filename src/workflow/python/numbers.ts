// Python's `int`, `float` and `round`.
import { roundedQuotient, roundFloat } from "./formatting/floats.ts";
import { asInteger, withinLimit } from "./methods/parameters.ts";
import { strip } from "./strings.ts";
import { kindOf, numberOf, Opaque, plain, refuse, type Value } from "./value.ts";

const PREFIX_BASES: Record<string, number> = { b: 2, o: 8, x: 16 };
const DIGITS = String.raw`\d+(?:_\d+)*`;
const FLOAT = new RegExp(String.raw`^[-+]?(?:${DIGITS}(?:\.(?:${DIGITS})?)?|\.${DIGITS})(?:e[-+]?${DIGITS})?$`);

function numeral(text: string): string {
  if (/(?![0-9])\p{Nd}/u.test(text)) refuse("a number in digits other than 0 to 9");
  return strip(text).toLowerCase();
}

function parseInteger(text: string, askedBase: number): bigint | undefined {
  const [, sign, body = ""] = /^([-+]?)(\w+)$/.exec(numeral(text)) ?? [];
  const prefixBase = body[0] === "0" ? PREFIX_BASES[body[1] ?? ""] : undefined;
  const base = askedBase || (prefixBase ?? 10);
  const digits = base === prefixBase ? body.slice(2).replace(/^_/, "") : body;
  const looksOctal = askedBase === 0 && base === 10 && /^0.*[1-9]/.test(digits);
  if (base < 2 || base > 36 || looksOctal || !/^[^_]+(_[^_]+)*$/.test(digits)) return undefined;
  if (digits.length > 4300) refuse("a number of more than 4,300 digits");
  let total = 0n;
  for (const digit of digits.replaceAll("_", "")) {
    const worth = Number.parseInt(digit, base);
    if (Number.isNaN(worth)) return undefined;
    total = total * BigInt(base) + BigInt(worth);
  }
  return sign === "-" ? -total : total;
}

function parseFloatText(text: string): number | undefined {
  const written = numeral(text);
  if (/^[-+]?nan$/.test(written)) return Number.NaN;
  if (/^[-+]?inf(inity)?$/.test(written)) return Number(written.replace(/inf.*/, "Infinity"));
  return FLOAT.test(written) ? Number(written.replaceAll("_", "")) : undefined;
}

/** Undefined where `float()` raises. */
export function toFloat(given: Value): number | undefined {
  const value = plain(given);
  if (value instanceof Opaque) refuse(`making a number of ${kindOf(value)}`);
  if (typeof value === "string") return parseFloatText(value);
  const number = numberOf(value);
  if (typeof number === "bigint" && !Number.isFinite(Number(number))) throw new Error("the number is too large");
  return number === undefined ? undefined : Number(number);
}

/** Undefined where `int()` raises. */
export function toInteger(given: Value, base = 10): bigint | undefined {
  const value = plain(given);
  if (typeof value === "string") return parseInteger(value, base);
  if (typeof value === "bigint") return value;
  const float = toFloat(value);
  return float !== undefined && Number.isFinite(float) ? BigInt(Math.trunc(float)) : undefined;
}

export function asNumber(value: Value): bigint | number {
  const number = numberOf(value);
  if (number === undefined) throw new Error(`a number is needed, not ${kindOf(value)}`);
  return number;
}

export function round(value: Value, precision: Value): bigint | number {
  const number = asNumber(value);
  const places = precision === null ? 0 : asInteger(precision);
  if (typeof number === "number")
    return precision === null ? BigInt(roundFloat(number, 0)) : roundFloat(number, places);
  const unit = 10n ** BigInt(withinLimit(-places));
  return roundedQuotient(number, unit) * unit;
}
