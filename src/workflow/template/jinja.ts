// Compiles Jinja with nunjucks. Rendering gives pieces, so that the author's text and inserted values stay apart.
import nunjucks, { type Callable, type Environment, type Template } from "nunjucks";
import { messageOf } from "../../text/diagnostic.ts";
import type { Mapping } from "../../text/exact-json.ts";
import { bare, isTrue, Missing, textOf } from "../values.ts";
import { FILTERS, mapWith, TESTS, TEXT_FILTERS, VALUE_FILTERS } from "./filters.ts";
import { callMethod } from "./methods.ts";
import { itemsOf, lookUp, OPERATORS, slice } from "./operators.ts";
import { Rewriter, TemplateFault } from "./rewrite.ts";

/** `line` counts from 0 within the template. */
export type Piece = { readonly line: number } & ({ readonly text: string } | { readonly value: unknown });

// `${#name}` is shell, not the start of a comment.
const SHELL_LENGTH = { written: "${#", hidden: "${\uE000#" };
const FUNCTIONS = { len: FILTERS.length, str: textOf, int: FILTERS.int, float: FILTERS.float, bool: isTrue };

/** Rendering is synchronous, so one rendering at a time uses this. */
let rendering = { pieces: [] as Piece[], line: 0, held: undefined as unknown };

function emit(piece: Piece): string {
  rendering.pieces.push(piece);
  return "";
}

const HELPERS: Record<string, Callable> = {
  ...OPERATORS,
  emit: (value, line) => emit({ value, line: Number(line) }),
  emitText: (text, line) =>
    emit({ text: String(text).replaceAll(SHELL_LENGTH.hidden, SHELL_LENGTH.written), line: Number(line) }),
  text: textOf,
  name(value, name, line) {
    rendering.line = Number(line);
    if (value === undefined) throw new Error(`"${name}" is not defined; a key of the state is state.${name}`);
    return value;
  },
  hold(value) {
    rendering.held = value;
    return isTrue(value);
  },
  held: () => rendering.held,
  not: (value) => !isTrue(value),
  compare: (...chain) =>
    chain.every((symbol, at) => at % 2 === 0 || OPERATORS[String(symbol)]?.(chain[at - 1], chain[at + 1])),
  items: itemsOf,
  slice,
  lookUp: (target, key) => lookUp(target, key),
  lookUpState: (target, key) => lookUp(target, key, Missing.ofState),
  method: callMethod,
};

function createEnvironment(): Environment {
  // For slices, which the parser otherwise refuses.
  nunjucks.installJinjaCompat();
  const environment = new nunjucks.Environment([], { autoescape: false, dev: true });
  const builtIn = (name: string, convert: (value: unknown) => unknown): [string, Callable] => [
    name,
    (value, ...parameters) => environment.filters[name]?.(convert(value), ...parameters.map(bare)),
  ];
  const filters: Record<string, Callable> = {
    ...FILTERS,
    ...Object.fromEntries([
      ...TEXT_FILTERS.map((name) => builtIn(name, textOf)),
      ...VALUE_FILTERS.map((name) => builtIn(name, bare)),
    ]),
  };
  filters.map = mapWith(filters);
  for (const [prefix, table] of [
    ["", HELPERS],
    ["|", filters],
    ["is ", TESTS],
  ] as const) {
    for (const [name, call] of Object.entries(table)) if (call) environment.addFilter(`tea ${prefix}${name}`, call);
  }
  return environment;
}

let environment: Environment | undefined;

function lineOfParseError(error: unknown): number {
  return error instanceof Error && "lineno" in error ? Math.max(0, Number(error.lineno) - 1) || 0 : 0;
}

/** Compiling and rendering both throw `TemplateFault`. */
export function compileJinja(source: string): (context: Mapping) => Piece[] {
  environment ??= createEnvironment();
  let template: Template;
  try {
    const generator = new nunjucks.compiler.Compiler("template");
    generator.compile(
      new Rewriter().rewrite(nunjucks.parser.parse(source.replaceAll(SHELL_LENGTH.written, SHELL_LENGTH.hidden))),
    );
    template = new nunjucks.Template({ type: "code", obj: new Function(generator.getCode())() }, environment);
  } catch (error) {
    if (error instanceof TemplateFault) throw error;
    throw new TemplateFault(
      error instanceof TypeError ? "it ends too soon" : messageOf(error).replace(/^parse\w+: /, ""),
      lineOfParseError(error),
    );
  }
  return (context) => {
    rendering = { pieces: [], line: 0, held: undefined };
    try {
      template.render({ ...FUNCTIONS, ...context });
    } catch (error) {
      throw new TemplateFault(messageOf(error).replace(/^.*\n\s*(\w*Error: )?/, ""), rendering.line);
    }
    return rendering.pieces;
  };
}
