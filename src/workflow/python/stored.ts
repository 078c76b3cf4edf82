// Between the values that a workflow stores, which are close to JSON, and those that a template calculates with.
import {
  entriesOf,
  Float,
  floatOf,
  integerOf,
  isMapping,
  type Mapping,
  mappingOf,
} from "../../text/formats/exact-json.ts";
import { isBranchEntry } from "../branch-entry.ts";
import {
  ClassInstance,
  Dict,
  isTuple,
  kindOf,
  Opaque,
  plain,
  refuse,
  Sequence,
  Undefined,
  type Value,
} from "./value.ts";

/** What `worker.py` tells of an object, for templates. */
export interface ObjectFacts {
  readonly type: string;
  /** Of a dict: the keys of its view, as they were before they became text. */
  readonly keys?: readonly unknown[] | undefined;
  readonly text?: string | undefined;
  readonly repr?: string | undefined;
  readonly truth?: boolean | undefined;
}

/** A Python object that JSON cannot hold, such as a set or a date. Python bodies get it back as it was. */
export class PythonObject {
  constructor(
    /** A tuple from a template has none, and is made from its view. */
    readonly pickle: string | null,
    /** What other languages and the output see of it. */
    readonly view: unknown,
    readonly facts: ObjectFacts,
  ) {}

  toJSON(): unknown {
    return this.view;
  }
}

// Stored values never change, so each is converted once, and goes back as the very value that it was.
const converted = new WeakMap<object, Value>();
const origins = new WeakMap<object, unknown>();

const identityOf = (value: object) => (value instanceof Dict ? value.pairs : value);

export const isStored = (value: object) => origins.has(identityOf(value));

function dictFrom(mapping: Mapping): Dict {
  const { pairs } = Dict.of(entriesOf(mapping).map(([key, item]) => [fromStored(key), fromStored(item)]));
  const behind = isBranchEntry(mapping) ? fromStored(mapping.state) : undefined;
  return new Dict(pairs, { behind: behind instanceof Dict ? behind : undefined });
}

function objectFrom({ view, facts: { type, keys, text = "", repr = text, truth = true } }: PythonObject): Value {
  if (typeof view === "number" || typeof view === "bigint" || view instanceof Float)
    return text === repr || type.includes("float") ? fromStored(view) : new Opaque(type, text, repr, truth);
  if (type === "float") return Number(text.replace("inf", "Infinity"));
  if (Array.isArray(view) && type === "tuple") return new Sequence(type, view.map(fromStored));
  if (Array.isArray(view) && /^(frozen)?set$/.test(type)) return new Sequence("set", view.map(fromStored), { repr });
  const values = isMapping(view) ? Object.values(view) : undefined;
  if (values && values.length === keys?.length)
    return Dict.of(keys.map((key, at) => [fromStored(key), fromStored(values[at])]));
  return new Opaque(type, text, repr, truth);
}

function remembered<Converted extends Value>(value: Converted, stored: unknown): Converted {
  if (typeof value === "object" && value !== null) origins.set(identityOf(value), stored);
  return value;
}

export function fromStored(stored: unknown): Value {
  if (typeof stored === "string" || typeof stored === "boolean" || typeof stored === "bigint") return stored;
  if (typeof stored === "number") return Number.isInteger(stored) ? BigInt(stored) : stored;
  if (stored instanceof Float) return stored.value;
  if (typeof stored !== "object" || stored === null) return null;
  let value = converted.get(stored);
  if (value === undefined) {
    if (Array.isArray(stored)) value = stored.map(fromStored);
    else value = stored instanceof PythonObject ? objectFrom(stored) : isMapping(stored) ? dictFrom(stored) : null;
    converted.set(stored, remembered(value, stored));
  }
  return value;
}

/** One of the names that a template is given, such as `state`. */
export function givenValue(stored: unknown): Value {
  return isMapping(stored)
    ? new Dict(remembered(dictFrom(stored), stored).pairs, { isDotted: true })
    : fromStored(stored);
}

export function toStored(given: Value): unknown {
  const value = plain(given);
  if (typeof value === "bigint") return integerOf(value);
  if (typeof value === "number") return floatOf(value);
  if (typeof value !== "object") return value;
  if (value === null || value instanceof Undefined) return null;
  if (value instanceof Opaque || isStored(value)) return origins.get(identityOf(value));
  if (value instanceof ClassInstance) return refuse(`${kindOf(value)} as a result`);
  if (value instanceof Dict) {
    const mapping = mappingOf(value.entries().map(([key, item]) => [toStored(key), toStored(item)]));
    return Object.keys(mapping).length === value.pairs.size
      ? mapping
      : refuse("a mapping whose keys have the same text");
  }
  const items = (Array.isArray(value) ? value : value.items).map(toStored);
  return isTuple(value) ? new PythonObject(null, items, { type: "tuple" }) : items;
}
