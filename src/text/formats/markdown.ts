// Keeps users' text as text in Markdown.

import { shownLines } from "../coloured.ts";
import { oneLine } from "../printable.ts";

/** A code block that nothing in the text can close. */
export function fenced(text: string, language = "text"): string {
  const body = shownLines(text).join("\n").trimEnd();
  const longest = (body.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${body}\n${fence}`;
}

/** For a heading, a list item or a table's cell. */
export function inline(text: string): string {
  return oneLine(text).replace(/[\\`*[\]<>|&~$!#@]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu, "\\$&");
}

export function table(header: readonly string[], rows: readonly (readonly string[])[]): string {
  return [header, header.map(() => "---"), ...rows].map((cells) => `| ${cells.map(inline).join(" | ")} |`).join("\n");
}
