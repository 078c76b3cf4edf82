// Keeps text as text on its way through tmux's command parser and its format expansion.
import { shellQuote } from "../text/shell/words.ts";

/** One line for a control client. */
export function commandLine(words: readonly string[]): string {
  const escaped = (character: string) => `\\${character.charCodeAt(0).toString(8).padStart(3, "0")}`;
  return words.map((word) => `"${word.replace(/[\x00-\x1f"$\\~\x7f]/g, escaped)}"`).join(" ");
}

/** A shell word for `pipe-pane`, which expands `%` and `#` first. The empty quotes keep `#[` from reading as a style. */
export function pipeWord(text: string): string {
  return text
    .split("#")
    .map((part) => (part === "" ? "''" : shellQuote(part)))
    .join("'##'")
    .replaceAll("%", "%%");
}

/** tmux itself turns `.` and `:` into `_`. The others it would expand or escape. */
export function safeSessionName(name: string): string {
  return name.replace(/[.:#$;\\\p{C}]/gu, "_");
}

const MAX_LABEL_LENGTH = 30;

/** A label as a part of a window name and of a file name. */
export function safeLabel(label: string): string {
  // A class of all letters takes long to compile, and most labels are ASCII.
  const isLetter = (character: string) => character > "\x7f" && /[\p{L}\p{M}\p{N}]/u.test(character);
  const safe = label.replace(/^-|[^\w-]/gu, (character) => (isLetter(character) ? character : "_"));
  return [...safe].slice(0, MAX_LABEL_LENGTH).join("") || "node";
}
