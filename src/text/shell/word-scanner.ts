// Follows the quotes and expansions inside a shell word, and notes how each placeholder in it is quoted.

import { PLACEHOLDER, type Quoting, type Slot } from "./slots.ts";
import { backtickBody, opensArithmetic } from "./spans.ts";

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
