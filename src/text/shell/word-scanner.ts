// Follows the quotes and expansions inside a shell word, and notes how each placeholder in it is quoted.

import { PLACEHOLDER, type Quoting, type Slot } from "./slots.ts";
import { splitWords } from "./words.ts";

// Finds where a heredoc, a pair of backticks or an arithmetic expression ends, without reading what is in it.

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
function backtickBody(text: string, start: number, inDoubleQuotes: boolean) {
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

/** What one scan shares with the scans of its heredocs and backticks. */
export interface Scan {
  readonly isKnown: (name: string) => boolean;
  readonly slots: Slot[];
  depth: number;
  level: number;
}

/** Quotes and substitutions inside one another, in shell text that has placeholders. */
export const MAX_SHELL_NESTING = 100;

export class NestedTooDeep extends Error {}

const PLACEHOLDER_HERE = new RegExp(PLACEHOLDER.source, "y");
const PARAMETER_NAME = /[#!]?(?:\w+|[@*#?$!-])?/y;
const DEFAULT_OPERATOR = /:?[-=+?]/y;

export abstract class WordScanner {
  protected readonly text: string;
  protected readonly scan: Scan;
  protected at = 0;

  constructor(text: string, scan: Scan) {
    this.text = text;
    this.scan = scan;
  }

  /** Up to the `)` that closes them, or to the end of the text. */
  abstract commands(inParentheses: boolean): void;

  protected abstract scannerOf(text: string): WordScanner;

  /** One character outside quotes, or the whole construct that it opens. */
  protected unquotedPart(inDoubleQuotes = false): void {
    if (this.skip("'")) this.literal("single", "'");
    else if (this.skip("$'")) this.literal("dollar-single", "'");
    else if (this.skip('"')) this.expanding('"');
    else this.#part("bare", inDoubleQuotes);
  }

  /** Text in which nothing is expanded, up to `closer` or to the end. */
  literal(quoting: Quoting, closer?: string): void {
    while (this.#before(closer)) {
      if (this.#placeholder(quoting)) continue;
      if (quoting !== "dollar-single" || this.text[this.at] !== "\\") this.at++;
      else if (!this.#placeholder(quoting, "\\")) this.at += 2;
    }
  }

  /** The inside of double quotes, or with no `closer` the body of a heredoc. */
  expanding(closer?: string): void {
    while (this.#before(closer)) this.#part("double", closer !== undefined);
  }

  /** Up to the `closer` that matches an `opener` already passed. */
  protected arithmetic(opener: string, closer: string): void {
    const first = this.scan.slots.length;
    this.nested(() => {
      for (let depth = 1; depth > 0 && this.at < this.text.length; ) {
        // No quotes are put around a reference here: dash would refuse them.
        if (this.#placeholder("double")) continue;
        if (this.skip(opener)) depth++;
        else if (this.skip(closer)) depth--;
        else this.#part("double", false);
      }
    });
    this.markArithmetic(first);
  }

  /** A slot inside `$(...)` is only an argument of that command, and is left alone. */
  protected markArithmetic(firstSlot: number): void {
    for (const slot of this.scan.slots.slice(firstSlot)) if (slot.level === this.scan.level) slot.arithmetic = true;
  }

  protected skip(expected: string): boolean {
    const found = this.text.startsWith(expected, this.at);
    if (found) this.at += expected.length;
    return found;
  }

  protected match(sticky: RegExp): string | undefined {
    sticky.lastIndex = this.at;
    return sticky.exec(this.text)?.[0];
  }

  protected nested(read: () => void): void {
    if (++this.scan.depth > MAX_SHELL_NESTING) throw new NestedTooDeep();
    read();
    this.scan.depth--;
  }

  /** Passes over `closer` when it has been reached. */
  #before(closer: string | undefined): boolean {
    return this.at < this.text.length && !(closer !== undefined && this.skip(closer));
  }

  #part(quoting: "bare" | "double", inDoubleQuotes: boolean): void {
    const char = this.text[this.at];
    if (char === "\\") {
      // Outside quotes it escapes the brace, so that is no placeholder. Inside them it is just a backslash.
      if (quoting === "bare" || !this.#placeholder(quoting, "\\")) this.at += 2;
    } else if (char === "$") {
      if (!this.#placeholder(quoting, "$")) this.#expansion(quoting === "double" || inDoubleQuotes);
    } else if (this.skip("`")) {
      this.#backticks(inDoubleQuotes);
    } else if (!this.#placeholder(quoting)) {
      this.at++;
    }
  }

  #expansion(inDoubleQuotes: boolean): void {
    this.at++;
    if (opensArithmetic(this.text, this.at) && this.skip("(")) this.arithmetic("(", ")");
    else if (this.skip("(")) this.#substitution(() => this.commands(true));
    else if (this.skip("[")) this.arithmetic("[", "]");
    else if (this.skip("{")) this.nested(() => this.#parameter(inDoubleQuotes));
    else this.skip("$");
  }

  #substitution(read: () => void): void {
    this.scan.level++;
    this.nested(read);
    this.scan.level--;
  }

  /** After `${`. */
  #parameter(inDoubleQuotes: boolean): void {
    this.at += this.match(PARAMETER_NAME)?.length ?? 0;
    if (this.skip("[")) this.arithmetic("[", "]");
    const isDefault = this.match(DEFAULT_OPERATOR) !== undefined;
    if (!isDefault && this.skip(":")) {
      this.arithmetic("{", "}");
      return;
    }
    while (this.#before("}")) {
      // In "${x:-'a'}" the single quotes are text; in "${x#'a'}" they quote.
      if (!isDefault || !inDoubleQuotes) this.unquotedPart();
      else if (this.skip('"')) this.expanding('"');
      else this.#part("double", true);
    }
  }

  #backticks(inDoubleQuotes: boolean): void {
    const { body, origins, after } = backtickBody(this.text, this.at, inDoubleQuotes);
    const first = this.scan.slots.length;
    this.#substitution(() => this.scannerOf(body).commands(false));
    for (const slot of this.scan.slots.slice(first)) {
      slot.start = origins[slot.start] ?? after;
      slot.end = origins[slot.end] ?? after;
      slot.lead = slot.lead.replaceAll("\\", "\\\\");
    }
    this.at = after;
  }

  /** Passes over a known placeholder that stands here, after the character `lead` if one is given. */
  #placeholder(quoting: Quoting, lead = ""): boolean {
    PLACEHOLDER_HERE.lastIndex = this.at + lead.length;
    const name = PLACEHOLDER_HERE.exec(this.text)?.[1]?.trim();
    const end = PLACEHOLDER_HERE.lastIndex;
    if (name === undefined || !this.scan.isKnown(name)) return false;
    const { slots, level } = this.scan;
    slots.push({ name, start: this.at, end, lead: lead && `\\${lead}`, quoting, arithmetic: false, level });
    this.at = end;
    return true;
  }
}
