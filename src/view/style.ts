// Colour, where the stream is a terminal and the user has not turned it off.

import { widthOf } from "../text/columns.ts";
import { disarmed, isOnGitHub } from "../text/formats/escapes.ts";
import { withoutEscapes } from "../text/printable.ts";

const CODES = {
  bold: [1, 22],
  dim: [2, 22],
  red: [31, 39],
  green: [32, 39],
  yellow: [33, 39],
  cyan: [36, 39],
} as const;

export type Colour = keyof typeof CODES;
export type Paint = (colour: Colour, text: string) => string;

export const noPaint: Paint = (_, text) => text;

export function isTerminal(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY === true && process.env.TERM !== "dumb";
}

export function usesColour(stream: NodeJS.WriteStream): boolean {
  return isTerminal(stream) && !process.env.NO_COLOR;
}

export function paintFor(stream: NodeJS.WriteStream): Paint {
  return usesColour(stream) ? (colour, text) => `\x1b[${CODES[colour][0]}m${text}\x1b[${CODES[colour][1]}m` : noPaint;
}

/** Messages hold labels and output, which GitHub Actions must not take for commands. */
export const forStderr = (text: string): string => (isOnGitHub() ? disarmed(text) : text);

/** A view that repaints itself would erase what is printed below it, so it steps aside first. */
export const beforePrinting = new Set<() => void>();

export function printLines(stream: NodeJS.WriteStream, lines: readonly string[]): void {
  if (lines.length === 0) return;
  for (const stepAside of beforePrinting) stepAside();
  const text = `${lines.join("\n")}\n`;
  stream.write(stream === process.stderr ? forStderr(text) : text);
}

// Rows of cells as aligned lines. Cells may be coloured.

export function tableLines(header: readonly string[], rows: readonly (readonly string[])[], paint: Paint): string[] {
  const measure = (cell = "") => widthOf(cell.includes("\x1b") ? withoutEscapes(cell) : cell);
  const widths = header.map((title, column) =>
    rows.reduce((widest, row) => Math.max(widest, measure(row[column])), title.length),
  );
  const line = (row: readonly string[]) =>
    row
      .map((cell, column) => cell + " ".repeat((widths[column] ?? 0) - measure(cell)))
      .join("  ")
      .trimEnd();
  return [paint("dim", line(header)), ...rows.map(line)];
}
