// What follows the colon in Python's `"{:>8,.2f}".format(value)`.

import { withinLimit } from "../methods/parameters.ts";
import { itemAt } from "../sequences.ts";
import { pad, substring, widthOf } from "../strings.ts";
import { type Arguments, Dict, kindOf, numberOf, plain, refuse, type Value } from "../value.ts";
import { floatDigits, isNegative, magnitudeOf } from "./floats.ts";
import { CONVERTERS } from "./percent-format.ts";
import { str } from "./repr.ts";

const SPEC =
  /^(?:(?<fill>.)?(?<align>[<>=^]))?(?<sign>[-+ ])?(?<noMinusZero>z)?(?<alternate>#)?(?<zero>0)?(?<width>\d*)(?<grouping>[,_])?(?:\.(?<precision>\d+))?(?<type>.?)$/su;
const BASES: Record<string, number> = { "": 10, d: 10, n: 10, b: 2, o: 8, x: 16, X: 16 };

type Spec = Readonly<Record<string, string | undefined>>;

interface NumberParts {
  readonly isMinus: boolean;
  readonly prefix: string;
  /** The digits that are grouped, and what follows them. */
  readonly whole: string;
  readonly rest: string;
  readonly groupSize: number;
}

function integerParts(value: bigint, { type = "", alternate, grouping, precision, noMinusZero }: Spec) {
  const base = BASES[type];
  if (base === undefined || precision || noMinusZero || (grouping === "," && base !== 10)) return undefined;
  const prefix = alternate && base !== 10 ? `0${type}` : "";
  return {
    isMinus: value < 0n,
    prefix,
    whole: magnitudeOf(value).toString(base),
    rest: "",
    groupSize: base === 10 ? 3 : 4,
  };
}

function floatParts(value: number, { type = "", alternate, precision, noMinusZero }: Spec) {
  if (!/^[eEfFgGn%]?$/.test(type)) return undefined;
  const style = type.toLowerCase().replace("%", "f").replace("n", "g");
  const places = precision === undefined ? undefined : Number(precision);
  const digits = floatDigits(type === "%" ? value * 100 : value, style, places, Boolean(alternate));
  const whole = /^\d*/.exec(digits)?.[0] ?? "";
  const isMinus = isNegative(value) && !(noMinusZero && Number(digits) === 0);
  return { isMinus, prefix: "", whole, rest: digits.slice(whole.length) + (type === "%" ? "%" : ""), groupSize: 3 };
}

/** Zeros that pad a number are grouped along with its digits. */
function grouped(digits: string, separator: string, size: number, leastWidth: number): string {
  const count = Math.max(digits.length, withinLimit(leastWidth - Math.floor((leastWidth - 1) / (size + 1))));
  return [...digits.padStart(count, "0")]
    .map((digit, at) => (at > 0 && (count - at) % size === 0 ? separator + digit : digit))
    .join("");
}

function aligned(text: string, width: number, fill: string, align: string): string {
  return pad(text, width, fill, (all) => (align === "<" ? 0 : align === "^" ? Math.floor(all / 2) : all));
}

function formatNumber(parts: NumberParts, spec: Spec): string {
  const { zero, fill = zero ?? " ", align = zero ? "=" : ">", sign = "", grouping, type = "" } = spec;
  const width = Number(spec.width);
  const cased = (text: string) => (/[A-Z]/.test(type) ? text.toUpperCase() : text);
  const lead = (parts.isMinus ? "-" : sign.replace("-", "")) + parts.prefix;
  const leastWidth = fill === "0" && align === "=" ? width - lead.length - parts.rest.length : 0;
  const whole = grouping && parts.whole ? grouped(parts.whole, grouping, parts.groupSize, leastWidth) : parts.whole;
  const body = cased(whole + parts.rest);
  return align === "="
    ? lead + aligned(body, width - widthOf(lead), fill, ">")
    : aligned(lead + body, width, fill, align);
}

function formatWith(value: Value, spec: Spec): string | undefined {
  const { type = "", zero, fill = zero ?? " ", width, precision } = spec;
  const isBare = !(spec.sign || spec.noMinusZero || spec.alternate || spec.grouping);
  if (typeof value === "string") {
    if (!isBare || spec.align === "=" || !/^s?$/.test(type)) return undefined;
    const text = substring(value, 0, precision === undefined ? undefined : Number(precision));
    return aligned(text, Number(width), fill, spec.align ?? "<");
  }
  const number = numberOf(value);
  if (number === undefined || (type === "n" && spec.grouping)) return undefined;
  if (type === "c" && typeof number === "bigint" && isBare && !precision)
    return aligned(String.fromCodePoint(Number(number)), Number(width), fill, spec.align ?? ">");
  const isWhole = typeof number === "bigint" && !/[eEfFgG%]/.test(type);
  const parts = isWhole ? integerParts(number, spec) : floatParts(Number(number), spec);
  return parts && formatNumber(parts, spec);
}

function formatValue(value: Value, written: string): string {
  if (written === "") return str(value);
  const spec = SPEC.exec(written)?.groups;
  const text = spec && formatWith(plain(value), spec);
  if (text === undefined) throw new Error(`"${written}" is not a format for ${kindOf(value)}`);
  return text;
}

// Python's `"{} of {name!r:>8}".format(...)`.

const TOKEN = /\{\{|\}\}|\{((?:[^{}]|\{[^{}]*\})*)\}|[{}]/g;
const FIELD = /^([^.[!:]*)((?:\.[^.[!:]+|\[[^\]]+\])*)(?:!(.))?(?::(.*))?$/s;

function follow(start: Value, path: string): Value | undefined {
  let value: Value | undefined = start;
  for (const [, name, key = ""] of path.matchAll(/\.([^.[]+)|\[([^\]]+)\]/g)) {
    if (value === undefined) break;
    const index = /^\d+$/.test(key) ? BigInt(key) : undefined;
    if (name !== undefined)
      value = value instanceof Dict && value.traits.isDotted ? value.get(name) : refuse(`".${name}" in a format`);
    else if (value instanceof Dict) value = value.get(index ?? key);
    else value = index === undefined ? undefined : itemAt(value, Number(index));
  }
  return value;
}

export function braceFormat(format: string, { positional, named }: Arguments): string {
  let unnumbered = 0;
  let isNumbered = false;
  const fill = (text: string): string =>
    text.replace(TOKEN, (token, field: string | undefined) => {
      if (token === "{{" || token === "}}") return token.slice(1);
      const [, name, path = "", conversion, spec = ""] = (field !== undefined && FIELD.exec(field)) || [];
      const convert = conversion === undefined ? (value: Value) => value : CONVERTERS[conversion];
      if (name === undefined || !convert) throw new Error(`"${token}" is not a place in a format`);
      const index = name === "" ? unnumbered++ : /^\d+$/.test(name) ? Number(name) : undefined;
      isNumbered ||= name !== "" && index !== undefined;
      if (isNumbered && unnumbered > 0) throw new Error("a format cannot mix {} with numbered places");
      const start = index === undefined ? named.get(name) : positional[index];
      const value = start === undefined ? undefined : follow(start, path);
      if (value === undefined) throw new Error(`the format has no value for "${token}"`);
      return formatValue(convert(value), fill(spec));
    });
  return fill(format);
}
