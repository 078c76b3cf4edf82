// The one place where a user's file becomes text.
import { closeSync, openSync, readSync } from "node:fs";
import { type Source, TeaError } from "../text/diagnostic.ts";
import { reasonOf } from "./system-error.ts";

export const STDIN = "-";

function* fileChunks(path: string): Generator<Buffer> {
  const descriptor = openSync(path, "r");
  try {
    for (;;) {
      const chunk = Buffer.allocUnsafe(1 << 16);
      const length = readSync(descriptor, chunk);
      if (length === 0) return;
      yield chunk.subarray(0, length);
    }
  } finally {
    closeSync(descriptor);
  }
}

/** Reads a file, or standard input for `-`. It stops at the limit, so an endless pipe is refused too. */
export async function readSource(path: string, maxBytes: number): Promise<Source> {
  const name = path === STDIN ? "<stdin>" : path;
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of path === STDIN ? (process.stdin as AsyncIterable<Buffer>) : fileChunks(path)) {
      size += chunk.length;
      if (size > maxBytes) break;
      chunks.push(chunk);
    }
  } catch (error) {
    throw new TeaError(`Cannot read ${name}: ${reasonOf(error)}`);
  }
  if (size > maxBytes) throw new TeaError(`${name} is larger than the limit of ${maxBytes / 2 ** 20} MB`);
  return decodeSource(name, Buffer.concat(chunks));
}

export function decodeSource(name: string, bytes: Uint8Array): Source {
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    if (!text.includes("\0")) return { name, text: text.replace(/\r\n?/g, "\n") };
  } catch {
    // Reported below.
  }
  throw new TeaError(`${name} is not UTF-8 text`, { hint: "Save it as UTF-8, with or without a BOM." });
}
