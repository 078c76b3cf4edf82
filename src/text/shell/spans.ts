// Finds where a heredoc, a pair of backticks or an arithmetic expression ends, without reading what is in it.

import { splitWords } from "./words.ts";

export interface Heredoc {
  readonly delimiter: string;
  readonly quoted: boolean;
  readonly stripsTabs: boolean;
}

const HEREDOC_OPERATOR = /<<(-?)[ \t]*((?:[^\s;&|<>()'"\\]|\\.|'[^'\n]*'|"[^"\n]*"){1,200})/y;

/** At `<<`: the heredoc, and where its operator and delimiter end. */
export function heredocAt(text: string, at: number): { heredoc: Heredoc; end: number } | undefined {
  HEREDOC_OPERATOR.lastIndex = at;
  const [whole, dash, word] = HEREDOC_OPERATOR.exec(text) ?? [];
  if (whole === undefined || word === undefined) return undefined;
  const heredoc = { delimiter: splitWords(word)?.[0] ?? word, quoted: /['"\\]/.test(word), stripsTabs: dash === "-" };
  return { heredoc, end: at + whole.length };
}

/** Where the body that begins at `start` ends, and where the text goes on after the delimiter's line. */
export function heredocBody(text: string, start: number, heredoc: Heredoc): { end: number; after: number } {
  let continued = false;
  for (let at = start; at < text.length; ) {
    const newline = text.indexOf("\n", at);
    const lineEnd = newline === -1 ? text.length : newline;
    const line = text.slice(at, lineEnd);
    const bare = heredoc.stripsTabs ? line.replace(/^\t+/, "") : line;
    if (!continued && bare === heredoc.delimiter) return { end: at, after: lineEnd + 1 };
    continued = !heredoc.quoted && line.replaceAll("\\\\", "").endsWith("\\");
    at = lineEnd + 1;
  }
  return { end: text.length, after: text.length };
}

/** The commands after an opening backtick, less one layer of backslashes. `origins` maps their offsets back. */
export function backtickBody(text: string, start: number, inDoubleQuotes: boolean) {
  const escapable = inDoubleQuotes ? /[$`\\"]/ : /[$`\\]/;
  const origins: number[] = [];
  let body = "";
  let at = start;
  for (; at < text.length && text[at] !== "`"; at++) {
    origins.push(at);
    if (text[at] === "\\" && escapable.test(text.charAt(at + 1))) at++;
    body += text[at];
  }
  origins.push(at);
  return { body, origins, after: at + 1 };
}

/** At `((`. It is two subshells instead when the inner one closes alone, as in `((cd x; ls) | wc)`. */
export function opensArithmetic(text: string, start: number): boolean {
  if (!text.startsWith("((", start)) return false;
  let depth = 1;
  for (let at = start + 2; at < text.length; at++) {
    if (text[at] === "(") depth++;
    if (text[at] === ")" && --depth === 0) return text[at + 1] === ")";
  }
  return true;
}
