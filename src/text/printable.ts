// Makes text from users and their programs safe to show: nothing in it can drive the terminal, and it has no secret.

import { type Labelled, shownLabel } from "./formats/label-text.ts";
import { masked } from "./secrets.ts";

const ESCAPE_SEQUENCE = /\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_k][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~])?/g;
const COLOUR_SEQUENCE = /^\x1b\[[\d;:]*m$/;
const CONTROL = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

export function withoutEscapes(text: string): string {
  return text.replace(ESCAPE_SEQUENCE, "");
}

export function withColoursOnly(text: string): string {
  return text.replace(ESCAPE_SEQUENCE, (sequence) => (COLOUR_SEQUENCE.test(sequence) ? sequence : ""));
}

/** Keeps line ends and tabs. */
export function printable(text: string): string {
  return masked(withoutEscapes(text).replace(CONTROL, ""));
}

export function oneLine(text: string): string {
  return printable(text)
    .replace(/[ \t\n]+/g, " ")
    .trim();
}

export function shorten(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  // Once it is cut, a secret could no longer be found.
  const whole = masked(text);
  return whole.length <= maxLength ? whole : `${whole.slice(0, maxLength - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

const LONGEST_NAME = 80;

/** A node's name on one line. */
export function nodeName(node: Labelled): string {
  return shorten(oneLine(shownLabel(node)) || oneLine(node.id), LONGEST_NAME);
}

/** The same name with its breaks, for a picture. */
export function nodeLines(node: Labelled): string[] {
  const lines = shownLabel(node).split("\n").map(oneLine).filter(Boolean);
  return shorten(lines.join("\n") || oneLine(node.id), LONGEST_NAME).split("\n");
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** `a, b, c and 7 more` */
export function someOf(names: readonly string[], most: number): string {
  const shown = names.slice(0, most).join(", ");
  return names.length > most ? `${shown} and ${names.length - most} more` : shown;
}

/** For a line of a log. It is cut between words, since a CI runner hides its own secrets only where they stand whole. */
export const shortenLine = (line: string, maxLength: number) =>
  line.length <= maxLength ? line : shorten(line, maxLength).replace(/[\w+/=.~-]{8,}…$/, "…");
