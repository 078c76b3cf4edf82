// Runs a template's statements. It gives pieces, so that the author's text and inserted values stay apart.
import { messageOf } from "../../text/diagnostic.ts";
import type { Mapping } from "../../text/formats/exact-json.ts";
import { str } from "../python/formatting/repr.ts";
import { MOST_ITEMS } from "../python/methods/parameters.ts";
import { iterate } from "../python/sequences.ts";
import { fromStored } from "../python/stored.ts";
import {
  type Arguments,
  ClassInstance,
  Dict,
  isTruthy,
  refuse,
  Sequence,
  Undefined,
  type Value,
} from "../python/value.ts";
import { apply, argumentsOf, call, evaluate, isStackFull } from "./evaluate.ts";
import { LoopVariable } from "./loop-variable.ts";
import { Names } from "./names.ts";
import { type Body, type Loop, type Macro, type Statement, TemplateFault } from "./syntax.ts";

export interface Piece {
  /** From 0, within the template. */
  readonly line: number;
  readonly text: string;
  /** Absent from the author's own text. */
  readonly value?: Value;
}

export const joinPieces = (pieces: readonly Piece[]) => pieces.map(({ text }) => text).join("");

const pieceOf = (value: Value, line: number): Piece => ({ line, value, text: str(value) });

function bindArguments({ parameters, uses }: Macro, { positional, named }: Arguments, names: Names): Names {
  const left = new Map(named);
  for (const [at, { name, fallback }] of parameters.entries()) {
    let value = positional[at];
    if (value === undefined) {
      value = left.get(name);
      left.delete(name);
    }
    if (value === undefined) value = fallback ? evaluate(fallback, names) : new Undefined(`"${name}" was not given`);
    names.set(name, value);
  }
  if (uses.has("caller") && !parameters.some(({ name }) => name === "caller")) {
    names.set("caller", left.get("caller") ?? new Undefined("the macro was not called with {% call %}"));
    left.delete("caller");
  }
  if (positional.length > parameters.length && !uses.has("varargs")) throw new Error("too many arguments");
  if (left.size > 0 && !uses.has("kwargs")) throw new Error(`unknown argument "${[...left.keys()][0]}"`);
  if (uses.has("varargs")) names.set("varargs", new Sequence("tuple", positional.slice(parameters.length)));
  return uses.has("kwargs") ? names.set("kwargs", Dict.of(left)) : names;
}

class Rendering {
  private pieces: Piece[] = [];
  private rounds = 0;

  constructor(private readonly variables: Mapping) {}

  piecesOf(render: () => void): Piece[] {
    const outer = this.pieces;
    this.pieces = [];
    render();
    const inner = this.pieces;
    this.pieces = outer;
    return inner;
  }

  run(body: Body, names: Names): void {
    if (++this.rounds > MOST_ITEMS) throw new Error(`it takes more than ${MOST_ITEMS.toLocaleString("en")} steps`);
    for (const statement of body) {
      try {
        this.statement(statement, names);
      } catch (error) {
        if (error instanceof TemplateFault) throw error;
        throw new TemplateFault(isStackFull(error) ? "it is nested too deeply" : messageOf(error), statement.line);
      }
    }
  }

  /** What a macro or a block writes is a value from then on, and so never code. */
  private captured(body: Body, names: Names): string {
    return joinPieces(this.piecesOf(() => this.run(body, names)));
  }

  private statement(statement: Statement, names: Names): unknown {
    const insert = (value: Value) => this.pieces.push(pieceOf(value, statement.line));
    switch (statement.kind) {
      case "text":
        return this.text(statement.text, statement.line);
      case "output":
        return insert(evaluate(statement.value, names));
      case "if":
        return this.run(isTruthy(evaluate(statement.test, names)) ? statement.body : statement.otherwise, names);
      case "for":
        return this.loop(statement, evaluate(statement.items, names), names, 0);
      case "set":
        return names.set(statement.target, evaluate(statement.value, names));
      case "capture": {
        const inner = new Names(names);
        const text = this.captured(statement.body, inner);
        const value = statement.filters.reduce((subject: Value, filter) => apply(filter, subject, inner), text);
        return statement.target === undefined ? insert(value) : names.set(statement.target, value);
      }
      case "with": {
        const inner = new Names(names);
        for (const [target, value] of statement.values) inner.set(target, evaluate(value, names));
        return this.run(statement.body, inner);
      }
      case "macro":
        return names.set(statement.macro.name, this.macro(statement.macro, names));
      case "call": {
        const { positional, named } = argumentsOf(statement.given, names);
        const withCaller = new Map(named).set("caller", this.macro(statement.caller, names));
        return insert(call(statement.callee, () => ({ positional, named: withCaller }), names));
      }
    }
  }

  /** `${name}` is replaced where `variables` has that name. */
  private text(text: string, firstLine: number): void {
    if (!text.includes("${")) return void this.pieces.push({ text, line: firstLine });
    let line = firstLine;
    for (const [at, part] of text.split(/\$\{([^{}\s]+)\}/).entries()) {
      const isName = at % 2 === 1;
      if (isName && Object.hasOwn(this.variables, part))
        this.pieces.push(pieceOf(fromStored(this.variables[part]), line));
      else this.pieces.push({ text: isName ? `\${${part}}` : part, line });
      line += part.split("\n").length - 1;
    }
  }

  private loop(loop: Loop, items: Value, names: Names, depth: number): void {
    const namesFor = (item: Value) => new Names(names).set(loop.target, item);
    function* wanted() {
      for (const item of iterate(items)) if (!loop.test || isTruthy(evaluate(loop.test, namesFor(item)))) yield item;
    }
    const variable = new LoopVariable(wanted(), depth, (inner) => {
      if (!loop.isRecursive) throw new Error('the loop is not marked "recursive"');
      return joinPieces(this.piecesOf(() => this.loop(loop, inner, names, depth + 1)));
    });
    for (const item of variable.rounds()) this.run(loop.body, namesFor(item).set("loop", variable.value));
    if (!variable.hasRun) this.run(loop.otherwise, new Names(names));
  }

  private macro(macro: Macro, names: Names): ClassInstance {
    return new ClassInstance(
      "macro",
      (name) => (name === "name" ? macro.name : refuse(`".${name}" of a macro`)),
      (given) => this.captured(macro.body, bindArguments(macro, given, new Names(names))),
    );
  }
}

/** Throws a `TemplateFault`. */
export function render(body: Body, scope: Mapping & { readonly variables: Mapping }): Piece[] {
  const rendering = new Rendering(scope.variables);
  return rendering.piecesOf(() => rendering.run(body, new Names(scope)));
}
