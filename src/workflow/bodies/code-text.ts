// Joins a rendered body into source code in which inserted values cannot become code.
import { Script } from "node:vm";
import { formatJson } from "../../text/formats/exact-json.ts";
import { findSlots } from "../../text/shell/find-slots.ts";
import { referenceTo } from "../../text/shell/slots.ts";
import { toStored } from "../python/stored.ts";
import { Marked } from "../python/value.ts";
import type { Piece } from "../template/render.ts";
import type { Inserted } from "./messages.ts";
import { SLOT_PREFIX } from "./worker.ts";

export interface CodeText {
  readonly source: string;
  /** What the source refers to and does not hold. */
  readonly values: readonly Inserted[];
  /** For each line of the source, the line of the template that it came from. */
  readonly lines: readonly number[];
}

function codeOf({ text, value }: Piece): string | undefined {
  if (value instanceof Marked) return value.code;
  return value === undefined || typeof value === "number" || typeof value === "bigint" ? text : undefined;
}

/** The code around the values: there is one more part than there are values. */
function separate(pieces: readonly Piece[]): { parts: string[]; values: Inserted[]; lines: number[] } {
  const parts = [""];
  const values: Inserted[] = [];
  const lines: number[] = [];
  let row = 0;
  for (const piece of pieces) {
    lines[row] = piece.line;
    const code = codeOf(piece);
    if (code === undefined) {
      const value = toStored(piece.value ?? null);
      values.push(typeof value === "string" ? { text: value } : { text: piece.text, value });
      parts.push("");
      continue;
    }
    parts[values.length] += code;
    for (let ends = code.split("\n").length - 1, nth = 1; nth <= ends; nth++)
      lines[++row] = piece.line + (piece.value === undefined ? nth : 0);
  }
  return { parts, values, lines };
}

function joined(parts: readonly string[], between: (index: number) => string): string {
  return parts.map((part, index) => (index === 0 ? part : between(index - 1) + part)).join("");
}

/** The worker replaces each name, in a string literal by text and elsewhere by the value. */
export function pythonText(pieces: readonly Piece[]): CodeText {
  const { parts, values, lines } = separate(pieces);
  return { source: joined(parts, (index) => `${SLOT_PREFIX}${index}_`), values, lines };
}

function compiles(source: string): boolean {
  try {
    new Script(`(async () => {${source}\n})`);
    return true;
  } catch {
    return false;
  }
}

export function javascriptText(pieces: readonly Piece[]): CodeText {
  const { parts, values, lines } = separate(pieces);
  const escaped = (text: string) =>
    text.replace(/[^A-Za-z0-9 ]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  const source = joined(parts, (index) => {
    // `@@` compiles only inside a literal or a comment, which tells where the value stands.
    const isInLiteral = compiles(joined(parts, (other) => (other === index ? "@@" : "_")));
    const { text = "", value = text } = values[index] ?? {};
    return isInLiteral ? escaped(text) : `(${formatJson(value)})`;
  });
  return { source, values: [], lines };
}

export const shellVariable = (index: number) => `tea_value_${index}`;

/** A quoted heredoc expands nothing, so there the text goes in itself. It must not end the heredoc. */
function checkHeredocs(before: string, after: string): void {
  const delimiters = new Set(
    [...before.matchAll(/<<-?\s*((?:'[^']*'|"[^"]*"|[^\s;&|<>()])+)/g)].map(([, word = ""]) =>
      word.replace(/['"\\]/g, ""),
    ),
  );
  const ends = (text: string) => text.split("\n").filter((line) => delimiters.has(line.replace(/^\t+/, ""))).length;
  if (ends(after) !== ends(before)) throw new Error("A value holds the line that ends its heredoc");
}

export function shellText(pieces: readonly Piece[]): CodeText {
  const { parts, values, lines } = separate(pieces);
  const marked = joined(parts, (index) => `{{${shellVariable(index)}}}`);
  const texts = new Map(values.map(({ text }, index) => [shellVariable(index), text]));
  if ([...texts.values()].some((text) => text.includes("\0")))
    throw new Error("A value holds a NUL character, which a shell cannot take");
  const slots = findSlots(marked, true, (name) => texts.has(name));
  if (!slots) throw new Error("The shell body is nested too deeply");
  let source = "";
  let copied = 0;
  for (const slot of slots) {
    const text = texts.get(slot.name) ?? "";
    if (slot.arithmetic && !/^[-+]?\d+$/.test(text))
      throw new Error("A value in arithmetic is not an integer, and the shell would run it");
    source += marked.slice(copied, slot.start) + (referenceTo(slot.name, slot) ?? slot.lead + text);
    copied = slot.end;
  }
  source += marked.slice(copied);
  checkHeredocs(marked, source);
  return { source, values, lines };
}
