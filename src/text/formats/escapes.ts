// Keeps users' text from being read as HTML, XML, Markdown or a command of GitHub's runner.

import { shownLines } from "../coloured.ts";
import { oneLine, printable } from "../printable.ts";

// Keeps text as text in HTML and XML.

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;" };

/** For an element or a quoted attribute. What XML forbids even as an entity is left out. */
export function escaped(text: string): string {
  return printable(text).replace(/[&<>"'\p{Cs}\ufffe\uffff]/gu, (char) => ENTITIES[char] ?? "\ufffd");
}

// Keeps users' text as text in Markdown.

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

// The lines that GitHub Actions' runner obeys, and how other text is kept from passing for one.

export const isOnGitHub = (): boolean => process.env.GITHUB_ACTIONS === "true";

/**
 * The runner obeys `::` after any indent, and the older `##[` anywhere in a line. This puts a space into each.
 * `::stop-commands::` would leave the text whole, but stays in force if tea is killed.
 */
export function disarmed(text: string): string {
  if (!text.includes("::") && !text.includes("##[")) return text;
  return (
    text
      // The runner would have hidden this value.
      .replace(/::add-mask::.*/gi, "::add-mask::***")
      .replace(/^([^\S\r\n]*):(?=:)/gm, "$1: ")
      .replaceAll("##[", "## [")
  );
}

/** The same value to a JSON reader. */
export const disarmedJson = (json: string): string => json.replaceAll("##[", "#\\u0023[");

const forRunner = (text: string, special: RegExp) => disarmed(text).replace(special, encodeURIComponent);

export function runnerCommand(name: "group" | "endgroup" | "error" | "warning", text = "", title?: string): string {
  const properties = title === undefined ? "" : ` title=${forRunner(title, /[%\r\n:,]/g)}`;
  return `::${name}${properties}::${forRunner(text, /[%\r\n]/g)}`;
}
