// A float's exact digits. JavaScript rounds a tie up where Python rounds to even, and writes exponents in another way.
import { withinLimit } from "../methods/parameters.ts";

export const magnitudeOf = (value: bigint) => (value < 0n ? -value : value);
export const isNegative = (value: bigint | number) => value < 0 || Object.is(value, -0);

/** The fraction that a finite float is. */
export function ratioOf(value: number): [bigint, bigint] {
  let [whole, doublings] = [value, 0n];
  for (; !Number.isInteger(whole); doublings++) whole *= 2;
  return [BigInt(whole), 1n << doublings];
}

/** For a positive divisor. A tie goes to the even number. */
export function roundedQuotient(dividend: bigint, divisor: bigint): bigint {
  if (dividend < 0n) return -roundedQuotient(-dividend, divisor);
  const [quotient, twiceLeft] = [dividend / divisor, (dividend % divisor) * 2n];
  return twiceLeft > divisor || (twiceLeft === divisor && quotient % 2n === 1n) ? quotient + 1n : quotient;
}

/** The float that is nearest to a fraction. */
export function nearestFloat(dividend: bigint, divisor: bigint): number {
  const [a, b] = [magnitudeOf(dividend), magnitudeOf(divisor)];
  const shift = 64 + b.toString(2).length - a.toString(2).length;
  const [top, bottom] = shift > 0 ? [a << BigInt(shift), b] : [a, b << BigInt(-shift)];
  // The last bit records that something was cut off, which decides a tie.
  const quotient = Number((top / bottom) | BigInt(top % bottom !== 0n));
  // In two steps, since the whole power of two may be too small for a float.
  const size = quotient * 2 ** -Math.floor(shift / 2) * 2 ** -Math.ceil(shift / 2);
  return dividend < 0n !== divisor < 0n ? -size : size;
}

/** The size of a value times 10 to the `places`, rounded. */
function scaled(value: number, places: number): bigint {
  const [top, bottom] = ratioOf(Math.abs(value));
  const power = 10n ** BigInt(withinLimit(Math.abs(places)));
  return places < 0 ? roundedQuotient(top, bottom * power) : roundedQuotient(top * power, bottom);
}

export function roundFloat(value: number, places: number): number {
  if (!Number.isFinite(value) || places > 400) return value;
  return Number(`${isNegative(value) ? "-" : ""}${scaled(value, Math.max(places, -400))}e${-places}`);
}

function fixed(value: number, places: number, keepsPoint: boolean): string {
  const digits = String(scaled(value, places)).padStart(places + 1, "0");
  const point = digits.length - places;
  return digits.slice(0, point) + (places > 0 || keepsPoint ? "." : "") + digits.slice(point);
}

function significant(value: number, count: number): { digits: string; exponent: number } {
  if (value === 0) return { digits: "0".repeat(withinLimit(count)), exponent: 0 };
  const exponent = Number(value.toExponential(60).split("e")[1]);
  const digits = String(scaled(value, count - 1 - exponent));
  return { digits: digits.slice(0, count), exponent: exponent + digits.length - count };
}

const exponentText = (exponent: number) => `e${exponent < 0 ? "-" : "+"}${String(Math.abs(exponent)).padStart(2, "0")}`;

function shortest(size: number): string {
  const [digits, exponent] = size.toExponential().split("e");
  if (Number(exponent) < -4 || Number(exponent) > 15) return digits + exponentText(Number(exponent));
  return Number.isInteger(size) ? `${size}.0` : String(size);
}

/** Without a sign, in the style `e`, `f` or `g`. With no style it is `repr`, or like `g` if there is a precision. */
export function floatDigits(value: number, style: string, precision: number | undefined, keepsPoint = false): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "nan" : "inf";
  if (style === "" && precision === undefined)
    return shortest(Math.abs(value)).replace(/^(\d)e/, keepsPoint ? "$1.e" : "$&");
  const places = precision ?? 6;
  if (style === "f") return fixed(value, places, keepsPoint);
  const count = style === "e" ? places + 1 : Math.max(places, 1);
  const { digits, exponent } = significant(value, count);
  const isFixed = style !== "e" && exponent >= -4 && exponent < (style === "" ? count - 1 : count);
  let text = isFixed ? fixed(value, count - 1 - exponent, true) : `${digits[0]}.${digits.slice(1)}`;
  if (!keepsPoint) text = text.replace(style === "e" ? /\.$/ : /\.?0*$/, "");
  if (!isFixed) return text + exponentText(exponent);
  return style === "" && !text.includes(".") ? `${text}.0` : text;
}

export const floatRepr = (value: number) => (isNegative(value) ? "-" : "") + floatDigits(value, "", undefined);
