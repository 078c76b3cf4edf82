// Templates, conditions and templated settings of a workflow: checked when it loads, and rendered when it runs.
import { messageOf } from "../../text/diagnostic.ts";
import { entriesOf, isMapping, type Mapping, mappingOf } from "../../text/formats/exact-json.ts";
import type { Field } from "../../text/formats/yaml-file.ts";
import { placeOfLine, WorkflowFailure } from "../failure.ts";
import { str } from "../python/formatting/repr.ts";
import { fromStored, toStored } from "../python/stored.ts";
import { isTruthy, type Value } from "../python/value.ts";
import { OTHER_PROGRAM } from "../unsupported.ts";
import { parseTemplate } from "./parse-template.ts";
import { joinPieces, type Piece, render } from "./render.ts";
import { type Body, TemplateFault } from "./syntax.ts";

/** The names that a template sees. */
export interface TemplateScope extends Mapping {
  readonly state: Mapping;
  readonly variables: Mapping;
}

export type Rendered<T> = (scope: TemplateScope) => T;

/** Alone, `{#` is text unless a `#}` closes it. */
export const hasJinja = (text: string) => /\{[{%]/.test(text) || (text.includes("{#") && text.includes("#}"));

const placeIn = (field: Field, line: number) => placeOfLine(field.place, String(field.value), line);

/** For a fault that the original program would not find. */
const wayAround = (message: string) => (/is not supported|cannot change/.test(message) ? OTHER_PROGRAM : undefined);

function parse(field: Field, source: string, kind: string): Body {
  try {
    if (hasJinja(source)) return parseTemplate(source);
  } catch (error) {
    if (!(error instanceof TemplateFault)) throw error;
    const mayBeText = kind === "template" && !/^unknown|not supported/.test(error.message);
    const hint = mayBeText
      ? "Text that holds {{, {% or {# goes between {% raw %} and {% endraw %}."
      : wayAround(error.message);
    field.error(`Bad ${kind}: ${error.message}`, hint, placeIn(field, error.line));
  }
  return [{ kind: "text", text: source, line: 0 }];
}

function rendering<T>(field: Field, body: Body, kind: string, finish: (pieces: Piece[]) => T): Rendered<T> {
  return (scope) => {
    try {
      return finish(render(body, scope));
    } catch (error) {
      const line = error instanceof TemplateFault ? error.line : 0;
      const message = messageOf(error);
      throw new WorkflowFailure(`The ${kind} failed: ${message}`, placeIn(field, line), wayAround(message));
    }
  };
}

export function readPieces(field: Field, source: string): Rendered<Piece[]> {
  return rendering(field, parse(field, source, "template"), "template", (pieces) => pieces);
}

const onlyValue = ([piece]: readonly Piece[]) => piece?.value ?? null;

function readString(field: Field, source: string): Rendered<unknown> {
  const body = parse(field, source, "template");
  const parts = body.filter((part) => part.kind !== "text" || part.text.trim() !== "");
  const isOneExpression = parts.length === 1 && parts[0]?.kind === "output";
  return isOneExpression
    ? rendering(field, parts, "template", (pieces) => toStored(onlyValue(pieces)))
    : rendering(field, body, "template", joinPieces);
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
  const keys = isMapping(field.value) ? entriesOf(field.value).map(([key]) => key) : [];
  const items = field.keys.map((key) => readValue(field.get(key)));
  return (scope) => mappingOf(items.map((item, at) => [keys[at], item(scope)]));
}

const QUOTED_BRACES = /(['"])\{\{((?:(?!\{\{).)*?)\}\}\1/g;
const STRING_OR_BRACES = /'[^']*'|"[^"]*"|\{\{-?([\s\S]*?)-?\}\}/g;

/** A Jinja expression, with or without braces around it or around its parts. */
function readBare<T>(field: Field, written: string, kind: string, finish: (value: Value) => T): Rendered<T> {
  const isWhole = /^\s*\{\{(?!.*\{\{).*\}\}\s*$/s.test(written);
  const source = written
    .replace(QUOTED_BRACES, "(($2) | string)")
    .replace(STRING_OR_BRACES, (whole, inner?: string) => (inner === undefined ? whole : `(${inner})`));
  if (!isWhole && (source.includes("{{") || source.trim() === "")) field.error(`Bad ${kind}: it is not one expression`);
  const body = parse(field, isWhole ? written.trim() : `{{ (${source}) }}`, kind);
  return rendering(field, body, kind, (pieces) => finish(onlyValue(pieces)));
}

export const readExpression = (field: Field, written: string, kind: string): Rendered<unknown> =>
  readBare(field, written, kind, toStored);

const BARE_KEY = /^\s*(!|not\s)?\s*(?!(?:[Tt]rue|[Ff]alse|[Nn]one)\s*$)([A-Za-z_]\w*)\s*$/;
const SAYS_NO = /^\s*(false|no|none|0)?\s*$/i;

function readJudged(field: Field, judge: (value: Value) => boolean, judgeText = judge): Rendered<boolean> {
  const { value } = field;
  if (typeof value !== "string") {
    if (typeof value !== "boolean") field.error(`"${field.name}" must be an expression, such as state.count < 3`);
    return () => value === true;
  }
  const [, negated, key] = BARE_KEY.exec(value) ?? [];
  if (key) return ({ state }) => judge(fromStored(Object.hasOwn(state, key) && state[key])) !== Boolean(negated);
  if (!value.includes("{%")) return readBare(field, value, "condition", judge);
  return rendering(field, parse(field, value.trim(), "condition"), "condition", (pieces) =>
    judgeText(joinPieces(pieces)),
  );
}

/** Of an edge or a loop, which goes by Python's truth. */
export function readCondition(field: Field): Rendered<boolean> {
  return readJudged(field, isTruthy, (text) => {
    if (text !== "" && SAYS_NO.test(str(text)))
      throw new Error(`it gives the text "${text}", which would count as true; write it as one expression`);
    return isTruthy(text);
  });
}

/** Of a `goto`, for which text such as "false" or "no" is false too, as an agent may answer. */
export const readGotoCondition = (field: Field) =>
  readJudged(field, (value) => isTruthy(value) && !SAYS_NO.test(str(value)));
