// Plays output through a terminal, so that of a spinner or a progress bar only its last frame is left.

import headless, { type IBuffer, type IBufferCell } from "@xterm/headless";
import type { Ink, Span, Style } from "../../text/coloured.ts";
import { printable } from "../../text/printable.ts";

/** A log does not tell how wide its window was. Wider than most, so that a redraw finds the lines that it means. */
const SIZE = { cols: 240, rows: 60 };
/** What was cleared away is still a part of the log. */
const FORGETS_HISTORY = /\x1b\[3J/g;
const RESET = /\x1bc/g;

function inkOf(isPalette: boolean, isExact: boolean, value: number): Ink | undefined {
  return isPalette ? value : isExact ? [value >> 16, (value >> 8) & 255, value & 255] : undefined;
}

function styleOf(cell: IBufferCell): Style {
  return {
    ink: inkOf(cell.isFgPalette(), cell.isFgRGB(), cell.getFgColor()),
    paper: inkOf(cell.isBgPalette(), cell.isBgRGB(), cell.getBgColor()),
    bold: cell.isBold() > 0,
    dim: cell.isDim() > 0,
    italic: cell.isItalic() > 0,
    underline: cell.isUnderline() > 0,
    inverse: cell.isInverse() > 0,
  };
}

function linesOf(buffer: IBuffer): Span[][] {
  const lines: { text: string; style: Style; key: string }[][] = [];
  const cell = buffer.getNullCell();
  for (let row = 0; row < buffer.length; row++) {
    const line = buffer.getLine(row);
    if (!line?.isWrapped || lines.length === 0) lines.push([]);
    const spans = lines.at(-1) ?? [];
    let left = line?.translateToString(true).length ?? 0;
    for (let column = 0; left > 0 && line?.getCell(column, cell); column++) {
      if (cell.getWidth() === 0) continue;
      const text = cell.getChars() || " ";
      const style = cell.isAttributeDefault() ? undefined : styleOf(cell);
      const key = style ? JSON.stringify(style) : "";
      const last = spans.at(-1);
      if (last?.key === key) last.text += text;
      else spans.push({ text, style: style ?? {}, key });
      left -= text.length;
    }
  }
  const first = lines.findIndex((spans) => spans.length > 0);
  return lines
    .slice(first, lines.findLastIndex((spans) => spans.length > 0) + 1)
    .map((spans) => spans.map(({ text, style }) => ({ text: printable(text), style })));
}

export async function replayed(output: string): Promise<Span[][]> {
  const scrollback = output.split("\n").length + Math.ceil(output.length / SIZE.cols) + 10 * SIZE.rows;
  const options = { convertEol: true, allowProposedApi: true, scrollOnEraseInDisplay: true, logLevel: "off" } as const;
  const terminal = new headless.Terminal({ ...SIZE, ...options, scrollback });
  const kept = output.replace(FORGETS_HISTORY, "").replace(RESET, "\x1b[m\x1b[2J\x1b[H");
  await new Promise<void>((resolve) => terminal.write(kept, resolve));
  const { normal, active } = terminal.buffer;
  const lines = [...linesOf(normal), ...(active.type === "alternate" ? linesOf(active) : [])];
  terminal.dispose();
  return lines;
}
