// A workflow's final state: the conditions on it that fail the run, and its JSON.

import { formatJson, isMapping, type JsonStyle } from "../text/formats/exact-json.ts";
import { PythonObject } from "./python/stored.ts";
import { bare, type State, textOf } from "./values.ts";

// `--fail-on-state`: values of the final state that make a finished workflow a failure.

export interface ExitCondition {
  readonly key: string;
  readonly value: string;
}

/** Undefined when the text is not `key=value`. */
export function parseExitCondition(text: string): ExitCondition | undefined {
  const at = text.indexOf("=");
  const key = text.slice(0, Math.max(at, 0)).trim();
  return key === "" ? undefined : { key, value: text.slice(at + 1).trim() };
}

/** A key that holds a dot itself comes before a nested one. */
function valueAt(given: unknown, key: string): unknown {
  const within = bare(given);
  if (!isMapping(within) && !Array.isArray(within)) return undefined;
  if (Object.hasOwn(within, key)) return Reflect.get(within, key);
  const dot = key.indexOf(".");
  return dot === -1 ? undefined : valueAt(valueAt(within, key.slice(0, dot)), key.slice(dot + 1));
}

export function matchedCondition(state: State, conditions: readonly ExitCondition[]): ExitCondition | undefined {
  return conditions.find(({ key, value }) => {
    const actual = valueAt(state, key);
    if (actual === undefined) return false;
    return textOf(actual) === value || ((actual === null || typeof actual === "boolean") && String(actual) === value);
  });
}

// A state as JSON, piece by piece. Each entry of a fan-out repeats the state, so the whole text may not fit in memory.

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
