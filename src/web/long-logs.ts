// Parts of a log that is too long for a page, and the search in it.

import { existsSync } from "node:fs";
import { setImmediate as takeTurns } from "node:timers/promises";
import { logText, readMasked } from "../secrets/logs.ts";
import { cutPlace, readLogPart } from "../system/files/log-file.ts";
import { literally } from "../text/literally.ts";
import { printable, withoutEscapes } from "../text/printable.ts";
import type { LogView } from "../view/page/model.ts";
import { logView } from "../view/page-data/log-view.ts";
import type { Found, Hit } from "./protocol.ts";

const CHUNK_BYTES = 4 << 20;
const MOST_HITS = 100;
const AROUND_A_HIT = { before: 60, after: 160 };
/** In a line that is longer than a chunk, a match across the cut is found in the next one. */
const OVERLAP_BYTES = 2048;
const LINE_END = 10;

/** It ends at `to`, or else begins at `from`. Parts that follow each other share no line, and lose none. */
export function logPart(path: string, place: { from: number } | { to: number }, length: number): LogView {
  if (!existsSync(path)) return { pieces: [], isMissing: true };
  const { size } = readLogPart(path, 0, 0);
  const start = "from" in place ? place.from : Math.min(place.to, size) - length;
  const [from, to] = [cutPlace(path, start), cutPlace(path, start + length)];
  const view = logView(logText(readMasked(path, from, to - from).bytes));
  return { ...view, part: to - from < size ? { from, to, size } : undefined };
}

function linesIn(bytes: Buffer): number {
  let count = 0;
  for (let at = 0; at < bytes.length; at++) if (bytes[at] === LINE_END) count++;
  return count;
}

function startOfLine(bytes: Buffer, index: number): number {
  let at = 0;
  for (let left = index; left > 0 && at < bytes.length; at++) if (bytes[at] === LINE_END) left--;
  return at;
}

/** Masked, or a search could spell a secret out. Each has the number of its first line, and of the line after its last end. */
async function* chunksOf(path: string, isWanted: () => boolean) {
  for (let [offset, line] = [0, 1]; isWanted(); await takeTurns()) {
    const read = readMasked(path, offset, CHUNK_BYTES).bytes;
    const isLast = read.length < CHUNK_BYTES;
    const wholeLines = isLast ? 0 : read.lastIndexOf(LINE_END) + 1;
    const bytes = wholeLines > 0 ? read.subarray(0, wholeLines) : read;
    const end = line + linesIn(bytes);
    yield { bytes, offset, line, end };
    if (isLast) return;
    [offset, line] = [offset + (wholeLines || CHUNK_BYTES - OVERLAP_BYTES), end];
  }
}

/** The lines from `firstLine` on that have this text, whatever its letter case and colours. Any line has the empty text. */
export async function findInLog(
  path: string,
  text: string,
  firstLine: number,
  isWanted: () => boolean,
): Promise<Found> {
  const pattern = new RegExp(literally(text), "gi");
  const hits: Hit[] = [];
  for await (const { bytes, offset, line, end } of chunksOf(path, isWanted)) {
    if (end < firstLine) continue;
    let [number, byte] = [Math.max(line, firstLine), startOfLine(bytes, firstLine - line)];
    const plain = withoutEscapes(logText(bytes.subarray(byte)));
    for (let lineStart = 0; lineStart < plain.length; ) {
      pattern.lastIndex = lineStart;
      const found = pattern.exec(plain)?.index;
      if (found === undefined) break;
      const before = number;
      for (let at = plain.indexOf("\n", lineStart); at !== -1 && at < found; at = plain.indexOf("\n", at + 1))
        [lineStart, number] = [at + 1, number + 1];
      byte += startOfLine(bytes.subarray(byte), number - before);
      if (hits.length === (text ? MOST_HITS : 1)) return { hits, next: number };
      const lineEnd = (plain.indexOf("\n", found) + 1 || plain.length + 1) - 1;
      const from = Math.max(lineStart, found - AROUND_A_HIT.before);
      const shown = printable(plain.slice(from, Math.min(lineEnd, found + AROUND_A_HIT.after)).replaceAll("\r", " "));
      const within = from - lineStart > OVERLAP_BYTES ? Buffer.byteLength(plain.slice(lineStart, from)) : 0;
      if (hits.at(-1)?.line !== number) hits.push({ line: number, at: offset + byte + within, text: shown.trimEnd() });
      [lineStart, number, byte] = [lineEnd + 1, number + 1, byte + startOfLine(bytes.subarray(byte), 1)];
    }
  }
  return { hits };
}
