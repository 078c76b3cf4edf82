// Reads parts of a log, which may be huge and still growing.
import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { shownLines } from "../../text/printable.ts";
import { unlessMissing } from "../system-error.ts";

export interface LogPart {
  readonly bytes: Buffer;
  /** Of the whole file. */
  readonly size: number;
  readonly modifiedAt: number;
}

/** A negative start counts from the end. A missing log is empty. */
export function readLogPart(path: string, start: number, maxBytes = Math.abs(start)): LogPart {
  const descriptor = unlessMissing(() => openSync(path, "r"));
  if (descriptor === undefined) return { bytes: Buffer.alloc(0), size: 0, modifiedAt: 0 };
  try {
    const { size, mtimeMs } = fstatSync(descriptor);
    const from = start < 0 ? Math.max(0, size + start) : start;
    const bytes = Buffer.allocUnsafe(Math.max(0, Math.min(maxBytes, size - from)));
    return { bytes: bytes.subarray(0, readSync(descriptor, bytes, 0, bytes.length, from)), size, modifiedAt: mtimeMs };
  } finally {
    closeSync(descriptor);
  }
}

/** The last lines that hold anything, as plain text. */
export function lastLines(path: string, count: number): string[] {
  const { bytes } = readLogPart(path, -2048 * (count + 1));
  return shownLines(bytes.toString())
    .map((line) => line.trimEnd())
    .filter((line) => line !== "")
    .slice(-count);
}

/** The whole log, or its start and its end around a line that says where the rest is. */
export function startAndEnd(path: string, maxBytes: number): string {
  const { bytes, size } = readLogPart(path, 0, maxBytes);
  if (size <= maxBytes) return bytes.toString();
  const start = bytes.subarray(0, maxBytes / 4);
  const end = readLogPart(path, start.length - maxBytes).bytes;
  return `${start}\n[… ${size - maxBytes} bytes left out. The whole log: ${path}]\n${end}`;
}
