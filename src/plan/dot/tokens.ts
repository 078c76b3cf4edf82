// Cuts DOT text into tokens as Graphviz does. Comments go, strings are decoded, and `+` joins them.

import { counted, type Fault, quoted, Unreadable } from "../faults.ts";
import { MAX_TOKENS } from "../limits.ts";

const KEYWORDS = ["strict", "graph", "digraph", "subgraph", "node", "edge"] as const;
const SIGNS = ["{", "}", "[", "]", "=", ";", ",", ":", "->", "--"] as const;

/** A `word` is any name or value, quoted or not. A `stray` character has no place in DOT. */
export type Kind = (typeof KEYWORDS)[number] | (typeof SIGNS)[number] | "word" | "stray" | "end";

export interface Token {
  readonly kind: Kind;
  readonly text: string;
  readonly offset: number;
  readonly end: number;
}

const KEYWORD_KINDS = new Map<string, Kind>(KEYWORDS.map((keyword) => [keyword, keyword]));
const SIGN_KINDS = new Map<string, Kind>(SIGNS.map((sign) => [sign, sign]));
const VALID_BARE = /^(?:[A-Za-z_\x80-\uffff][\w\x80-\uffff]*|-?(?:\.\d+|\d+(?:\.\d*)?))$/;
const NUMBER_WITH_UNIT = /^\.?\d[\w.]*$/;
/** Graphviz takes a no-break space for a letter, so an indented `a` from a web page would be another node than `a`. */
const isOddSpace = (char = "") => char > "\x7f" && /\p{Zs}/u.test(char);
const STRING_ESCAPE = /\\[\s\S]/g;

export function isKeyword(token: Token): boolean {
  return KEYWORD_KINDS.has(token.kind);
}

export class Tokens {
  readonly text: string;
  readonly #onFault: (fault: Fault) => void;
  #at = 0;
  #count = 0;
  /** The last token taken. */
  previous: Token = { kind: "end", text: "", offset: 0, end: 0 };
  /** The token that `take` will return. */
  next: Token = this.previous;

  /** `onFault` hears of the faults that reading can go on from. */
  constructor(text: string, onFault: (fault: Fault) => void) {
    this.text = text;
    this.#onFault = onFault;
    this.take();
  }

  take(): Token {
    this.previous = this.next;
    if (++this.#count > MAX_TOKENS) {
      const message = `The plan has more than ${counted(MAX_TOKENS)} names and signs`;
      throw new Unreadable({ message, offset: this.#at, hint: "Split it into several plans." });
    }
    this.next = this.#read();
    return this.previous;
  }

  takeIf(kind: Kind): Token | undefined {
    return this.next.kind === kind ? this.take() : undefined;
  }

  #read(): Token {
    this.#skipBlanks();
    const offset = this.#at;
    const char = this.text.charAt(offset);
    if (char === "") return this.#token("end", "", offset);
    if (char === '"' || char === "<") return this.#joinedStrings();
    const sign = char === "-" ? this.text.slice(offset, offset + 2) : char;
    const kind = SIGN_KINDS.get(sign);
    return kind ? this.#token(kind, sign, offset + sign.length) : this.#bare();
  }

  #token(kind: Kind, text: string, end: number): Token {
    const offset = this.#at;
    this.#at = end;
    return { kind, text, offset, end };
  }

  #skipBlanks(): void {
    const { text } = this;
    for (;;) {
      const char = text[this.#at];
      if (char === " " || char === "\n" || char === "\t" || char === "\r" || isOddSpace(char)) {
        this.#at++;
      } else if (char === "#" || (char === "/" && text[this.#at + 1] === "/")) {
        this.#at = text.indexOf("\n", this.#at) + 1 || text.length;
      } else if (char === "/" && text[this.#at + 1] === "*") {
        const close = text.indexOf("*/", this.#at + 2);
        if (close === -1) throw this.#unclosed("comment", "End it with */.");
        this.#at = close + 2;
      } else if (char === "\ufeff" && !/[\w\x80-\uffff]/.test(text.charAt(this.#at + 1))) {
        this.#at++;
      } else {
        return;
      }
    }
  }

  #bare(): Token {
    const offset = this.#at;
    let end = offset;
    while (isBareAt(this.text, end)) end++;
    while (isOddSpace(this.text[end - 1])) end--;
    const text = this.text.slice(offset, end);
    if (VALID_BARE.test(text)) return this.#token(KEYWORD_KINDS.get(text.toLowerCase()) ?? "word", text, end);
    if (!/[\w\x80-\uffff.]/.test(text)) return this.#token("stray", this.text.charAt(offset), offset + 1);
    // Graphviz refuses `timeout=30s`, but people type it.
    if (this.previous.kind !== "=" || !NUMBER_WITH_UNIT.test(text)) {
      const hint = `Write ${quoted(text)}. Without quotes, DOT takes only a number, or letters, digits and _ with no digit first.`;
      this.#onFault({ message: `${quoted(text)} needs quotes`, offset, hint });
    }
    return this.#token("word", text, end);
  }

  #joinedStrings(): Token {
    const offset = this.#at;
    let text = "";
    for (;;) {
      text += this.text[this.#at] === '"' ? this.#quotedString() : this.#htmlString();
      const end = this.#at;
      this.#skipBlanks();
      if (this.text[this.#at] !== "+") return { kind: "word", text, offset, end };
      const plus = this.#at++;
      this.#skipBlanks();
      if (this.text[this.#at] !== '"' && this.text[this.#at] !== "<") {
        const message = "Syntax error: + joins only quoted strings";
        throw new Unreadable({ message, offset: plus, hint: "Put double quotes around what follows it." });
      }
    }
  }

  #quotedString(): string {
    const { text } = this;
    let close = this.#at + 1;
    while (close < text.length && text[close] !== '"') close += text[close] === "\\" ? 2 : 1;
    if (close >= text.length) throw this.#unclosed("string", 'Add the closing quote. One inside is written \\".');
    const raw = text.slice(this.#at + 1, close);
    this.#at = close + 1;
    return raw.includes("\\") ? raw.replace(STRING_ESCAPE, decodeEscape) : raw;
  }

  #htmlString(): string {
    const start = this.#at + 1;
    let depth = 1;
    for (let at = start; at < this.text.length; at++) {
      if (this.text[at] === "<") depth++;
      if (this.text[at] === ">" && --depth === 0) {
        this.#at = at + 1;
        return this.text.slice(start, at);
      }
    }
    throw this.#unclosed("<...> string", "Give every < its >, or use double quotes. An edge is written a -> b.");
  }

  #unclosed(what: string, hint: string): Unreadable {
    return new Unreadable({ message: `Syntax error: this ${what} is never closed`, offset: this.#at, hint });
  }
}

/** Wider than DOT allows, so that `build-app` or `./run.sh` is reported whole. */
function isBareAt(text: string, at: number): boolean {
  const char = text.charAt(at);
  if (char === "-") return text[at + 1] !== ">" && text[at + 1] !== "-";
  if (char === "/") return text[at + 1] !== "/" && text[at + 1] !== "*";
  if ((char >= "a" && char <= "z") || (char >= "0" && char <= "9") || (char >= "A" && char <= "Z")) return true;
  return char >= "\x80" || (char !== "" && "_.$@~%*".includes(char));
}

/** Graphviz decodes only these two. `\\` and `\n` stay two characters. */
function decodeEscape(pair: string): string {
  if (pair === '\\"') return '"';
  return pair === "\\\n" ? "" : pair;
}
