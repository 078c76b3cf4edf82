// Works out the value of an expression.
import { messageOf } from "../../text/diagnostic.ts";
import { OPERATORS } from "../python/arithmetic.ts";
import { COMPARISONS } from "../python/compare.ts";
import { str } from "../python/formatting/repr.ts";
import { callMethod } from "../python/methods/methods.ts";
import { asText } from "../python/methods/parameters.ts";
import { asNumber } from "../python/numbers.ts";
import { iterate, pairsOf, slice } from "../python/sequences.ts";
import { type Arguments, ClassInstance, Dict, isTruthy, kindOf, Sequence, type Value } from "../python/value.ts";
import { attributeOf, itemOf } from "./look-up.ts";
import type { Names } from "./names.ts";
import { type Application, type Argument, type Expression, TemplateFault } from "./syntax.ts";

/** Puts the name of what was called before its error. */
function blaming(name: string, call: () => Value): Value {
  try {
    return call();
  } catch (error) {
    // A fault within a macro has its own line, and a full stack is no fault of the last call.
    if (error instanceof TemplateFault || isStackFull(error)) throw error;
    throw new Error(`${name}: ${messageOf(error)}`);
  }
}

export const isStackFull = (error: unknown) => error instanceof RangeError && error.message.includes("call stack");

export function argumentsOf(written: readonly Argument[], names: Names): Arguments {
  let positional: Value[] = [];
  const named = new Map<string, Value>();
  for (const { as, value: expression } of written) {
    const value = evaluate(expression, names);
    if (as === undefined) positional.push(value);
    else if (as === "*") positional = [...positional, ...iterate(value)];
    else if (as === "**") for (const [key, item] of pairsOf(value)) named.set(asText(key), item);
    else named.set(as, value);
  }
  return { positional, named };
}

export function apply({ name, operation, given }: Application, subject: Value, names: Names): Value {
  const values = argumentsOf(given, names);
  return blaming(name, () => operation(subject, values));
}

function invoke(callee: Value, given: Arguments): Value {
  if (callee instanceof ClassInstance && callee.call) return callee.call(given);
  throw new Error(`${kindOf(callee)} cannot be called`);
}

export function call(callee: Expression, given: () => Arguments, names: Names): Value {
  const isMethod = callee.kind === "attribute";
  const [target, values] = [evaluate(isMethod ? callee.of : callee, names), given()];
  return blaming("name" in callee ? `${callee.name}()` : "a call", () => {
    if (!isMethod) return invoke(target, values);
    return target instanceof ClassInstance
      ? invoke(attributeOf(target, callee.name), values)
      : callMethod(target, callee.name, values);
  });
}

export function evaluate(expression: Expression, names: Names): Value {
  const value = (part: Expression) => evaluate(part, names);
  switch (expression.kind) {
    case "literal":
      return expression.value;
    case "name":
      return names.get(expression.name);
    case "list":
      return expression.items.map(value);
    case "tuple":
      return new Sequence("tuple", expression.items.map(value));
    case "dict":
      return Dict.of(expression.pairs.map(([key, item]) => [value(key), value(item)]));
    case "concat":
      return expression.items.map(value).map(str).join("");
    case "not":
      return !isTruthy(value(expression.of));
    case "minus":
      return -asNumber(value(expression.of));
    case "plus":
      return asNumber(value(expression.of));
    case "and":
    case "or": {
      const left = value(expression.left);
      return isTruthy(left) === (expression.kind === "and") ? value(expression.right) : left;
    }
    case "arithmetic":
      return OPERATORS[expression.operator](value(expression.left), value(expression.right));
    case "compare": {
      let right = value(expression.first);
      return expression.steps.every(([operator, next]) => {
        const left = right;
        right = value(next);
        return COMPARISONS[operator](left, right);
      });
    }
    case "choice":
      return value(isTruthy(value(expression.test)) ? expression.ifTrue : expression.otherwise);
    case "attribute":
      return attributeOf(value(expression.of), expression.name);
    case "item":
      return itemOf(value(expression.of), value(expression.key));
    case "slice": {
      const [subject = null, start = null, stop = null, step = null] = [expression.of, ...expression.bounds].map(value);
      return slice(subject, start, stop, step);
    }
    case "call":
      return call(expression.callee, () => argumentsOf(expression.given, names), names);
    case "apply":
      return apply(expression, value(expression.of), names);
  }
}
