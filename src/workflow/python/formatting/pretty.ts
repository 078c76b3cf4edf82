// Python's `pprint.pformat`.
import { sorted } from "../compare.ts";
import { isMarkup } from "../markup.ts";
import { SPACE, splitLines, widthOf } from "../strings.ts";
import { Dict, isTuple, kindOf, plain, refuse, Sequence, type Value } from "../value.ts";
import { repr } from "./repr.ts";

const WIDTH = 80;
const WORD_AND_SPACE = new RegExp(`[^${SPACE}]+[${SPACE}]*|[${SPACE}]+`, "g");

function withSortedKeys(value: Value): Value {
  if (Array.isArray(value)) return value.map(withSortedKeys);
  if (isTuple(value) && !value.details.fields) return new Sequence("tuple", value.items.map(withSortedKeys));
  if (!(value instanceof Dict)) return value;
  const kinds = new Set(value.entries().map(([key]) => kindOf(key)));
  if (kinds.size > 1) refuse("sorting keys of several types");
  return Dict.of(sorted(value.entries(), ([key]) => key).map(([key, item]) => [key, withSortedKeys(item)]));
}

/** Each line of the text, cut after a space where it is too wide. `after` is the room that what follows needs. */
function textChunks(text: string, room: number, after: number): string[] {
  return splitLines(text, true).flatMap((line, row, lines) => {
    const fits = (chunk: string, endsLine: boolean) =>
      widthOf(repr(chunk)) <= room - (endsLine && row === lines.length - 1 ? after : 0);
    if (fits(line, true)) return line;
    const chunks: string[] = [];
    const words = line.match(WORD_AND_SPACE) ?? [];
    for (const [at, word] of words.entries()) {
      const joins = at > 0 && fits(chunks.at(-1) + word, at === words.length - 1);
      chunks.push(joins ? chunks.pop() + word : word);
    }
    return chunks;
  });
}

function layOut(given: Value, column: number, after: number): string {
  const oneLine = repr(given);
  if (widthOf(oneLine) <= WIDTH - column - after || isMarkup(given)) return oneLine;
  const value = plain(given);
  const stacked = (lines: string[], at: number, between = ",") => lines.join(`${between}\n${" ".repeat(at)}`);
  const afterItem = (at: number, count: number, closing = 1) => (at === count - 1 ? after + closing : 1);
  if (typeof value === "string") {
    const bracket = column === 0 ? 1 : 0;
    const chunks = textChunks(value, WIDTH - column - bracket, after + bracket);
    if (chunks.length < 2) return oneLine;
    const text = stacked(chunks.map(repr), column + bracket, "");
    return bracket ? `(${text})` : text;
  }
  if (value instanceof Dict) {
    const lines = value.entries().map(([key, item], at, { length }) => {
      const label = `${repr(key)}: `;
      return label + layOut(item, column + 1 + widthOf(label), afterItem(at, length));
    });
    return `{${stacked(lines, column + 1)}}`;
  }
  if (value instanceof Sequence && value.type === "set") refuse(`breaking the lines of ${kindOf(value)}`);
  const items = Array.isArray(value) ? value : isTuple(value) && !value.details.fields ? value.items : undefined;
  if (!items) return oneLine;
  const [open, close] = Array.isArray(value) ? ["[", "]"] : ["(", items.length === 1 ? ",)" : ")"];
  const lines = items.map((item, at) => layOut(item, column + 1, afterItem(at, items.length, close.length)));
  return open + stacked(lines, column + 1) + close;
}

export const pretty = (value: Value) => layOut(withSortedKeys(value), 0, 0);
