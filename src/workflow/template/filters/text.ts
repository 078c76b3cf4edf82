// The filters that reshape text.
import { OPERATORS } from "../../python/arithmetic.ts";
import { percentFormat } from "../../python/formatting/percent-format.ts";
import { pretty } from "../../python/formatting/pretty.ts";
import { str } from "../../python/formatting/repr.ts";
import { wrap } from "../../python/formatting/wrap.ts";
import { isMarkup, madeFrom } from "../../python/markup.ts";
import { callMethod } from "../../python/methods/methods.ts";
import { asInteger, asText, type Operations, positional, taking } from "../../python/methods/parameters.ts";
import { isCollection, lengthOf } from "../../python/sequences.ts";
import { replace, SPACE, splitFromRight, splitLines, substring, WORD, widthOf } from "../../python/strings.ts";
import { Dict, isTruthy, refuse, Sequence, type Value } from "../../python/value.ts";

const TITLE_WORD = new RegExp(`([^-${SPACE}({[<])([^-${SPACE}({[<]*)`, "gu");
const COUNTED_WORD = new RegExp(`[${WORD}]+`, "gu");

/** As text, which stays markup if it was. */
const asString = (value: Value) => madeFrom(value, str(value));
const byMethod = (value: Value, name: string, ...given: Value[]) =>
  callMethod(asString(value), name, positional(...given));

export const marginOf = (width: Value) => asText(typeof width === "string" ? width : OPERATORS["*"](" ", width));

function indent(value: Value, width: Value = 4n, first: Value = false, blank: Value = false): Value {
  const margin = marginOf(width);
  const lines = splitLines(`${str(value)}\n`).map((line, at) =>
    (at === 0 ? isTruthy(first) : line !== "" || isTruthy(blank)) ? margin + line : line,
  );
  return madeFrom(value, lines.join("\n"));
}

function truncate(
  value: Value,
  length: Value = 255n,
  cutsWords: Value = false,
  end: Value = "...",
  leeway: Value = null,
) {
  const [most, spare] = [asInteger(length), asInteger(leeway ?? 5n)];
  const kept = most - widthOf(asText(end));
  if (kept < 0 || spare < 0) throw new Error("the length must hold the ending, and the leeway cannot be negative");
  const hasItems = isCollection(value) || value instanceof Dict;
  if ((hasItems ? lengthOf(value) : widthOf(str(value))) <= most + spare) return value;
  if (hasItems) refuse("cutting a list or a mapping");
  const start = substring(str(value), 0, kept);
  return OPERATORS["+"](madeFrom(value, isTruthy(cutsWords) ? start : (splitFromRight(start, " ", 1)[0] ?? "")), end);
}

function wordWrap(
  value: Value,
  width: Value = 79n,
  breaksWords: Value = true,
  between: Value = null,
  hyphens: Value = true,
) {
  if (isMarkup(between)) refuse("markup as wrapstring");
  if (typeof hyphens !== "boolean" && isTruthy(hyphens)) refuse("a break_on_hyphens that is no boolean");
  const style = { width: asInteger(width), breaksWords: isTruthy(breaksWords), breaksAtHyphens: isTruthy(hyphens) };
  const lineBreak = asText(between ?? "\n");
  return splitLines(asText(value))
    .map((line) => wrap(line, style).join(lineBreak))
    .join(lineBreak);
}

export const TEXT_FILTERS: Operations = {
  string: taking("", asString),
  capitalize: taking("", (value) => byMethod(value, "capitalize")),
  lower: taking("", (value) => byMethod(value, "lower")),
  upper: taking("", (value) => byMethod(value, "upper")),
  // Unlike Python's method, it starts no word after an apostrophe or a digit.
  title: taking("", (value) =>
    str(value).replace(TITLE_WORD, (_, first: string, rest: string) => first.toUpperCase() + rest.toLowerCase()),
  ),
  center: taking("width?", (value, width = 80n) => byMethod(value, "center", width)),
  trim: taking("chars?", (value, characters = null) => byMethod(value, "strip", characters)),
  replace: taking("old new count?", (value, old, replacement, most = null) =>
    replace(str(value), str(old), str(replacement), asInteger(most ?? -1n)),
  ),
  indent: taking("width? first? blank?", indent),
  truncate: taking("length? killwords? end? leeway?", truncate),
  wordwrap: taking("width? break_long_words? wrapstring? break_on_hyphens?", wordWrap),
  wordcount: taking("", (value) => BigInt(str(value).match(COUNTED_WORD)?.length ?? 0)),
  pprint: taking("", pretty),
  format(value, { positional, named }) {
    if (named.size > 0 && positional.length > 0) throw new Error("give the values by position or by name, not both");
    return percentFormat(asString(value), named.size > 0 ? Dict.of(named) : new Sequence("tuple", positional));
  },
};
