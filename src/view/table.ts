// Rows of cells as aligned lines. Cells may be coloured.

import { widthOf } from "../text/columns.ts";
import { withoutEscapes } from "../text/printable.ts";
import type { Paint } from "./style.ts";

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
