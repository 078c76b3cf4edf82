// Reads what a program printed into lines of styled text, and loses none of them.
//
// A log does not tell how large its window was, so playing it through a terminal would let a move of the cursor erase
// the wrong lines: apt's scroll region once hid a whole build. Here the cursor moves only within the line that is being
// written, which is enough for a spinner. Any other move ends that line, and nothing can change a line that has ended.

import { printable } from "./printable.ts";

/** One of the 256 of a terminal, or red, green and blue. */
export type Ink = number | readonly [number, number, number];

export interface Style {
  readonly ink?: Ink | undefined;
  readonly paper?: Ink | undefined;
  readonly bold?: boolean;
  readonly dim?: boolean;
  readonly italic?: boolean;
  readonly underline?: boolean;
  readonly inverse?: boolean;
}

export interface Span {
  readonly text: string;
  readonly style: Style;
}

export const EFFECT_CODES = { bold: 1, dim: 2, italic: 3, underline: 4, inverse: 7 } as const;

function withCodes(before: Style, parameters: string): Style {
  const codes = parameters
    .replaceAll("::", ":")
    .replace(/(^|;)4:\d/g, "$14")
    .split(/[;:]/)
    .map((code) => Math.min(Number(code), 255));
  const next = () => codes.shift() ?? 0;
  const extended = (): Ink => (next() === 2 ? [next(), next(), next()] : next());
  let style = before;
  while (codes.length > 0) {
    const code = next();
    const [tens, unit] = [Math.floor(code / 10), code % 10];
    const side = tens === 3 || tens === 9 ? "ink" : tens === 4 || tens === 10 ? "paper" : undefined;
    if (code === 0) style = {};
    else if (code === 58) extended();
    else if (side)
      style = { ...style, [side]: unit === 9 ? undefined : unit === 8 ? extended() : unit + (tens > 4 ? 8 : 0) };
    for (const [effect, on] of Object.entries(EFFECT_CODES)) {
      if (code === on || code === 20 + Math.max(on, 2)) style = { ...style, [effect]: code === on };
    }
  }
  return style;
}

export interface Line {
  readonly spans: readonly Span[];
  /** The cursor went back up to it, and a line with the same words followed, as in a list of progress bars. */
  isDrawnOver?: true;
  /** What its own line said before it was written anew, where that was in other words. */
  readonly earlier?: readonly string[];
}

const TOKEN =
  /\x1b\[([0-?]*)[ -/]*([@-~])|\x1b[\]PX^_k][^\x07\x1b\n]*(?:\x07|\x1b\\)?|\x1b[ -/]*[0-~]?|[\r\n\x08\x0e\x0f]|([^\x1b\r\n\x08\x0e\x0f]+)/g;
/** In a wider window a line takes fewer rows, and then fewer lines count as drawn over. That is the safe side. */
const USUAL_COLUMNS = 80;
const MOST_ROWS_OR_COLUMNS = 250;
const LONGEST_FRAME = 2000;
/** What the characters from a backtick on stand for while line drawing is on. */
const DRAWING = "◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·";

export const textOfLine = ({ spans }: Line) => spans.map(({ text }) => text).join("");

const rowsOf = (length: number) => Math.max(1, Math.ceil(length / USUAL_COLUMNS));

const lettersOf = (text: string) => text.replace(/\P{L}+/gu, "");

/** What the frames of a progress bar have in common. A bare number is no frame of another. */
const wordsOf = (text: string) => (/^[\s\d]*$/.test(text) ? text : lettersOf(text));

class LineReader {
  readonly lines: Line[] = [];
  private style: Style = {};
  private spans: Span[] = [];
  private length = 0;
  private column = 0;
  /** After a carriage return, the next text takes the place of the whole line. */
  private isReplaced = false;
  /** The most that this line has held, which tells how many rows it takes. */
  private widest = 0;
  private row: number | undefined;
  /** A walk upwards: the line that it has reached, and how many more rows that line has. */
  private walk: { line: number; rows: number } | undefined;
  private passed: Line[] = [];
  private rowsToRedraw = 0;
  /** By their words, the last frames that this line has lost. An error may be among them. */
  private readonly frames = new Map<string, string>();
  /** Which of the two character sets draws lines, and which is in use. */
  private readonly draws = [false, false];
  private set = 0;

