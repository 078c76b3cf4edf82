// An error or warning as text: what is wrong, the line with a caret, and what to do.
import { type Diagnostic, lineAndColumn, type Place } from "../text/diagnostic.ts";
import { plural, printable, shorten } from "../text/printable.ts";
import { type Paint, paintFor, printLines } from "./style.ts";

type Severity = "error" | "warning";

const CONTEXT = 70;

function excerpt({ source, offset }: Place, line: number, column: number, paint: Paint): string[] {
  const shown = (text: string) => printable(text).replaceAll("\t", " ");
  const from = offset - Math.min(column - 1, CONTEXT);
  const before = (column - 1 > CONTEXT ? "…" : "") + shown(source.text.slice(from, offset));
  const after = shorten(shown(source.text.slice(offset, offset + 2 * CONTEXT).split("\n")[0] ?? ""), CONTEXT);
  const wide = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Hangul}\p{Emoji_Presentation}]/gu;
  const indent = before.replace(wide, "  ").replace(/\p{M}/gu, "").replace(/./gu, " ");
  const margin = " ".repeat(String(line).length);
  return [
    `  ${paint("dim", `${line} |`)} ${before}${after}`,
    `  ${paint("dim", `${margin} |`)} ${indent}${paint("red", "^")}`,
  ];
}

function diagnosticLines({ message, place, hint }: Diagnostic, severity: Severity, paint: Paint): string[] {
  const label = paint(severity === "error" ? "red" : "yellow", `${severity}:`);
  const advice = hint
    ? printable(hint)
        .split("\n")
        .map((line) => `  ${line}`)
    : [];
  if (!place) return [`${label} ${printable(message)}`, ...advice];
  const { line, column } = lineAndColumn(place);
  const where = paint("bold", `${printable(place.source.name)}:${line}:${column}:`);
  return [`${where} ${label} ${printable(message)}`, ...excerpt(place, line, column, paint), ...advice];
}

export function printDiagnostics(diagnostics: readonly Diagnostic[], severity: Severity, most: number): void {
  const paint = paintFor(process.stderr);
  const lines = diagnostics.slice(0, most).flatMap((diagnostic) => diagnosticLines(diagnostic, severity, paint));
  if (diagnostics.length > most) lines.push(`… and ${plural(diagnostics.length - most, `more ${severity}`)}`);
  printLines(process.stderr, lines);
}
