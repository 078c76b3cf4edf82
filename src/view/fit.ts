// Cuts and pads plain text to a number of terminal columns.
import stringWidth from "string-width";

// Measuring by grapheme is slow, and most text does not need it.
const ONE_COLUMN_EACH = /^[ -~·…▸✓✗■←→━─]*$/;

export function widthOf(text: string): number {
  return ONE_COLUMN_EACH.test(text) ? text.length : stringWidth(text);
}

export function cut(text: string, columns: number): string {
  if (columns <= 0) return "";
  const start = text.slice(0, columns * 4);
  if (start === text && widthOf(text) <= columns) return text;
  if (ONE_COLUMN_EACH.test(start)) return `${start.slice(0, columns - 1)}…`;
  let kept = "";
  let used = 0;
  for (const { segment } of new Intl.Segmenter().segment(start)) {
    used += widthOf(segment);
    if (used >= columns) break;
    kept += segment;
  }
  return `${kept}…`;
}

export function padded(text: string, columns: number): string {
  const fitted = cut(text, columns);
  return fitted + " ".repeat(Math.max(0, columns - widthOf(fitted)));
}