  read(output: string): void {
    for (const [token, parameters, final, text] of output.matchAll(TOKEN)) {
      if (text !== undefined) this.write(this.draws[this.set] ? text.replace(/[`-~]/g, drawn) : text);
      else if (final !== undefined) this.control(parameters ?? "", final);
      else if (token === "\n") this.endLine();
      else if (token === "\r") this.moveTo(0, true);
      else if (token === "\b") this.moveTo(this.column - 1);
      else if (token === "\x0e" || token === "\x0f") this.set = Number(token === "\x0e");
      else if (/^\x1b[()]/.test(token)) this.draws[Number(token[1] === ")")] = token[2] === "0";
      else if (token === "\x1bM") this.goUp(1);
      else if (token === "\x1b8") this.goUp(0);
      else if (/^\x1b[DEc]/.test(token)) this.leaveLine();
    }
    this.endLine();
  }

  private control(parameters: string, final: string): void {
    const [first = 0, second = 0] = parameters
      .split(";")
      .map((each) => Math.min(Number(each) || 0, MOST_ROWS_OR_COLUMNS));
    const count = Math.max(1, first);
    if (/^\?(?:1049|1047|47)$/.test(parameters)) this.leaveLine();
    else if (!/^[\d;:]*$/.test(parameters)) return;
    else if (final === "m") this.style = withCodes(this.style, parameters);
    else if (final === "G") this.moveTo(count - 1, count === 1);
    else if (final === "C") this.moveTo(this.column + count);
    else if (final === "D") this.moveTo(this.column - count, first === MOST_ROWS_OR_COLUMNS);
    else if (final === "A" || final === "F") this.goUp(count);
    else if (final === "u") this.goUp(0);
    else if (final === "K" || (final === "J" && first === 0)) this.erase(first === 0 ? this.column : 0);
    else if (final === "H" || final === "f") {
      if (this.row !== count || second <= this.length) this.leaveLine();
      this.row = count;
      this.moveTo(second - 1);
    } else if ("BEJd".includes(final)) this.leaveLine();
  }

  private moveTo(column: number, isReplaced = false): void {
    [this.column, this.isReplaced] = [Math.max(0, column), isReplaced];
  }

  private erase(column: number): Span[] {
    const text = column < this.length && this.length <= LONGEST_FRAME ? textOfLine({ spans: this.spans }) : "";
    if (text) this.frames.set(lettersOf(text), text);
    return this.cutAt(column);
  }

  /** Returns what was there from that column on. */
  private cutAt(column: number): Span[] {
    const rest: Span[] = [];
    while (this.length > column) {
      const { text, style } = this.spans.pop() ?? { text: "", style: {} };
      const kept = Math.max(0, column - (this.length - text.length));
      if (kept > 0) this.spans.push({ text: text.slice(0, kept), style });
      rest.push({ text: text.slice(kept), style });
      this.length -= text.length - kept;
    }
    return rest.reverse();
  }

  private add(span: Span): void {
    if (span.text) this.spans.push(span);
    this.length += span.text.length;
  }

  private write(raw: string): void {
    const text = printable(raw);
    if (!text) return;
    const rest = this.isReplaced ? this.erase(this.column) : this.cutAt(this.column);
    if (this.column > this.length)
      this.add({ text: " ".repeat(Math.min(this.column - this.length, MOST_ROWS_OR_COLUMNS)), style: {} });
    this.add({ text, style: this.style });
    this.column = this.length;
    let covered = this.isReplaced ? Infinity : text.length;
    for (const span of rest) {
      this.add({ text: span.text.slice(Math.max(0, covered)), style: span.style });
      covered -= span.text.length;
    }
    [this.isReplaced, this.walk, this.widest] = [false, undefined, Math.max(this.widest, this.length)];
  }

  private endLine(): void {
    const last = this.frames.size > 0 ? lettersOf(textOfLine({ spans: this.spans })) : "";
    const lost = [...this.frames].flatMap(([words, text]) => (last.startsWith(words) ? [] : text));
    const line = { spans: this.spans, ...(lost.length > 0 && { earlier: lost }) };
    this.frames.clear();
    if (this.rowsToRedraw-- > 0) {
      const words = wordsOf(textOfLine(line));
      const earlier = this.passed.find((each) => !each.isDrawnOver && wordsOf(textOfLine(each)) === words);
      if (earlier) earlier.isDrawnOver = true;
    }
    this.lines.push(line);
    [this.spans, this.length, this.widest, this.row, this.walk] = [[], 0, 0, undefined, undefined];
    this.moveTo(0);
  }

  private leaveLine(): void {
    if (this.length > 0) this.endLine();
    this.moveTo(0);
  }

  private goUp(count: number): void {
    if (!this.walk) {
      const [rows, isWritten] = [rowsOf(this.widest) - 1, this.length > 0];
      this.leaveLine();
      this.passed = isWritten ? this.lines.slice(-1) : [];
      [this.rowsToRedraw, this.widest] = [this.passed.length, 0];
      this.walk = { line: this.lines.length - this.passed.length, rows };
    }
    const { walk } = this;
    for (let left = Math.min(count, MOST_ROWS_OR_COLUMNS - this.passed.length); left > 0; left--) {
      if (walk.rows-- > 0) continue;
      const lowest = Math.max(0, walk.line - MOST_ROWS_OR_COLUMNS);
      while (walk.line > lowest && this.lines[--walk.line]?.isDrawnOver);
      const line = this.lines[walk.line];
      if (!line || this.passed.includes(line)) return;
      walk.rows = rowsOf(textOfLine(line).length) - 1;
      this.passed.unshift(line);
      this.rowsToRedraw++;
    }
  }
}

const drawn = (char: string) => DRAWING[char.charCodeAt(0) - 0x60] ?? char;

export function colouredLines(output: string): Line[] {
  const reader = new LineReader();
  reader.read(output);
  return reader.lines;
}

export const shownLines = (output: string) => colouredLines(output).map(textOfLine);
