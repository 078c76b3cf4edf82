// The one place where a user's file becomes text.
import { closeSync, openSync, readSync } from "node:fs";
import { resolve } from "node:path";
import { type Source, TeaError } from "../../text/diagnostic.ts";
import { reasonOf } from "../system-error.ts";

export const STDIN = "-";

function* fileChunks(path: string): Generator<Buffer> {
  const descriptor = openSync(path, "r");
  try {
    // Most files are small.
    for (let size = 1 << 11; ; size = 1 << 16) {
      const chunk = Buffer.allocUnsafe(size);
      const length = readSync(descriptor, chunk);
      if (length === 0) return;
      yield chunk.subarray(0, length);
    }
  } finally {
    closeSync(descriptor);
  }
}

/** Collects a file's bytes. It stops at the limit, so an endless pipe is refused too. */
class Bytes {
  private readonly chunks: Buffer[] = [];
  private size = 0;

  constructor(
    private readonly name: string,
    private readonly maxBytes: number,
  ) {}

  add(chunk: Buffer): void {
    this.size += chunk.length;
    if (this.size > this.maxBytes)
      throw new TeaError(`${this.name} is larger than the limit of ${this.maxBytes / 2 ** 20} MB`);
    this.chunks.push(chunk);
  }

  get source(): Source {
    return decodeSource(this.name, Buffer.concat(this.chunks));
  }
}

/** All that this process has read, so that a command does not write its output over one of them. */
export const filesRead = new Set<string>();

export function readSourceFile(path: string, maxBytes: number): Source {
  filesRead.add(resolve(path));
  const bytes = new Bytes(path, maxBytes);
  try {
    for (const chunk of fileChunks(path)) bytes.add(chunk);
  } catch (error) {
    throw error instanceof TeaError ? error : new TeaError(`Cannot read ${path}: ${reasonOf(error)}`);
  }
  return bytes.source;
}

/** Reads a file, or standard input for `-`. */
export async function readSource(path: string, maxBytes: number): Promise<Source> {
  if (path !== STDIN) return readSourceFile(path, maxBytes);
  const bytes = new Bytes("<stdin>", maxBytes);
  for await (const chunk of process.stdin) bytes.add(chunk);
  return bytes.source;
}

function decodeSource(name: string, bytes: Uint8Array): Source {
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    if (!text.includes("\0")) return { name, text: text.replace(/\r\n?/g, "\n") };
  } catch {
    // Reported below.
  }
  throw new TeaError(`${name} is not UTF-8 text`, { hint: "Save it as UTF-8, with or without a BOM." });
}
