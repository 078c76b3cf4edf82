// Reads parts of a log, which may be huge and still growing.
import { closeSync, fstatSync, openSync, readSync } from "node:fs";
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

/** A longer line is cut within. */
const LONGEST_WHOLE_LINE = 4096;

/** Where a log can be cut, at `offset` or soon after it: before a line if one begins there, and else between characters. */
export function cutPlace(path: string, offset: number, reach = LONGEST_WHOLE_LINE): number {
  if (offset <= 0) return 0;
  const { bytes, size } = readLogPart(path, offset - 1, reach + 4);
  const lineEnd = bytes.subarray(0, -1).indexOf("\n");
  const isStart = (byte: number) => (byte & 0xc0) !== 0x80;
  return Math.min(size, offset + (lineEnd === -1 ? Math.max(0, bytes.subarray(1, 5).findIndex(isStart)) : lineEnd));
}
