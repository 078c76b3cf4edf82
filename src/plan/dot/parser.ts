// Hands one statement at a time to ts-graphviz's parser, with a number standing in for each name, value and subgraph.
// So it never meets the nesting that makes it backtrack, and statements of the same form are parsed only once.

import { type ClusterStatementASTNode, parse } from "ts-graphviz/ast";
import { refusedToken } from "./syntax-errors.ts";
import type { Token } from "./tokens.ts";

const PASSED_ON = new Set(["->", "[", "]", "=", ",", ";"]);

export class StatementParser {
  readonly #byForm = new Map<string, ClusterStatementASTNode>();

  /** Each literal of the result is the number of a `word` among the tokens, from 0. `next` follows the statement. */
  parse(tokens: readonly Token[], next: Token): ClusterStatementASTNode {
    let form = "";
    for (const { kind } of tokens) form += kind === "word" ? "w" : kind;
    let ast = this.#byForm.get(form);
    if (!ast) {
      ast = parseWithStandIns(tokens, next);
      this.#byForm.set(form, ast);
    }
    return ast;
  }
}

function parseWithStandIns(tokens: readonly Token[], next: Token): ClusterStatementASTNode {
  let text = "";
  let words = 0;
  const ends = tokens.map(({ kind }, index) => {
    if (kind === "word") text += `"${words++}" `;
    // A keyword may only open a statement; elsewhere the parser would take it for a name.
    else text += index === 0 || PASSED_ON.has(kind) ? `${kind} ` : "? ";
    return text.length;
  });
  let failedAt = text.length;
  try {
    const [ast, second] = parse(text, { startRule: "ClusterStatements", maxASTNodes: 0, maxInputSize: 0 });
    if (ast && !second) return ast;
  } catch (error) {
    failedAt = offsetOf(error) ?? 0;
  }
  const index = ends.filter((end) => end <= failedAt).length;
  throw refusedToken(tokens, index, tokens[index] ?? next);
}

function offsetOf(error: unknown): number | undefined {
  return (error as { cause?: { location?: { start: { offset: number } } } }).cause?.location?.start.offset;
}
