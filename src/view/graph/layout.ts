// Has Graphviz lay a picture out. As SVG, one that is too much for that is drawn by phase instead.
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { EXIT, TeaError } from "../../text/diagnostic.ts";
import { dotOf } from "./formats.ts";
import { folded, type Picture } from "./picture.ts";

export const MOST_BOXES = 600;
const MOST_BENDS = 2500;
const PATIENCE_MS = 10_000;

type Format = "svg_inline" | "json0";

/** An arrow costs as much as a box for each phase that it crosses. */
function isWithinReach({ boxes, arrows }: Picture): boolean {
  if (boxes.length > MOST_BOXES) return false;
  const phases = new Map(boxes.map(({ id, phase }) => [id, phase]));
  const span = (from: number | undefined, to: number | undefined) => (from && to ? to - from : 1);
  return arrows.reduce((sum, { from, to }) => sum + span(phases.get(from), phases.get(to)), 0) <= MOST_BENDS;
}

/** Undefined when the picture is too much. */
export async function layOut(picture: Picture, format: Format): Promise<string | undefined> {
  if (!isWithinReach(picture)) return undefined;
  const dot = dotOf(picture, format === "json0" ? "page" : "layout");
  const worker = new Worker(join(__dirname, "layout.cjs"), { workerData: { dot, format }, stderr: true });
  const timer = setTimeout(() => worker.terminate(), PATIENCE_MS);
  return new Promise<string | undefined>((resolve) => {
    worker
      .on("message", resolve)
      .on("error", () => resolve(undefined))
      .on("exit", () => resolve(undefined));
  }).finally(() => clearTimeout(timer));
}

export async function svgOf(picture: Picture): Promise<{ text: string; drawn: Picture }> {
  const whole = await layOut(picture, "svg_inline");
  const drawn = whole ? picture : folded(picture);
  const text = whole ?? (await layOut(drawn, "svg_inline"));
  if (!text) throw new TeaError("Graphviz could not lay the picture out", { exitCode: EXIT.failure });
  // These would show the boxes' made-up names as tooltips.
  const svg = text
    .replace(/<title>[^<]*<\/title>\n?|<!--[^>]*-->\n?/g, "")
    .replace(/^<svg (?![^>]*xmlns=)/, '<svg xmlns="http://www.w3.org/2000/svg" ');
  return { text: svg, drawn };
}
