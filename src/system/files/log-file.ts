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
