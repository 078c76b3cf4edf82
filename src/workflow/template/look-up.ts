// `value.name` and `value[key]`, each of which falls back on the other in Jinja.
import { methodOf } from "../python/methods/methods.ts";
import { itemAt } from "../python/sequences.ts";
import {
  ClassInstance,
  Dict,
  functionOf,
  kindOf,
  numberOf,
  Opaque,
  plain,
  refuse,
  Sequence,
  Undefined,
  type Value,
} from "../python/value.ts";

/** Python has these attributes and tea has not, so to call them missing would be another result. */
const OF_NUMBERS =
  /^(real|imag|numerator|denominator|conjugate|as_integer_ratio|bit_count|(from|to)_bytes|(from)?hex)$/;
const OF_ALL = /^__\w+__$/;

function isLeftOut(value: Value, name: string): boolean {
  if (OF_ALL.test(name) || value instanceof Opaque) return true;
  if (value instanceof Sequence) return value.type !== "tuple";
  return numberOf(value) === undefined ? typeof value === "string" && name === "encode" : OF_NUMBERS.test(name);
}

function ownAttribute(subject: Value, name: string): Value {
  const value = plain(subject);
  if (subject instanceof Undefined) return subject;
  const field = value instanceof Sequence ? value.items[value.details.fields?.indexOf(name) ?? -1] : undefined;
  const found = value instanceof ClassInstance ? value.attribute(name) : field;
  if (found !== undefined) return found;
  const method = methodOf(subject, name);
  if (method) return functionOf(method);
  return isLeftOut(value, name) ? refuse(`".${name}" of ${kindOf(value)}`) : Undefined.empty;
}

function missingFrom(dict: Dict, key: Value): Value {
  if (typeof key !== "string") return Undefined.empty;
  if (OF_ALL.test(key)) refuse(`".${key}" of a mapping`);
  return dict.traits.isDotted && !key.startsWith("_") ? Undefined.none : Undefined.empty;
}

/** Of a mapping it is always a key, so `state.items` is not the method. A method is looked for only when it is called. */
export function attributeOf(subject: Value, name: string): Value {
  if (!(subject instanceof Dict)) return ownAttribute(subject, name);
  const found = subject.get(name);
  if (found === undefined) return missingFrom(subject, name);
  return found instanceof Dict && subject.traits.isDotted && !found.traits.behind
    ? new Dict(found.pairs, { isDotted: true })
    : found;
}

export function itemOf(subject: Value, given: Value): Value {
  const key = plain(given);
  if (subject instanceof Dict) {
    const found = Array.isArray(key) || key instanceof Dict ? undefined : subject.get(key);
    return found === undefined ? missingFrom(subject, key) : found;
  }
  if (typeof key === "string") return ownAttribute(subject, key);
  if (plain(subject) instanceof Opaque) refuse(`an item of ${kindOf(subject)}`);
  const index = numberOf(key);
  const found = typeof index === "bigint" ? itemAt(subject, Number(index)) : undefined;
  return found !== undefined ? found : subject instanceof Undefined ? subject : Undefined.empty;
}

/** The `attr` filter, which sees no keys but those of the state and its like. */
export function strictAttributeOf(subject: Value, name: string): Value {
  if (!(subject instanceof Dict) || subject.traits.isDotted) return attributeOf(subject, name);
  return subject.traits.behind ? attributeOf(subject, name) : ownAttribute(subject, name);
}
