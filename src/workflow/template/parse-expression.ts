// Jinja's expressions, from the operator that binds least to the one that binds most.
import { nearName } from "../../text/near-name.ts";
import { METHOD_NAMES } from "../python/methods/methods.ts";
import { type Operations, operationNamed } from "../python/methods/parameters.ts";
import { Undefined, type Value } from "../python/value.ts";
import { FILTERS, TESTS } from "./filters/filters.ts";
import type { Application, Argument, Comparison, Expression } from "./syntax.ts";
import type { Tokens } from "./tokens.ts";

const CONSTANTS = new Map<string, Value>(
  Object.entries({ true: true, True: true, false: false, False: false, none: null, None: null }),
);
/** Python's, and those of `loop` and of a cycler. */
const CALLABLE_NAMES = [...METHOD_NAMES, "cycle", "changed", "next", "reset"];
const NONE: Expression = { kind: "literal", value: null };

const isConstant = (expression: Expression): boolean =>
  expression.kind === "literal" || (expression.kind === "minus" && isConstant(expression.of));

/** Jinja2 has these, so they are no slip of the pen. */
const LEFT_OUT = ["filter urlize", "method encode"];

export class ExpressionParser {
  constructor(private readonly tokens: Tokens) {}

  /** Several expressions with commas between them are a tuple, also without brackets. */
  tuple(item = () => this.expression()): Expression {
    const first = item();
    if (!this.tokens.sees([","])) return first;
    const items = [first];
    while (this.tokens.accept(",") && !this.tokens.sees(["}}", "%}", ")"])) items.push(item());
    return { kind: "tuple", items };
  }

  expression(): Expression {
    let result = this.withoutChoice();
    while (this.tokens.accept("if")) {
      const test = this.withoutChoice();
      const otherwise: Expression = this.tokens.accept("else")
        ? this.expression()
        : { kind: "literal", value: Undefined.empty };
      result = { kind: "choice", test, ifTrue: result, otherwise };
    }
    return result;
  }

  withoutChoice(): Expression {
    return this.logic("or", () => this.logic("and", () => this.negation()));
  }

  filter(): Application {
    const found = this.operation("filter", FILTERS, this.tokens.peek().text);
    return { ...found, given: this.tokens.accept("(") ? this.arguments() : [] };
  }

  private logic(kind: "and" | "or", operand: () => Expression): Expression {
    let left = operand();
    while (this.tokens.accept(kind)) left = { kind, left, right: operand() };
    return left;
  }

  private negation(): Expression {
    return this.tokens.accept("not") ? { kind: "not", of: this.negation() } : this.comparison();
  }

  private comparison(): Expression {
    const { tokens } = this;
    const sum = () => this.arithmetic(["+", "-"], () => this.concatenation());
    const first = sum();
    const steps: Comparison[] = [];
    for (;;) {
      const isNegated = tokens.sees(["in"], 1) && tokens.accept("not");
      const operator = tokens.accept("==", "!=", "<", "<=", ">", ">=", "in");
      if (!operator) return steps.length > 0 ? { kind: "compare", first, steps } : first;
      steps.push([isNegated ? "not in" : operator, sum()]);
    }
  }

  private concatenation(): Expression {
    const product = () => this.arithmetic(["*", "/", "//", "%"], () => this.arithmetic(["**"], () => this.filtered()));
    const first = product();
    const items = [first];
    while (this.tokens.accept("~")) items.push(product());
    return items.length > 1 ? { kind: "concat", items } : first;
  }

  private arithmetic(operators: (Expression & { kind: "arithmetic" })["operator"][], operand: () => Expression) {
    let left = operand();
    for (let operator = this.tokens.accept(...operators); operator; operator = this.tokens.accept(...operators)) {
      const right = operand();
      // Jinja2 binds this minus more tightly than ** when both sides are constant, and less tightly otherwise.
      if (operator === "**" && left.kind === "minus" && isConstant(left) && !isConstant(right))
        this.tokens.fail("a negative constant before ** is not supported");
      left = { kind: "arithmetic", operator, left, right };
    }
    return left;
  }

  private filtered(): Expression {
    let result = this.signed();
    for (;;) {
      if (this.tokens.accept("|")) result = { kind: "apply", of: result, ...this.filter() };
      else if (this.tokens.accept("is")) result = this.test(result);
      else if (this.tokens.accept("(")) result = { kind: "call", callee: result, given: this.arguments() };
      else return result;
    }
  }

