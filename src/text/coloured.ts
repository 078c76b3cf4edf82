// Reads what a program printed into lines of styled text. Colours are kept; every other escape code is dropped.
import { printable, withColoursOnly } from "./printable.ts";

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

export function colouredLines(output: string): Span[][] {
  let style: Style = {};
  return withColoursOnly(output)
    .split("\n")
    .map((line) => {
      let spans: Span[] = [];
      let isRedrawn = false;
      for (const [piece, codes] of line.matchAll(/\x1b\[([\d;:]*)m|\r|[^\x1b\r]+/g)) {
        if (codes !== undefined) style = withCodes(style, codes);
        else if (piece === "\r") isRedrawn = true;
        else {
          // A progress bar draws itself again after a carriage return.
          if (isRedrawn) [spans, isRedrawn] = [[], false];
          spans.push({ text: printable(piece), style });
        }
      }
      return spans;
    });
}
