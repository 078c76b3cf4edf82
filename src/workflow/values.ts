// A workflow's values, seen as Python sees them: that is what users' files were written for.
import { Float, isMapping, type Mapping } from "../text/exact-json.ts";

export type State = Mapping;

/** A Python object that JSON cannot hold, such as a set or a date. Python bodies get it back as it was. */
export class PythonObject {
  constructor(
    readonly pickle: string,
    /** What templates, other languages and the output see of it. */
    readonly view: unknown,
  ) {}

  toJSON(): unknown {
    return this.view;
  }
}

/** A key that is not there. It is none and false, and `default` replaces it. */
export class Missing {
  static readonly ofState = new Missing("None");
  static readonly elsewhere = new Missing("");

  private constructor(readonly text: string) {}

  toJSON(): null {
    return null;
  }
}

/** Text that the author passed through `tojson` or `safe`. In a code body it is code. */
export class Verbatim {
  constructor(
    readonly text: string,
    readonly code = text,
  ) {}

  toJSON(): string {
    return this.text;
  }
}

/** The JavaScript value to calculate with. */
export function bare(value: unknown): unknown {
  if (value instanceof Float) return value.value;
  if (value instanceof PythonObject || value instanceof Missing || value instanceof Verbatim)
    return bare(value.toJSON());
  return value ?? null;
}

/** A template's result, without what only templates know. */
export function settled(value: unknown): unknown {
  if (value instanceof Missing || value instanceof Verbatim) return value.toJSON();
  if (Array.isArray(value)) return value.map(settled);
  if (isMapping(value)) return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, settled(item)]));
  return value ?? null;
}

export function isNumber(value: unknown): value is number | bigint {
  return typeof value === "number" || typeof value === "bigint";
}

export function isTrue(given: unknown): boolean {
  const value = bare(given);
  if (Array.isArray(value)) return value.length > 0;
  return isMapping(value) ? Object.keys(value).length > 0 : Boolean(value);
}

export function areEqual(first: unknown, second: unknown): boolean {
  const [a, b] = [bare(first), bare(second)];
  if (Array.isArray(a) && Array.isArray(b))
    return a.length === b.length && a.every((item, at) => areEqual(item, b[at]));
  if (isMapping(a) && isMapping(b)) {
    const keys = Object.keys(a);
    return (
      keys.length === Object.keys(b).length && keys.every((key) => Object.hasOwn(b, key) && areEqual(a[key], b[key]))
    );
  }
  const countable = (value: unknown): value is number | bigint | boolean =>
    isNumber(value) || typeof value === "boolean";
  return countable(a) && countable(b) ? a <= b && a >= b : a === b;
}

const ESCAPES: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t", "\\": "\\\\" };

function quotedText(value: unknown): string {
  const text = bare(value);
  if (typeof text !== "string") return value instanceof Missing ? "None" : textOf(value);
  const escaped = text.replace(/[\n\r\t\\]/g, (character) => ESCAPES[character] ?? character);
  return text.includes("'") && !text.includes('"') ? `"${escaped}"` : `'${escaped.replaceAll("'", "\\'")}'`;
}

/** As Python's `str`. */
export function textOf(given: unknown): string {
  if (given instanceof Float) return String(given);
  if (given instanceof Missing) return given.text;
  const value = bare(given);
  if (value === null) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (Array.isArray(value)) return `[${value.map(quotedText).join(", ")}]`;
  if (!isMapping(value)) return String(value);
  return `{${Object.entries(value)
    .map(([key, item]) => `${quotedText(key)}: ${quotedText(item)}`)
    .join(", ")}}`;
}

export function kindOf(given: unknown): string {
  const value = bare(given);
  if (value === null) return "none";
  if (Array.isArray(value)) return "a list";
  return isMapping(value)
    ? "a mapping"
    : isNumber(value)
      ? "a number"
      : typeof value === "string"
        ? "text"
        : `a ${typeof value}`;
}
