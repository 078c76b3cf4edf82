// Templates, conditions and templated settings of a workflow: checked when it loads, and rendered when it runs.
import { isMapping, type Mapping } from "../../text/exact-json.ts";
import type { Field } from "../../text/yaml-file.ts";
import { below, WorkflowFailure } from "../failure.ts";
import { bare, isTrue, settled, textOf } from "../values.ts";
import { compileJinja, type Piece } from "./jinja.ts";
import { lookUp } from "./operators.ts";
import { TemplateFault } from "./rewrite.ts";

/** The names that a template sees. */
export interface Scope extends Mapping {
  readonly state: Mapping;
  readonly variables: Mapping;
}

export type Rendered<T> = (scope: Scope) => T;

export const hasJinja = (text: string) => /\{[{%#]/.test(text);

function withVariables(piece: Piece, variables: Mapping): Piece[] {
  if (!("text" in piece) || !piece.text.includes("${")) return [piece];
  let { line } = piece;
  return piece.text.split(/\$\{([^{}\s]+)\}/).map((part, index) => {
    if (index % 2 === 1)
      return Object.hasOwn(variables, part) ? { value: variables[part], line } : { text: `\${${part}}`, line };
    const text = { text: part, line };
    line += part.split("\n").length - 1;
    return text;
  });
}

export function readPieces(field: Field, source: string, kind = "template"): Rendered<Piece[]> {
  let render: Rendered<Piece[]> = () => [{ text: source, line: 0 }];
  try {
    if (hasJinja(source)) render = compileJinja(source);
  } catch (error) {
    if (!(error instanceof TemplateFault)) throw error;
    const hint =
      kind === "template" ? "Text that holds {{, {% or {# goes between {% raw %} and {% endraw %}." : undefined;
    field.error(
      `Bad ${kind}: ${error.message}`,
      error.message.startsWith("unknown") ? undefined : hint,
      below(field.place, error.line),
    );
  }
  return (scope) => {
    try {
      return render(scope).flatMap((piece) => withVariables(piece, scope.variables));
    } catch (error) {
      if (!(error instanceof TemplateFault)) throw error;
      throw new WorkflowFailure(`The ${kind} failed: ${error.message}`, below(field.place, error.line));
    }
  };
}

function readString(field: Field, source: string): Rendered<unknown> {
  const render = readPieces(field, source);
  const isOneExpression = /^\s*\{\{(?:(?!\{\{)[\s\S])*\}\}\s*$/.test(source);
  return (scope) => {
    const pieces = render(scope);
    const only = isOneExpression ? pieces.find((piece) => "value" in piece) : undefined;
    if (only && "value" in only && typeof bare(only.value) !== "string") return settled(only.value);
    return pieces.map((piece) => ("text" in piece ? piece.text : textOf(piece.value))).join("");
  };
}

/** Any YAML value, templated at every depth. A string that is exactly one `{{ expr }}` keeps its type. */
export function readValue(field: Field): Rendered<unknown> {
  const { value } = field;
  if (typeof value === "string") return readString(field, value);
  if (Array.isArray(value)) {
    const items = field.items.map(readValue);
    return (scope) => items.map((item) => item(scope));
  }
  return isMapping(value) ? readMapping(field) : () => value;
}

export function readMapping(field: Field): Rendered<Mapping> {
  const entries = field.keys.map((key) => [key, readValue(field.get(key))] as const);
  return (scope) => Object.fromEntries(entries.map(([key, item]) => [key, item(scope)]));
}

const QUOTED_BRACES = /(['"])\{\{((?:(?!\{\{).)*?)\}\}\1/g;
const STRING_OR_BRACES = /'[^']*'|"[^"]*"|\{\{-?([\s\S]*?)-?\}\}/g;

/** A Jinja expression, with or without braces around it or around its parts. */
export function readExpression(field: Field, written: string, kind: string): Rendered<unknown> {
  const source = written
    .replace(QUOTED_BRACES, "(($2) | string)")
    .replace(STRING_OR_BRACES, (whole, inner?: string) => (inner === undefined ? whole : `(${inner})`));
  if (source.includes("{{") || source.trim() === "") field.error(`Bad ${kind}: it is not one expression`);
  const render = readPieces(field, `{{ (${source}) }}`, kind);
  return (scope) => {
    const [piece] = render(scope);
    return piece && "value" in piece ? piece.value : undefined;
  };
}

const BARE_KEY = /^\s*(!|not\s)?\s*(?!(?:[Tt]rue|[Ff]alse|[Nn]one)\s*$)([A-Za-z_]\w*)\s*$/;

export function readCondition(field: Field): Rendered<boolean> {
  const { value } = field;
  if (typeof value !== "string") {
    if (typeof value !== "boolean") field.error(`"${field.name}" must be an expression, such as state.count < 3`);
    return () => value === true;
  }
  const [, negated, key] = BARE_KEY.exec(value) ?? [];
  if (key) return ({ state }) => isTrue(lookUp(state, key)) !== Boolean(negated);
  const evaluate = readExpression(field, value, "condition");
  return (scope) => isTrue(evaluate(scope));
}
