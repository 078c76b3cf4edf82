// Cuts and pads plain text to a number of terminal columns.

import { eastAsianWidth } from "get-east-asian-width";
import { lazily } from "./lazily.ts";

// Measuring by grapheme is slow, and most text does not need it.
const ONE_COLUMN_EACH = /^[ -~·…▸✓✗■←→━─]*$/;

/** Making it takes as long as the rest of a command's start. */
const segmenter = lazily(() => new Intl.Segmenter());

const graphemesOf = (text: string) => Array.from(segmenter().segment(text), ({ segment }) => segment);

function graphemeWidth(grapheme: string): number {
  if (/^[\p{M}\p{C}]+$/u.test(grapheme)) return 0;
  return /\p{Emoji_Presentation}|\ufe0f/u.test(grapheme) ? 2 : eastAsianWidth(grapheme.codePointAt(0) ?? 0);
}

export function widthOf(text: string): number {
  return ONE_COLUMN_EACH.test(text)
    ? text.length
    : graphemesOf(text).reduce((sum, each) => sum + graphemeWidth(each), 0);
}

export function cut(text: string, columns: number): string {
  if (columns <= 0) return "";
  const start = text.slice(0, columns * 4);
  if (start === text && widthOf(text) <= columns) return text;
  if (ONE_COLUMN_EACH.test(start)) return `${start.slice(0, columns - 1)}…`;
  let kept = "";
  let used = 0;
  for (const segment of graphemesOf(start)) {
    used += graphemeWidth(segment);
    if (used >= columns) break;
    kept += segment;
  }
  return `${kept}…`;
}

export function padded(text: string, columns: number): string {
  const fitted = cut(text, columns);
  return fitted + " ".repeat(Math.max(0, columns - widthOf(fitted)));
}
