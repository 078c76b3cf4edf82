// How each status looks in a picture. Its symbol is there too, so that nothing rests on colour alone.
import type { NodeStatus } from "../../run/model/state.ts";
import { noPaint } from "../style.ts";
import { statusSymbol } from "../wording.ts";
import type { Box } from "./picture.ts";

export const COLOURS: Record<NodeStatus, readonly [fill: string, line: string]> = {
  pending: ["#ffffff", "#8c959f"],
  queued: ["#f6f8fa", "#0969da"],
  running: ["#ddf4ff", "#0969da"],
  waiting: ["#fff8c5", "#9a6700"],
  succeeded: ["#dafbe1", "#1a7f37"],
  failed: ["#ffebe9", "#cf222e"],
  skipped: ["#f6f8fa", "#8c959f"],
  cancelled: ["#fff1e5", "#bc4c00"],
};

export const CRITICAL_COLOUR = "#8250df";

export function linesOf({ label, lines = [label], detail, status }: Box): string[] {
  return [...lines, ...(detail ? [status ? `${statusSymbol(status, noPaint)} ${detail}` : detail] : [])];
}
