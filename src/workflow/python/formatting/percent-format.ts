// Python's `"%5.2f of %s" % values`.

import { madeFrom, refuseToEscape } from "../markup.ts";
import { asInteger, asText, withinLimit } from "../methods/parameters.ts";
import { asNumber, toInteger } from "../numbers.ts";
import { pad, substring, widthOf } from "../strings.ts";
import { Dict, isTuple, numberOf, Sequence, type Value } from "../value.ts";
import { floatDigits, isNegative, magnitudeOf } from "./floats.ts";
import { ascii, repr, str } from "./repr.ts";

const CONVERSION = /%(?:\(([^)]*)\))?([-+ #0]*)(\*|\d*)(?:\.(\*|\d*))?[hlL]?(.?)/gs;
const BASES: Record<string, number> = { d: 10, i: 10, u: 10, o: 8, x: 16 };

export const CONVERTERS: Readonly<Record<string, (value: Value) => string>> = { s: str, r: repr, a: ascii };

function characterOf(value: Value): string {
  const text = numberOf(value) === undefined ? asText(value) : String.fromCodePoint(asInteger(value));
  if (widthOf(text) !== 1) throw new Error("%c needs one character");
  return text;
}

/** What goes before any zeros that pad it, and what goes after them. */
function numberParts(value: Value, type: string, flags: string, precision: number | undefined): [string, string] {
  const style = type.toLowerCase();
  const base = BASES[style];
  let number = asNumber(value);
  let [prefix, digits] = ["", ""];
  if (base === undefined) digits = floatDigits(Number(number), style, precision, flags.includes("#"));
  else {
    const whole = base === 10 || typeof number === "bigint" ? toInteger(number) : undefined;
    if (whole === undefined) throw new Error(`%${type} cannot show ${repr(value)}`);
    number = whole;
    digits = pad(magnitudeOf(whole).toString(base), precision ?? 0, "0", (all) => all);
    if (base !== 10 && flags.includes("#")) prefix = `0${style}`;
  }
  const sign = isNegative(number) ? "-" : (["+", " "].find((flag) => flags.includes(flag)) ?? "");
  return type === style ? [sign + prefix, digits] : [sign + prefix.toUpperCase(), digits.toUpperCase()];
}

function convert(value: Value, type: string, flags: string, width: number, precision: number | undefined): string {
  const isLeft = flags.includes("-") || width < 0;
  const padded = (text: string) => pad(text, Math.abs(width), " ", (all) => (isLeft ? 0 : all));
  const toText = CONVERTERS[type];
  if (toText) return padded(substring(toText(value), 0, precision));
  if (type === "c") return padded(characterOf(value));
  if (!/[diuoxXeEfFgG]/.test(type)) throw new Error(`"%${type}" is not a format`);
  const [lead, digits] = numberParts(value, type, flags, precision);
  if (!flags.includes("0") || isLeft) return padded(lead + digits);
  return lead + pad(digits, width - lead.length, "0", (all) => all);
}

export function percentFormat(format: Value, given: Value): Value {
  let waiting = isTuple(given) ? [...given.items] : [given];
  const next = () => {
    const value = waiting.shift();
    if (value === undefined) throw new Error("the format has more places than there are values");
    return value;
  };
  const sizeOf = (written: string) => (written === "*" ? asInteger(next()) : Number(written));
  const text = str(format).replace(CONVERSION, (whole, ...groups: (string | undefined)[]) => {
    if (whole === "%%") return "%";
    const [key, flags = "", width = "", precision, type = ""] = groups;
    if (key !== undefined) {
      const value = given instanceof Dict ? given.get(key) : undefined;
      if (value === undefined) throw new Error(`the format has no value for "${key}"`);
      waiting = [value];
    }
    const sizes = [sizeOf(width), precision === undefined ? undefined : withinLimit(sizeOf(precision))] as const;
    const value = next();
    refuseToEscape(format, [type === "s" ? value : repr(value)], "a format");
    return convert(value, type, flags, ...sizes);
  });
  // Python lets whatever can be indexed go unused, as a mapping may.
  const mayBeUnused =
    given instanceof Dict || Array.isArray(given) || (given instanceof Sequence && given.type === "range");
  if (waiting.length > 0 && !mayBeUnused) throw new Error("the format has fewer places than there are values");
  return madeFrom(format, text);
}
