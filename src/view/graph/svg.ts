// A picture as SVG. One that is too much for layout is drawn by phase instead.
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { EXIT, TeaError } from "../../text/diagnostic.ts";
import { dotOf } from "./dot.ts";
import { folded, type Picture } from "./picture.ts";

const MOST_BOXES = 600;
const MOST_BENDS = 2500;
const PATIENCE_MS = 10_000;

/** An arrow costs as much as a box for each phase that it crosses. */
function isWithinReach({ boxes, arrows }: Picture): boolean {
  if (boxes.length > MOST_BOXES) return false;
  const phases = new Map(boxes.map(({ id, phase }) => [id, phase]));
  const span = (from: number | undefined, to: number | undefined) => (from && to ? to - from : 1);
  return arrows.reduce((sum, { from, to }) => sum + span(phases.get(from), phases.get(to)), 0) <= MOST_BENDS;
}

function layOut(dot: string): Promise<string | undefined> {
  const worker = new Worker(join(__dirname, "layout.cjs"), { workerData: dot, stderr: true });
  const timer = setTimeout(() => worker.terminate(), PATIENCE_MS);
  return new Promise<string | undefined>((resolve) => {
    worker
      .on("message", resolve)
      .on("error", () => resolve(undefined))
      .on("exit", () => resolve(undefined));
  }).finally(() => clearTimeout(timer));
}

export async function svgOf(picture: Picture, purpose: "layout" | "page"): Promise<{ svg: string; drawn: Picture }> {
  const whole = isWithinReach(picture) ? await layOut(dotOf(picture, purpose)) : undefined;
  const drawn = whole ? picture : folded(picture);
  const svg = whole ?? (await layOut(dotOf(drawn, purpose)));
  if (!svg) throw new TeaError("Graphviz could not lay the picture out", { exitCode: EXIT.failure });
  // These would show the boxes' made-up names as tooltips.
  return {
    svg: svg
      .replace(/<title>[^<]*<\/title>\n?|<!--[^>]*-->\n?/g, "")
      .replace(/^<svg (?![^>]*xmlns=)/, '<svg xmlns="http://www.w3.org/2000/svg" '),
    drawn,
  };
}
