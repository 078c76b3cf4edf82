// Matches the arguments of a call to the parameters of a filter, a test, a method or a function.
import { type Arguments, kindOf, numberOf, plain, Undefined, type Value } from "../value.ts";

export type Operation<Subject = Value> = (subject: Subject, given: Arguments) => Value;
export type Operations<Subject = Value> = Readonly<Record<string, Operation<Subject>>>;

export const positional = (...values: Value[]): Arguments => ({ positional: values, named: new Map() });

/** `signature` names the parameters after the subject, with `?` after each that has a default in `body`. */
export function taking<Subject = Value>(
  signature: string,
  body: (subject: Subject, ...parameters: Value[]) => Value,
): Operation<Subject> {
  const written = signature.split(" ").filter(Boolean);
  const names = written.map((name) => name.replace("?", ""));
  return (subject, { positional, named }) => {
    if (positional.length > names.length) throw new Error("too many arguments");
    for (const name of named.keys()) {
      if (!names.includes(name)) throw new Error(`unknown argument "${name}"`);
      if (names.indexOf(name) < positional.length) throw new Error(`the argument "${name}" is given twice`);
    }
    const values = names.map((name, at) => {
      const value = at < positional.length ? positional[at] : named.get(name);
      if (value === undefined && written[at] === name) throw new Error(`the argument "${name}" is missing`);
      // A default may be replaced in its turn by the next one.
      return value === Undefined.none && name !== "default_value" ? null : value;
    });
    return Reflect.apply(body, undefined, [subject, ...values]);
  };
}

export function operationNamed<Subject>(table: Operations<Subject>, name: string): Operation<Subject> | undefined {
  return Object.hasOwn(table, name) ? table[name] : undefined;
}

export function asInteger(value: Value): number {
  const number = numberOf(value);
  if (typeof number === "bigint") return Number(number);
  throw new Error(`a whole number is needed, not ${number === undefined ? kindOf(value) : "a float"}`);
}

export function asText(given: Value): string {
  const value = plain(given);
  if (typeof value !== "string") throw new Error(`text is needed, not ${kindOf(value)}`);
  return value;
}

/** A template renders in one go, during which not even Ctrl-C is heard. */
export const MOST_ITEMS = 10_000_000;

export function withinLimit(count: number): number {
  if (count > MOST_ITEMS) throw new Error(`it would make more than ${MOST_ITEMS.toLocaleString("en")} items`);
  return Math.max(0, count);
}
