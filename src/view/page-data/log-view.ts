// The lines of a log, in colours that can be read on the page's dark ground.

import { colouredLines, type Ink, type Style, textOfLine } from "../../text/coloured.ts";
import type { LogPiece, LogView } from "../page/model.ts";

type Colour = readonly [number, number, number];

const BASIC =
  "0d1117 ff7b72 3fb950 d29922 58a6ff bc8cff 39c5cf b1bac4 8b949e ffa198 56d364 e3b341 79c0ff d2a8ff 56d4dd ffffff".split(
    " ",
  );
const GROUND = { ink: [230, 237, 243], paper: [13, 17, 23] } as const;
const LEAST_CONTRAST = 4.5;

const colourFrom = (part: (place: 0 | 1 | 2) => number): Colour => [part(0), part(1), part(2)];

function colourOf(ink: Ink | undefined): Colour | undefined {
  if (typeof ink !== "number") return ink;
  if (ink < 16) return colourFrom((place) => Number.parseInt(BASIC[ink]?.slice(2 * place, 2 * place + 2) ?? "", 16));
  const level = (step: number) => (step ? 55 + 40 * step : 0);
  return colourFrom((place) =>
    ink < 232 ? level(Math.floor((ink - 16) / 6 ** (2 - place)) % 6) : 8 + 10 * (ink - 232),
  );
}

/** As WCAG defines it, with the 0.05 that its contrast adds. */
function lightOf([red, green, blue]: Colour): number {
  const linear = (part: number) => (part <= 10 ? part / 3294 : ((part / 255 + 0.055) / 1.055) ** 2.4);
  return 0.05 + 0.2126 * linear(red) + 0.7152 * linear(green) + 0.0722 * linear(blue);
}

/** Moved towards white or black until it stands out. */
function readableOn(paper: Colour, ink: Colour): Colour {
  const ground = lightOf(paper);
  const goal = ground < 0.229 ? 255 : 0;
  for (let tenths = 0; ; tenths++) {
    const mixed = colourFrom((place) => Math.round(ink[place] + ((goal - ink[place]) * tenths) / 10));
    const light = lightOf(mixed);
    if (tenths === 10 || Math.max(light / ground, ground / light) >= LEAST_CONTRAST) return mixed;
  }
}

function cssOf(style: Style): Record<string, string> {
  const [ink, paper] = [colourOf(style.ink), colourOf(style.paper)];
  const [front, back] = style.inverse ? [paper ?? GROUND.paper, ink ?? GROUND.ink] : [ink, paper];
  return {
    ...((front ?? back) && { color: `rgb(${readableOn(back ?? GROUND.paper, front ?? GROUND.ink).join()})` }),
    ...(back && { background: `rgb(${back.join()})` }),
    ...(style.bold && { fontWeight: "700" }),
    ...(style.dim && { opacity: "0.7" }),
    ...(style.italic && { fontStyle: "italic" }),
    ...(style.underline && { textDecoration: "underline" }),
  };
}

export function shownLog(output: string): LogPiece[] {
  const pieces: LogPiece[] = [];
  const known = new Map<Style, Record<string, string>>();
  let [plain, frames] = ["", [] as string[]];
  const add = (piece: LogPiece) => {
    pieces.push(...(plain ? [plain] : []), piece);
    plain = "";
  };
  for (const line of colouredLines(output)) {
    for (const frame of line.earlier ?? []) frames.push(frame);
    if (line.isDrawnOver) {
      frames.push(textOfLine(line));
      continue;
    }
    if (frames.length > 0) add({ drawnOver: frames });
    frames = frames.length > 0 ? [] : frames;
    for (const { text, style } of line.spans) {
      const css = known.get(style) ?? cssOf(style);
      known.set(style, css);
      if (Object.keys(css).length > 0) add([text, css]);
      else plain += text;
    }
    plain += "\n";
  }
  return plain.trim() ? [...pieces, plain.trimEnd()] : pieces;
}

export function logView(output: string): LogView {
  const pieces = shownLog(output);
  return { pieces, isWiped: (pieces.length === 0 && output.trim() !== "") || undefined };
}
