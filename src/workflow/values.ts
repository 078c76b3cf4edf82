// A workflow's values, seen as Python sees them: that is what users' files were written for.
import { Float, type Mapping } from "../text/formats/exact-json.ts";
import { str } from "./python/formatting/repr.ts";
import { fromStored, PythonObject } from "./python/stored.ts";
import * as python from "./python/value.ts";

export type State = Mapping;

/** The JavaScript value to calculate with. */
export function bare(value: unknown): unknown {
  if (value instanceof Float) return value.value;
  return value instanceof PythonObject ? bare(value.view) : (value ?? null);
}

export const isTrue = (value: unknown) => python.isTruthy(fromStored(value));
export const textOf = (value: unknown) => str(fromStored(value));
export const kindOf = (value: unknown) => python.kindOf(fromStored(value));
