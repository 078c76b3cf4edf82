// Finds the placeholders in shell text. It reads as much of the grammar of commands as decides how they are quoted.

import { BRACES, type Slot } from "./slots.ts";
import {
  type Heredoc,
  heredocAt,
  heredocBody,
  NestedTooDeep,
  opensArithmetic,
  type Scan,
  WordScanner,
} from "./word-scanner.ts";
import { splitWords } from "./words.ts";

const POSIX_SHELL = /^(?:r?bash|d?ash|zsh|(?:m|o|lo|pd)?ksh|yash|posh|sh)[-.\d]*$/;
const BEFORE_SHELL = /^(?:-|\w+=|(?:.*\/)?(?:env|busybox)$)/;
const WORD_END = " \t\n;&|<>()";
const BEFORE_COMMAND = new Set(["if", "then", "elif", "else", "while", "until", "do", "{", "!", "time"]);
const NUMERIC_TEST = /^-(?:eq|ne|lt|le|gt|ge)$/;
const ELEMENT_ASSIGNMENT = /\w+\[(?=[^\]\n]{1,200}\]\+?=)/y;

/** No shell named is the default one, bash or sh. */
export function isPosixShell(shell: string | undefined): boolean {
  if (shell === undefined) return true;
  const program = splitWords(shell)?.find((word) => !BEFORE_SHELL.test(word)) ?? "";
  return POSIX_SHELL.test(program.slice(program.lastIndexOf("/") + 1));
}

/** In order, leaving out those in comments. Undefined when the text is nested too deeply to follow. */
export function findSlots(text: string, posix: boolean, isKnown: (name: string) => boolean): Slot[] | undefined {
  if (!text.includes("{{")) return [];
  const scan: Scan = { isKnown, slots: [], depth: 0, level: 0 };
  const scanner = new CommandScanner(
    text.replace(BRACES, ({ length }) => "_".repeat(length)),
    scan,
  );
  try {
    if (posix) scanner.commands(false);
    else scanner.literal("foreign");
  } catch (error) {
    if (error instanceof NestedTooDeep) return undefined;
    throw error;
  }
  return scan.slots;
}

/** What the words so far say about the next one. */
interface Context {
  startsCommand: boolean;
  /** While a `case` is open, a `)` ends a pattern and not the substitution around it. */
  openCases: number;
  /** In `[[ ]]`, which evaluates both sides of `-eq` and its like as arithmetic. */
  inTest: boolean;
  lastWord: string;
  lastWordFirstSlot: number;
}

class CommandScanner extends WordScanner {
  commands(inParentheses: boolean, inTest = false): void {
    const context: Context = { startsCommand: true, openCases: 0, inTest, lastWord: "", lastWordFirstSlot: 0 };
    const heredocs: Heredoc[] = [];
    while (this.at < this.text.length) {
      const char = this.text.charAt(this.at);
      if (char === "#") {
        const newline = this.text.indexOf("\n", this.at);
        this.at = newline === -1 ? this.text.length : newline;
      } else if (char === "<") {
        this.#redirection(heredocs);
      } else if (WORD_END.includes(char)) {
        const isArithmetic = opensArithmetic(this.text, this.at) && !context.inTest;
        this.at++;
        if (char === ")" && inParentheses && context.openCases === 0) return;
        if (isArithmetic) this.arithmetic("(", ")");
        else if (char === "(") this.nested(() => this.commands(true, context.inTest));
        else if (char === "\n") for (const heredoc of heredocs.splice(0)) this.#heredoc(heredoc);
        if (!" \t>".includes(char)) context.startsCommand = true;
      } else if (!this.skip("\\\n")) {
        this.#word(context);
      }
    }
  }

  protected scannerOf(text: string): WordScanner {
    return new CommandScanner(text, this.scan);
  }

  #word(context: Context): void {
    const start = this.at;
    const firstSlot = this.scan.slots.length;
    const array = this.match(ELEMENT_ASSIGNMENT);
    if (array !== undefined && context.startsCommand && this.skip(array)) this.arithmetic("[", "]");
    while (this.at < this.text.length && !WORD_END.includes(this.text.charAt(this.at))) this.unquotedPart();
    const word = this.text.slice(start, this.at);

    if (context.inTest) {
      if (NUMERIC_TEST.test(word)) this.markArithmetic(context.lastWordFirstSlot);
      if (NUMERIC_TEST.test(context.lastWord)) this.markArithmetic(firstSlot);
      context.inTest = word !== "]]";
    } else if (word === "esac" && (context.startsCommand || context.lastWord === "in")) {
      context.openCases = Math.max(0, context.openCases - 1);
    } else if (context.startsCommand) {
      if (word === "case") context.openCases++;
      context.inTest = word === "[[";
    }
    context.startsCommand &&= BEFORE_COMMAND.has(word);
    context.lastWord = word;
    context.lastWordFirstSlot = firstSlot;
  }

  #redirection(heredocs: Heredoc[]): void {
    if (this.skip("<<<")) return;
    const found = heredocAt(this.text, this.at);
    if (found) heredocs.push(found.heredoc);
    this.at = found?.end ?? this.at + 1;
  }

  #heredoc(heredoc: Heredoc): void {
    const start = this.at;
    const { end, after } = heredocBody(this.text, start, heredoc);
    const first = this.scan.slots.length;
    const body = this.scannerOf(this.text.slice(start, end));
    if (heredoc.quoted) body.literal("quoted-heredoc");
    else body.expanding();
    for (const slot of this.scan.slots.slice(first)) {
      slot.start += start;
      slot.end += start;
    }
    this.at = after;
  }
}
