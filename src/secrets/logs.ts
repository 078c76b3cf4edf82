// Reads logs without their secrets, and masks them on disk.
//
// A secret must stay masked long after the shell that had it is gone, and nothing that lasts may hold it. So when an
// attempt ends, its secrets are overwritten in its log. Until then, whoever reads that log learns them from the run's temp
// folder, and from the lines with `::add-mask::`.

import { appendFileSync, closeSync, openSync, statSync, writeSync } from "node:fs";
import { cutPlace, type LogPart, readLogPart } from "../system/files/log-file.ts";
import { unlessMissing } from "../system/system-error.ts";
import { shownLines } from "../text/coloured.ts";
import { withoutEscapes } from "../text/printable.ts";
import { addSecret, begunSecret, knownSecrets, maskBytes, secretReach } from "../text/secrets.ts";

const ADD_MASK = "::add-mask::";
const CHUNK_BYTES = 1 << 22;
const LONGEST_SECRET = 1 << 14;
/** As GitHub has them, so that a value may have several lines. */
const ESCAPES = { "%": "%25", "\r": "%0D", "\n": "%0A" } as const;

/** The files in which secrets may yet be named, each with its size at the last look, and where to read on. */
const followed = new Map<string, { size: number; offset: number }>();

export function followSecretsIn(path: string): void {
  if (!followed.has(path)) followed.set(path, { size: 0, offset: 0 });
}

function learnFromLine(line: string): void {
  const value = withoutEscapes(line).replace(/\r+$/, "");
  // A log that has been masked names only stars.
  if (/^\*{3}\x7f*$/.test(value)) return;
  addSecret(value);
  addSecret(value.replace(/%(25|0D|0A)/g, decodeURIComponent));
}

/** Returns how many of the bytes need not be read again. */
function learnFrom(bytes: Buffer): number {
  for (let at = bytes.indexOf(ADD_MASK); at !== -1; at = bytes.indexOf(ADD_MASK, at + 1)) {
    const end = bytes.indexOf("\n", at);
    if (end === -1 && bytes.length - at < LONGEST_SECRET) return at;
    // A shell's trace has the same line in quotes, and the real one follows.
    const isTraced = /['"]$/.test(bytes.toString("latin1", Math.max(0, at - 1), at));
    if (end !== -1 && end - at < LONGEST_SECRET && !isTraced)
      learnFromLine(bytes.toString("utf8", at + ADD_MASK.length, end));
  }
  return Math.max(0, bytes.length - ADD_MASK.length);
}

/** From those of the followed files, or else from all. */
export function learnNamedSecrets(paths: Iterable<string> = followed.keys()): void {
  for (const path of paths) {
    const read = followed.get(path);
    if (!read || read.size === (statSync(path, { throwIfNoEntry: false })?.size ?? 0)) continue;
    for (let isWhole = false; !isWhole; ) {
      const { bytes } = readLogPart(path, read.offset, CHUNK_BYTES);
      read.size = read.offset + bytes.length;
      read.offset += learnFrom(bytes);
      isWhole = bytes.length < CHUNK_BYTES;
    }
  }
}

const saved = new Map<string, number>();

/** For other processes, which follow that file. */
export function saveSecrets(file: string): void {
  const line = (secret: string) =>
    `${ADD_MASK}${secret.replace(/[%\r\n]/g, (char) => ESCAPES[char as keyof typeof ESCAPES])}\n`;
  const unsaved = [...knownSecrets()].slice(saved.get(file) ?? 0);
  try {
    if (unsaved.length > 0) appendFileSync(file, unsaved.map(line).join(""), { mode: 0o600 });
    saved.set(file, knownSecrets().size);
  } catch {
    // A full disk must not keep a result from being recorded. They are saved with the next ones.
  }
}

/** As `readLogPart`. With `isGrowing`, the part ends before what may turn out to be a secret. */
export function readMasked(path: string, start: number, maxBytes = Math.abs(start), isGrowing = false): LogPart {
  const part = readLogPart(path, start, maxBytes);
  if (part.bytes.length === 0) return part;
  learnNamedSecrets();
  const [from, reach] = [start < 0 ? Math.max(0, part.size + start) : start, secretReach()];
  const before = Math.min(from, reach);
  const { bytes, size } = reach > 0 ? readLogPart(path, from - before, before + part.bytes.length + reach) : part;
  const isEnd = from - before + bytes.length >= size;
  const naming = isEnd && isGrowing ? bytes.lastIndexOf(ADD_MASK) : -1;
  const unfinished =
    naming !== -1 && !bytes.includes("\n", naming) && bytes.length - naming < LONGEST_SECRET
      ? bytes.length - naming
      : 0;
  maskBytes(bytes, isEnd && !isGrowing);
  const held = isEnd && isGrowing ? Math.max(begunSecret(bytes), unfinished) : 0;
  return {
    ...part,
    bytes: bytes.subarray(before, Math.max(before, Math.min(before + part.bytes.length, bytes.length - held))),
  };
}

/** For a file that has stopped growing. Only the secrets are written, so nothing is lost if it grows after all. */
export function maskOnDisk(path: string): void {
  learnNamedSecrets();
  maskKnownOnDisk(path);
}

export function maskKnownOnDisk(path: string): void {
  followed.delete(path);
  const descriptor = knownSecrets().size > 0 ? unlessMissing(() => openSync(path, "r+")) : undefined;
  if (descriptor === undefined) return;
  try {
    for (let [offset, isEnd] = [0, false]; !isEnd; offset += CHUNK_BYTES) {
      const { bytes, size } = readLogPart(path, offset, CHUNK_BYTES + secretReach());
      isEnd = offset + bytes.length >= size;
      for (const [start, length] of maskBytes(bytes, isEnd))
        writeSync(descriptor, bytes, start, length, offset + start);
    }
  } finally {
    closeSync(descriptor);
  }
}

/** Text from a log, without the padding that masking leaves. */
export const logText = (bytes: Buffer) => bytes.toString().replaceAll("\x7f", "");

/** The last lines that hold anything, as plain text. */
export function lastLines(path: string, count: number): string[] {
  const { bytes, size } = readMasked(path, -2048 * (count + 1));
  return shownLines(bytes.toString().replace(size > bytes.length ? /^\ufffd*[\w+/=.~-]{0,1000}/ : "", ""))
    .map((line) => line.trimEnd())
    .filter((line) => line !== "")
    .slice(-count);
}

/** The whole log, or its start and its end around a line that says where the rest is. */
export function startAndEnd(path: string, maxBytes: number): string {
  const { size } = readLogPart(path, 0, 0);
  const between = (from: number, to: number) => logText(readMasked(path, from, to - from).bytes);
  if (size <= maxBytes) return between(0, size);
  const [to, from] = [maxBytes / 4, size - (3 * maxBytes) / 4].map((at) =>
    cutPlace(path, Math.floor(at), Math.floor(maxBytes / 16)),
  );
  if (to === undefined || from === undefined || from <= to) return between(0, size);
  // The codes end what the start may have left on, such as a colour that hides text, or line drawing.
  const note = `\x1b[m\x1b(B\x0f\n[… ${from - to} bytes left out. The whole log: ${path}]\n`;
  return between(0, to).replace(/\r?\n$/, "") + note + between(from, size);
}
