// The names that a template sees: its own, those that it is given, and Jinja's functions.
import type { Mapping } from "../../text/formats/exact-json.ts";
import { str } from "../python/formatting/repr.ts";
import { updated } from "../python/methods/collection-methods.ts";
import { asInteger, type Operation, taking, withinLimit } from "../python/methods/parameters.ts";
import { lengthOf, unpack } from "../python/sequences.ts";
import { givenValue } from "../python/stored.ts";
import {
  type Arguments,
  ClassInstance,
  Dict,
  functionOf,
  isTruthy,
  refuse,
  Sequence,
  Undefined,
  type Value,
} from "../python/value.ts";
import { NUMBER_FILTERS } from "./filters/numbers.ts";
import type { Target } from "./syntax.ts";

class Namespace extends ClassInstance {
  constructor(readonly values: Dict) {
    super("namespace", (name) => values.get(name));
  }
}

/** A function whose parameters are matched as a filter's are. */
function functionTaking(signature: string, body: (...parameters: Value[]) => Value): ClassInstance {
  const operation = taking(signature, (_, ...parameters) => body(...parameters));
  return functionOf((given) => operation(null, given));
}

const fromFilter = (filter: Operation) =>
  functionOf(({ positional: [subject = null, ...positional], named }) => filter(subject, { positional, named }));

function range(first: Value, second?: Value, step: Value = 1n): Sequence {
  const [start = 0, stop = 0, stride = 1] = (second === undefined ? [0n, first] : [first, second, step]).map(asInteger);
  if (stride === 0) throw new Error("the step cannot be zero");
  if (![start, stop, stride].every(Number.isSafeInteger)) refuse("so large a number");
  const length = withinLimit(Math.ceil((stop - start) / stride));
  const items = Array.from({ length }, (_, at) => BigInt(start + at * stride));
  return new Sequence("range", items, { repr: `range(${start}, ${stop}${stride === 1 ? "" : `, ${stride}`})` });
}

function cycler({ positional: items }: Arguments): ClassInstance {
  if (items.length === 0) throw new Error("there is nothing to cycle through");
  let turns = 0;
  const attributes = (): Record<string, Value> => ({
    items: new Sequence("tuple", items),
    pos: BigInt(turns % items.length),
    current: items[turns % items.length] ?? null,
    next: functionTaking("", () => items[turns++ % items.length] ?? null),
    reset: functionTaking("", () => {
      turns = 0;
      return null;
    }),
  });
  return new ClassInstance("cycler", (name) => new Map(Object.entries(attributes())).get(name));
}

function joiner(separator: Value = ", "): ClassInstance {
  let calls = 0;
  return functionTaking("", () => (calls++ === 0 ? "" : separator));
}

const GLOBALS = new Map<string, Value>(
  Object.entries({
    range: functionTaking("start stop? step?", range),
    dict: functionOf((given) => updated(new Dict(), given)),
    namespace: functionOf((given) => new Namespace(updated(new Dict(), given))),
    cycler: functionOf(cycler),
    joiner: functionTaking("sep?", joiner),
    lipsum: functionOf(() => refuse("random text")),
    // These are not Jinja's. Conditions are often written as if they were Python.
    len: functionTaking("value", (value) => BigInt(lengthOf(value))),
    str: functionTaking("value", str),
    bool: functionTaking("value", isTruthy),
    int: fromFilter(NUMBER_FILTERS.int),
    float: fromFilter(NUMBER_FILTERS.float),
    null: null,
    // The Edge Agent has these, and tea has nothing to fill them from.
    secrets: new Undefined('"secrets" is not supported; env has the environment'),
    checkpoint: new Undefined('"checkpoint" is not supported'),
  }),
);

/** A loop's round, a macro and a `with` each have names of their own. What they set ends with them. */
export class Names {
  private readonly own = new Map<string, Value>();

  constructor(private readonly outer: Names | Mapping) {}

  get(name: string): Value {
    const { own, outer } = this;
    if (!own.has(name)) {
      if (outer instanceof Names) return outer.get(name);
      if (Object.hasOwn(outer, name) && outer[name] !== undefined) own.set(name, givenValue(outer[name]));
    }
    const value = (own.has(name) ? own : GLOBALS).get(name);
    return value === undefined ? new Undefined(`"${name}" is not defined; a key of the state is state.${name}`) : value;
  }

  set(target: Target, value: Value): this {
    if (typeof target === "string") this.own.set(target, value);
    else if (Array.isArray(target)) {
      const values = unpack(value, target.length);
      for (const [at, each] of target.entries()) this.set(each, values[at] ?? null);
    } else {
      const namespace = this.get(target.namespace);
      if (!(namespace instanceof Namespace)) throw new Error(`"${target.namespace}" is not a namespace()`);
      namespace.values.set(target.name, value);
    }
    return this;
  }
}
