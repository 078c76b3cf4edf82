// `--fail-on-state`: values of the final state that make a finished workflow a failure.
import { isMapping } from "../text/formats/exact-json.ts";
import { bare, type State, textOf } from "./values.ts";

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
