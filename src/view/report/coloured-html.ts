// A program's output as HTML, in its colours.
import { colouredLines, type Ink, type Span } from "../../text/coloured.ts";
import { escaped } from "../../text/markup.ts";

const BASIC =
  "0d1117 ff7b72 3fb950 d29922 58a6ff bc8cff 39c5cf b1bac4 8b949e ffa198 56d364 e3b341 79c0ff d2a8ff 56d4dd ffffff".split(
    " ",
  );
const EFFECTS = {
  bold: "font-weight:700",
  dim: "opacity:.65",
  italic: "font-style:italic",
  underline: "text-decoration:underline",
} as const;
/** Logs are shown on a dark ground in both themes, since programs choose their colours for one. */
const GROUND = { ink: "#e6edf3", paper: "#0d1117" };

function cssColour(ink: Ink | undefined): string | undefined {
  if (typeof ink !== "number") return ink && `rgb(${ink.join()})`;
  if (ink < 16) return `#${BASIC[ink]}`;
  const level = (step: number) => (step ? 55 + 40 * step : 0);
  return `rgb(${[36, 6, 1].map((weight) => (ink < 232 ? level(Math.floor((ink - 16) / weight) % 6) : 8 + 10 * (ink - 232))).join()})`;
}

function spanHtml({ text, style }: Span): string {
  const [ink, paper] = [cssColour(style.ink), cssColour(style.paper)];
  const [colour, background] = style.inverse ? [paper ?? GROUND.paper, ink ?? GROUND.ink] : [ink, paper];
  const effects = (["bold", "dim", "italic", "underline"] as const).map((name) => style[name] && EFFECTS[name]);
  const css = [colour && `color:${colour}`, background && `background:${background}`, ...effects]
    .filter(Boolean)
    .join(";");
  return css ? `<span style="${css}">${escaped(text)}</span>` : escaped(text);
}

export function colouredHtml(output: string): string {
  return colouredLines(output)
    .map((spans) => spans.map(spanHtml).join(""))
    .join("\n")
    .trimEnd();
}
