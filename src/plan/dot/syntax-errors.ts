// Words a syntax error from the tokens around it. The parser's own messages list up to 19 things that it expected.

import { type Fault, quoted, Unreadable } from "../faults.ts";
import { isKeyword, type Token } from "./tokens.ts";

const STATEMENT_HINT = 'A statement looks like a [command="make"] or a -> b.';

export function unexpected(token: Token, before: Token | undefined, hint = STATEMENT_HINT): Unreadable {
  const found = token.kind === "end" ? "end of file" : quoted(token.text);
  const offset = token.kind === "end" ? (before?.end ?? 0) : token.offset;
  return new Unreadable({ message: `Syntax error: unexpected ${found}`, offset, hint: hintFor(token, before) ?? hint });
}

function hintFor(token: Token, before: Token | undefined): string | undefined {
  if (token.kind === "--") return "An edge in a digraph is written ->.";
  if (token.kind === "stray" && token.text === "'") return "DOT strings take double quotes.";
  if (isKeyword(token)) return keywordHint(token);
  if (before?.kind === "->") return "An edge needs a node after ->.";
  if (before?.kind === "=") return "A value must follow =. Put it in double quotes.";
  return undefined;
}

export function keywordHint(token: Token): string {
  return `${token.text} is a DOT keyword. As a name or a value, write ${quoted(token.text)}.`;
}

/** For the token at `index` of a statement, which the parser refused. */
export function refusedToken(statement: readonly Token[], index: number, token: Token): Unreadable {
  const before = statement[index - 1];
  const opened = statement.findIndex(({ kind }) => kind === "[");
  const closed = statement.findIndex(({ kind }) => kind === "]");
  if (opened === -1 || index <= opened || (closed !== -1 && index > closed)) return unexpected(token, before);
  const afterName = before?.kind === "word" && statement[index - 2]?.kind !== "=";
  if (afterName && ["word", ",", ";", "]"].includes(token.kind) && closed !== -1) {
    return new Unreadable({
      message: `Syntax error: the attribute ${quoted(before.text)} has no value`,
      offset: before.offset,
      hint: 'Write name="value". A value with spaces needs double quotes.',
    });
  }
  const hint = 'Attributes are written [name="value", name="value"]. Is a ] or a double quote missing before this?';
  return unexpected(token, before, hint);
}

/**
 * A quote that is missing or not escaped makes the next one end the string, and the error shows only further on.
 * The sign of it is text that runs on from a closing quote.
 */
export function misplacedQuote(text: string, statement: readonly Token[]): Fault | undefined {
  const runsOn = /(?!\w+\s*=|\/[/*]|->)[^\s\][,;:=}{#]/y;
  const string = statement.find(({ kind, end }) => {
    runsOn.lastIndex = end;
    return kind === "word" && text[end - 1] === '"' && runsOn.test(text);
  });
  if (!string) return undefined;
  return string.text.includes("\n") && /=\s*$/.test(string.text.slice(-20))
    ? { message: "Syntax error: this string is never closed", offset: string.offset, hint: "Add the closing quote." }
    : {
        message: "Syntax error: this quote ends the string, but the text runs on",
        offset: string.end - 1,
        hint: 'A quote inside a string is written \\".',
      };
}
