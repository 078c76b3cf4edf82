// Cuts a template into text and the tokens within its tags.
import { SPACE, strip } from "../python/strings.ts";
import { TemplateFault } from "./syntax.ts";

export interface Token {
  readonly kind: "text" | "name" | "symbol" | "string" | "float" | "integer" | "end";
  /** Of a string, what it stands for. */
  readonly text: string;
  readonly line: number;
}

const DIGITS = String.raw`\d+(?:_\d+)*`;
const EXPONENT = `e[-+]?${DIGITS}`;
const SPACES = new RegExp(`[${SPACE}]*`, "y");
// `${#name}` is shell, not the start of a comment.
const TAG_START = /(\{[{%]|(?<!\$)\{#)([-+]?)/g;
const RAW_START = /\s*raw\s*(-?)%\}/y;
const RAW_END = /\{%([-+]?)\s*endraw\s*([-+]?)%\}/g;
const COMMENT_END = /([-+]?)#\}/g;
const TAG_ENDS = { "{{": /(-?)(\}\})/y, "{%": /([-+]?)(%\})/y };
const WORDS = [
  ["float", new RegExp(String.raw`(?<!\.)${DIGITS}(?:\.${DIGITS}(?:${EXPONENT})?|${EXPONENT})`, "iy")],
  ["integer", /0b(?:_?[01])+|0o(?:_?[0-7])+|0x(?:_?[\da-f])+|[1-9](?:_?\d)*|0(?:_?0)*/iy],
  ["name", /[\p{XID_Start}_]\p{XID_Continue}*/uy],
  ["string", /'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*"/sy],
  ["symbol", /\*\*|\/\/|[=!<>]=|[-+*/%~[\](){}<>=.:|,]/y],
] as const;

const ESCAPE = /\\(?:([0-7]{1,3})|(x\p{AHex}{2}|u\p{AHex}{4}|U000\p{AHex}{5})|(.))/gsu;
const ESCAPED: Record<string, string> = {
  ...{ a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" },
  ...{ "\n": "", "\\": "\\", "'": "'", '"': '"' },
};

function unquoted(literal: string, line: number): string {
  return literal.slice(1, -1).replace(ESCAPE, (whole, octal?: string, hex?: string, letter = "") => {
    if (octal) return String.fromCodePoint(Number.parseInt(octal, 8));
    if (hex) return String.fromCodePoint(Number.parseInt(hex.slice(1), 16));
    if (/[xuUN]|[^\0-\x7f]/.test(letter)) throw new TemplateFault(`the escape ${whole} is not supported here`, line);
    return ESCAPED[letter] ?? whole;
  });
}

class Scanner {
  readonly tokens: Token[] = [];
  private at = 0;
  private line = 0;

  constructor(private readonly source: string) {}

  scan(): Token[] {
    for (let start = this.find(TAG_START); start; start = this.find(TAG_START)) {
      const [, opening, control] = start;
      this.textBefore(start, control);
      if (opening === "{{" || opening === "{%") this.tag(opening);
      else this.skip(this.find(COMMENT_END) ?? this.fail("a comment has no #}"), 1);
    }
    this.emit("text", this.source.slice(this.at));
    this.tokens.push({ kind: "end", text: "", line: this.line });
    return this.tokens;
  }

  private tag(opening: keyof typeof TAG_ENDS): void {
    const raw = opening === "{%" && this.find(RAW_START);
    if (raw) {
      this.skip(raw, 1);
      const end = this.find(RAW_END) ?? this.fail("raw has no endraw");
      this.textBefore(end, end[1]);
      if (end[2] === "-") this.skipSpaces();
      return;
    }
    const { line } = this;
    this.emit("symbol", opening);
    // Within brackets, `}}` is two braces.
    for (let depth = 0; ; ) {
      this.skipSpaces();
      const end = depth <= 0 && this.find(TAG_ENDS[opening]);
      if (end) {
        this.emit("symbol", end[2] ?? "");
        this.skip(end, 1);
        return;
      }
      if (this.at === this.source.length) throw new TemplateFault(`${opening} is not closed`, line);
      const word = this.word();
      depth += Number(/^[([{]$/.test(word)) - Number(/^[)\]}]$/.test(word));
    }
  }

  private word(): string {
    for (const [kind, pattern] of WORDS) {
      const found = this.find(pattern);
      if (!found) continue;
      this.tokens.push({ kind, text: kind === "string" ? unquoted(found[0], this.line) : found[0], line: this.line });
      this.skip(found);
      return found[0];
    }
    const [character = ""] = this.source.slice(this.at, this.at + 2);
    return this.fail(/['"]/.test(character) ? "a string is not closed" : `unexpected "${character}"`);
  }

  private textBefore(tag: RegExpExecArray, control: string | undefined): void {
    const text = this.source.slice(this.at, tag.index);
    this.emit("text", control === "-" ? strip(text, undefined, "right") : text);
    this.skip(tag);
  }

  private find(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.at;
    return pattern.exec(this.source);
  }

  /** Moves past a match, and past the space after it if the group `control` is a minus. */
  private skip(match: RegExpExecArray, control?: number): void {
    for (const end = match.index + match[0].length; this.at < end; this.at++)
      if (this.source[this.at] === "\n") this.line++;
    if (control && match[control] === "-") this.skipSpaces();
  }

  private skipSpaces(): void {
    const spaces = this.find(SPACES);
    if (spaces) this.skip(spaces);
  }

  private emit(kind: Token["kind"], text: string): void {
    if (text !== "") this.tokens.push({ kind, text, line: this.line });
  }

  private fail(message: string): never {
    throw new TemplateFault(message, this.line);
  }
}

/** The tokens of a template, read from left to right. */
export class Tokens {
  private readonly all: readonly Token[];
  private at = 0;

  constructor(source: string) {
    this.all = new Scanner(source.replace(/\r\n?/g, "\n")).scan();
  }

  get position(): number {
    return this.at;
  }

  peek(ahead = 0): Token {
    return this.all[Math.min(this.at + ahead, this.all.length - 1)] ?? { kind: "end", text: "", line: 0 };
  }

  take(): Token {
    const token = this.peek();
    this.at++;
    return token;
  }

  /** Which of these symbols or words comes next. */
  sees<Word extends string>(words: readonly Word[], ahead = 0): Word | undefined {
    const { kind, text } = this.peek(ahead);
    return kind === "symbol" || kind === "name" ? words.find((word) => word === text) : undefined;
  }

  accept<Word extends string>(...words: Word[]): Word | undefined {
    const word = this.sees(words);
    if (word) this.at++;
    return word;
  }

  expect(word: string): void {
    if (!this.accept(word)) this.unexpected(`"${word}"`);
  }

  name(): string {
    return this.peek().kind === "name" ? this.take().text : this.unexpected("a name");
  }

  /** Items with commas between them, up to a closing bracket. */
  listUpTo<Item>(closing: string, item: () => Item): Item[] {
    const items: Item[] = [];
    while (!this.accept(closing)) {
      items.push(item());
      if (!this.sees([closing]) && !this.accept(",")) this.unexpected(`"," or "${closing}"`);
    }
    return items;
  }

  namesSince(position: number): Set<string> {
    return new Set(this.all.slice(position, this.at).flatMap(({ kind, text }) => (kind === "name" ? text : [])));
  }

  unexpected(wanted: string): never {
    const { kind, text } = this.peek();
    return this.fail(kind === "end" ? `it ends before ${wanted}` : `expected ${wanted}, but found "${text}"`);
  }

  fail(message: string): never {
    throw new TemplateFault(message, this.peek().line);
  }
}