  private test(of: Expression): Expression {
    const { tokens } = this;
    const isNegated = tokens.accept("not");
    const found = this.operation("test", TESTS, tokens.peek().text.toLowerCase());
    const hasOperand =
      tokens.peek().kind === "symbol" ? tokens.sees(["[", "{"]) : !tokens.sees(["else", "or", "and", "if", "is"]);
    const given = tokens.accept("(") ? this.arguments() : hasOperand ? [{ value: this.withSuffixes() }] : [];
    const test: Expression = { kind: "apply", of, ...found, given };
    return isNegated ? { kind: "not", of: test } : test;
  }

  private signed(): Expression {
    const sign = this.tokens.accept("-", "+");
    return sign ? { kind: sign === "-" ? "minus" : "plus", of: this.signed() } : this.withSuffixes();
  }

  private withSuffixes(): Expression {
    let result = this.primary();
    for (;;) {
      if (this.tokens.accept(".")) result = this.attribute(result);
      else if (this.tokens.accept("[")) result = this.subscript(result);
      else if (this.tokens.accept("(")) result = { kind: "call", callee: result, given: this.arguments() };
      else return result;
    }
  }

  private attribute(of: Expression): Expression {
    const { tokens } = this;
    if (tokens.peek().kind === "integer") return { kind: "item", of, key: this.primary() };
    const name = tokens.name();
    if (tokens.sees(["("]) && !CALLABLE_NAMES.includes(name)) this.unknown("method", name, CALLABLE_NAMES);
    return { kind: "attribute", of, name };
  }

  private subscript(of: Expression): Expression {
    const { tokens } = this;
    const bound = () => (tokens.sees([":", "]"]) ? NONE : this.tuple());
    const key = tokens.sees(["]"]) ? tokens.unexpected("an index") : bound();
    const bounds = [key];
    while (bounds.length < 3 && tokens.accept(":")) bounds.push(bound());
    tokens.expect("]");
    return bounds.length > 1 ? { kind: "slice", of, bounds } : { kind: "item", of, key };
  }

  private arguments(): Argument[] {
    const { tokens } = this;
    return tokens.listUpTo(")", () => {
      const as = tokens.sees(["="], 1) ? tokens.name() : tokens.accept("*", "**");
      tokens.accept("=");
      return { as, value: this.expression() };
    });
  }

  private primary(): Expression {
    const { tokens } = this;
    if (tokens.accept("[")) return { kind: "list", items: tokens.listUpTo("]", () => this.expression()) };
    if (tokens.accept("{")) return { kind: "dict", pairs: tokens.listUpTo("}", () => this.pair()) };
    if (tokens.accept("(")) {
      const inside: Expression = tokens.sees([")"]) ? { kind: "tuple", items: [] } : this.tuple();
      tokens.expect(")");
      return inside;
    }
    if (tokens.peek().kind === "symbol") tokens.unexpected("an expression");
    const { kind, text } = tokens.take();
    if (kind === "name") {
      const value = CONSTANTS.get(text);
      return value === undefined ? { kind: "name", name: text } : { kind: "literal", value };
    }
    if (kind !== "string")
      return { kind: "literal", value: (kind === "float" ? Number : BigInt)(text.replaceAll("_", "")) };
    let value = text;
    while (tokens.peek().kind === "string") value += tokens.take().text;
    return { kind: "literal", value };
  }

  private pair(): [Expression, Expression] {
    const key = this.expression();
    this.tokens.expect(":");
    return [key, this.expression()];
  }

  private operation(kind: string, table: Operations, name: string): Omit<Application, "given"> {
    this.tokens.name();
    return { name, operation: operationNamed(table, name) ?? this.unknown(kind, name, Object.keys(table)) };
  }

  private unknown(kind: string, name: string, names: readonly string[]): never {
    if (LEFT_OUT.includes(`${kind} ${name}`)) this.tokens.fail(`the ${kind} "${name}" is not supported`);
    const near = nearName(name, names);
    return this.tokens.fail(`unknown ${kind} "${name}"${near ? `; did you mean "${near}"?` : ""}`);
  }
}
