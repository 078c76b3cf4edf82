// A state as JSON, piece by piece. Each entry of a fan-out repeats the state, so the whole text may not fit in memory.
import { formatJson, isMapping, type JsonStyle } from "../text/formats/exact-json.ts";
import { PythonObject } from "./python/stored.ts";

const PIECE_LENGTH = 1 << 15;

function* tokens(given: unknown, style: JsonStyle, margin: string): Generator<string> {
  const value = given instanceof PythonObject ? given.view : given;
  const isList = Array.isArray(value);
  if (!isList && !isMapping(value)) return yield formatJson(value);
  const { indent, spaced } = style;
  const space = spaced || indent ? " " : "";
  const inner = margin + " ".repeat(indent ?? 0);
  let isFirst = true;
  yield isList ? "[" : "{";
  for (const [key, item] of isList ? value.entries() : Object.entries(value)) {
    if (!isList && item === undefined) continue;
    const gap = indent ? `\n${inner}` : isFirst ? "" : space;
    const lead = `${isFirst ? "" : ","}${gap}${isList ? "" : `${JSON.stringify(key)}:${space}`}`;
    isFirst = false;
    if (typeof item === "object" && item !== null) {
      yield lead;
      yield* tokens(item, style, inner);
    } else yield lead + formatJson(item);
  }
  yield `${indent && !isFirst ? `\n${margin}` : ""}${isList ? "]" : "}"}`;
}

/** Joined, they are `before`, the text of `formatJson`, and a newline. */
export function* jsonPieces(value: unknown, style: Omit<JsonStyle, "replace">, before = ""): Generator<string> {
  let piece = before;
  for (const token of tokens(value, style, "")) {
    piece += token;
    if (piece.length < PIECE_LENGTH) continue;
    yield piece;
    piece = "";
  }
  yield `${piece}\n`;
}
