// Finds the method of a value.

import { magnitudeOf } from "../formatting/floats.ts";
import { isMarkup, madeFrom, refuseToEscape } from "../markup.ts";
import { isCollection, itemsOf } from "../sequences.ts";
import { type Arguments, Dict, kindOf, numberOf, plain, refuse, Sequence, type Value } from "../value.ts";
import { DICT_METHODS, LIST_METHODS, SEQUENCE_METHODS } from "./collection-methods.ts";
import { type Operations, operationNamed, taking } from "./parameters.ts";
import { TEXT_METHODS } from "./text-methods.ts";

type Method = (given: Arguments) => Value;

const NUMBER_METHODS: Operations<bigint | number> = {
  is_integer: taking("", (number) => typeof number === "bigint" || Number.isInteger(number)),
  bit_length: taking("", (number) =>
    typeof number === "bigint" ? BigInt(number === 0n ? 0 : magnitudeOf(number).toString(2).length) : refuse("a float"),
  ),
};

export const METHOD_NAMES = [TEXT_METHODS, LIST_METHODS, DICT_METHODS, NUMBER_METHODS].flatMap(Object.keys);

/** Those that put their arguments into the text, or look for them in it after escaping them. */
const MARKUP_ESCAPES_FOR = /^(join|format|replace|center|[lr]just|[lr]?strip|r?partition|remove)/;

function bound<Subject>(methods: Operations<Subject>, subject: Subject, name: string): Method | undefined {
  const method = operationNamed(methods, name);
  return method && ((given) => method(subject, given));
}

function onMarkup(subject: Value, name: string, method: Method): Method {
  return (given) => {
    const parts = [...given.positional, ...given.named.values()];
    const texts = name === "join" ? parts.flatMap((part) => (isCollection(part) ? itemsOf(part) : part)) : parts;
    if (MARKUP_ESCAPES_FOR.test(name)) refuseToEscape(subject, texts, "a text");
    return madeFrom(subject, method(given));
  };
}

export function methodOf(subject: Value, name: string): Method | undefined {
  const value = plain(subject);
  if (typeof value === "string") {
    const method = bound(TEXT_METHODS, value, name);
    return method && isMarkup(subject) ? onMarkup(subject, name, method) : method;
  }
  if (Array.isArray(value)) return bound(LIST_METHODS, value, name);
  if (value instanceof Sequence) return bound(SEQUENCE_METHODS, value.items, name);
  if (value instanceof Dict) return bound(DICT_METHODS, value, name);
  const number = numberOf(value);
  return number === undefined ? undefined : bound(NUMBER_METHODS, number, name);
}

export function callMethod(subject: Value, name: string, given: Arguments): Value {
  const method = methodOf(subject, name);
  if (!method) throw new Error(`${kindOf(subject)} has no such method`);
  return method(given);
}
