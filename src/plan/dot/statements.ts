// The token pass: cuts a graph into statements, and takes out of each what the parser rejects or misreads.
// Ports go, `][` is joined, and a subgraph or a comma list becomes one operand.

import { type ClusterStatementASTNode, parse } from "ts-graphviz/ast";
import { Unreadable } from "../faults.ts";
import { MAX_ATTRIBUTES, MAX_NESTING } from "../limits.ts";
import { keywordHint, misplacedQuote, refusedToken, unexpected } from "./syntax-errors.ts";
import type { Token, Tokens } from "./tokens.ts";

// Hands one statement at a time to ts-graphviz's parser, with a number standing in for each name, value and subgraph.
// So it never meets the nesting that makes it backtrack, and statements of the same form are parsed only once.

const PASSED_ON = new Set(["->", "[", "]", "=", ",", ";"]);

class StatementParser {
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

export interface Subgraph {
  readonly kind: "block";
  readonly offset: number;
  readonly name: string | undefined;
  readonly body: readonly Statement[];
}

export interface NodeList {
  readonly kind: "list";
  readonly offset: number;
  readonly ids: readonly Token[];
}

export type Operand = Token | NodeList | Subgraph;

export interface Statement {
  /** Its literals are indexes into `operands`. */
  readonly ast: ClusterStatementASTNode;
  readonly operands: readonly Operand[];
}

/** A statement being gathered. Among its tokens, a subgraph or a list is one `word`. */
interface Draft {
  tokens: Token[];
  operands: Operand[];
}

/** A longer chain of edges goes to the parser in pieces, which are all of one form. */
const CHAIN_PIECE = 32;
const LIST_KINDS = new Set(["word", "=", ",", ";"]);

export class StatementReader {
  readonly #tokens: Tokens;
  readonly #parser = new StatementParser();

  constructor(tokens: Tokens) {
    this.#tokens = tokens;
  }

  /** From `{` to its `}`. */
  body(depth: number): Statement[] {
    const tokens = this.#tokens;
    const open = tokens.takeIf("{");
    if (!open) throw unexpected(tokens.next, tokens.previous, "A { must come here. A name with spaces needs quotes.");
    if (depth > MAX_NESTING) {
      const message = `Subgraphs are nested more than ${MAX_NESTING} deep`;
      throw new Unreadable({ message, offset: open.offset, hint: "Flatten them: they only group nodes." });
    }
    const body: Statement[] = [];
    while (!tokens.takeIf("}")) {
      if (tokens.next.kind === "end") {
        const message = "Syntax error: this { is never closed";
        throw new Unreadable({ message, offset: open.offset, hint: "Add the missing }." });
      }
      this.#statement(body, depth);
      tokens.takeIf(";");
    }
    return body;
  }

  #statement(body: Statement[], depth: number): void {
    const draft: Draft = { tokens: [], operands: [] };
    try {
      const { kind } = this.#tokens.next;
      if (kind === "node" || kind === "edge" || kind === "graph") this.#defaultsKeyword(draft);
      else this.#chain(draft, body, depth);
      this.#attributes(draft);
      body.push(this.#parse(draft));
    } catch (error) {
      const seen = [...draft.tokens, this.#tokens.next];
      const cause = error instanceof Unreadable ? misplacedQuote(this.#tokens.text, seen) : undefined;
      throw cause ? new Unreadable(cause) : error;
    }
  }

  #parse({ tokens, operands }: Draft): Statement {
    // The copy has no spare capacity, which would be most of a large plan's memory.
    return { ast: this.#parser.parse(tokens, this.#tokens.next), operands: operands.slice() };
  }

  #defaultsKeyword(draft: Draft): void {
    const keyword = this.#tokens.take();
    if (this.#tokens.next.kind !== "[") {
      const message = `Syntax error: ${keyword.text} must be followed by [attributes]`;
      throw new Unreadable({ message, offset: keyword.offset, hint: keywordHint(keyword) });
    }
    draft.tokens.push(keyword);
  }

  /** Operands with `->` or `=` between them. */
  #chain(draft: Draft, body: Statement[], depth: number): void {
    const tokens = this.#tokens;
    for (;;) {
      const first = tokens.next;
      const operand = tokens.previous.kind === "=" ? this.#word() : this.#edgeEnd(depth);
      const token: Token = first.kind === "word" ? first : { ...first, kind: "word" };
      draft.tokens.push(token);
      draft.operands.push(operand);
      if (tokens.next.kind !== "->" && (tokens.next.kind !== "=" || operand.kind !== "word")) return;
      if (draft.operands.length >= CHAIN_PIECE) {
        body.push(this.#parse(draft));
        draft.tokens = [token];
        draft.operands = [operand];
      }
      draft.tokens.push(tokens.take());
    }
  }

  #edgeEnd(depth: number): Operand {
    const tokens = this.#tokens;
    const { kind, offset } = tokens.next;
    if (kind === "subgraph" || kind === "{") {
      const name = tokens.takeIf("subgraph") && tokens.takeIf("word")?.text;
      return { kind: "block", offset, name, body: this.body(depth + 1) };
    }
    const first = this.#word();
    if (tokens.next.kind !== ":" && tokens.next.kind !== ",") return first;
    const ids = [first];
    for (;;) {
      for (let parts = 0; parts < 2 && tokens.takeIf(":"); parts++) this.#word();
      if (!tokens.takeIf(",")) return { kind: "list", offset, ids };
      ids.push(this.#word());
    }
  }

  #word(): Token {
    const word = this.#tokens.takeIf("word");
    if (!word) throw unexpected(this.#tokens.next, this.#tokens.previous);
    return word;
  }

  /** Stops after the first token that cannot be in a list, and leaves it to the parser to refuse. */
  #attributes(draft: Draft): void {
    const tokens = this.#tokens;
    const open = tokens.takeIf("[");
    if (!open) return;
    const mostTokens = draft.tokens.push(open) + MAX_ATTRIBUTES * 4;
    for (;;) {
      const token = tokens.take();
      if (token.kind === "]" && tokens.takeIf("[")) continue;
      if (token.kind === "word") draft.operands.push(token);
      draft.tokens.push(token);
      if (!LIST_KINDS.has(token.kind)) return;
      if (draft.tokens.length > mostTokens) {
        const message = `This list has more than ${MAX_ATTRIBUTES} attributes`;
        throw new Unreadable({ message, offset: open.offset, hint: "Is its ] missing?" });
      }
    }
  }
}
