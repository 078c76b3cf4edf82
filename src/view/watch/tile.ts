// One tile of `tea watch`: a titled frame around the end of a node's screen.
import { colouredLines, EFFECT_CODES, type Ink, type Span, type Style } from "../../text/coloured.ts";
import { cut, widthOf } from "../../text/columns.ts";
import type { Colour, Paint } from "../style.ts";

export interface Tile {
  readonly name: string;
  /** Its state and time. The name gives way to it. */
  readonly facts: string;
  /** What its agent is doing. */
  readonly footer: string;
  readonly colour: Colour;
  readonly isSelected: boolean;
  /** With colour codes. */
  readonly screen: string;
  /** A full-screen program's lines are cut; others wrap. */
  readonly wraps: boolean;
}

const FRAMES = { plain: "╭╮╰╯─│", selected: "┏┓┗┛━┃" };

function codesOf(style: Style): string {
  const ink = (base: number, value: Ink | undefined) =>
    value === undefined ? [] : typeof value === "number" ? [base, 5, value] : [base, 2, ...value];
  const effects = Object.entries(EFFECT_CODES).flatMap(([name, code]) =>
    style[name as keyof typeof EFFECT_CODES] ? code : [],
  );
  return [...effects, ...ink(38, style.ink), ...ink(48, style.paper)].join(";");
}

/** Rows of exactly that many columns. */
function rowsOf(spans: readonly Span[], columns: number, inColour: boolean): string[] {
  const rows: string[] = [];
  let [row, used] = ["", 0];
  for (const { text, style } of spans) {
    const codes = inColour ? codesOf(style) : "";
    const [on, off] = codes ? [`\x1b[${codes}m`, "\x1b[m"] : ["", ""];
    row += on;
    for (const char of text.replaceAll("\t", "  ")) {
      const width = widthOf(char);
      if (used + width > columns) {
        rows.push(row + off + " ".repeat(columns - used));
        [row, used] = [on, 0];
      }
      row += char;
      used += width;
    }
    row += off;
  }
  return [...rows, row + " ".repeat(Math.max(0, columns - used))];
}

export function tileLines(tile: Tile, columns: number, rows: number, paint: Paint, inColour: boolean): string[] {
  const [topLeft, topRight, bottomLeft, bottomRight, across = "", down = ""] =
    FRAMES[tile.isSelected ? "selected" : "plain"];
  const [inner, height] = [columns - 2, rows - 2];
  const edge = (text: string) => paint(tile.isSelected || tile.colour === "yellow" ? tile.colour : "dim", text);
  const facts = cut(tile.facts, inner - 8);
  const name = cut(tile.name, inner - widthOf(facts) - 4);
  const rule = across.repeat(Math.max(0, inner - widthOf(name) - widthOf(facts) - 4));
  const footer = tile.footer && ` ${cut(tile.footer, inner - 3)} `;
  const lines = colouredLines(
    tile.screen
      .split("\n")
      .map((line) => line.trimEnd())
      .join("\n")
      .trimEnd()
      .replace(/^\n+/, ""),
  ).slice(-height);
  const content = lines
    .flatMap(({ spans }) => rowsOf(spans, inner - 1, inColour).slice(0, tile.wraps ? undefined : 1))
    .slice(-height);
  return [
    `${edge(`${topLeft}`)} ${paint("bold", name)} ${edge(rule)} ${paint(tile.colour, facts)} ${edge(`${topRight}`)}`,
    ...Array.from(
      { length: height },
      (_, row) => `${edge(down)} ${content[row] ?? " ".repeat(inner - 1)}${edge(down)}`,
    ),
    edge(bottomLeft + footer + across.repeat(inner - widthOf(footer)) + bottomRight),
  ];
}
