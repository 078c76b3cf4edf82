// Reads a file line by line. As one string, it could not be larger than 512 MB.
import { readLogPart } from "./log-file.ts";

const CHUNK_BYTES = 1 << 22;

/** A missing file is empty. */
export function* chunksOf(path: string, from: number): Generator<Buffer> {
  for (let offset = from; ; ) {
    const { bytes, size } = readLogPart(path, offset, CHUNK_BYTES);
    yield bytes;
    offset += bytes.length;
    if (offset >= size || bytes.length === 0) return;
  }
}

/** A last line without its line end is left out. Returns how many bytes the others have. */
export function forEachLine(chunks: Iterable<Buffer>, onLine: (line: string) => void): number {
  let begun: Buffer[] = [];
  let wholeBytes = 0;
  for (const chunk of chunks) {
    const end = chunk.lastIndexOf("\n");
    if (end !== -1) {
      const whole = begun.length > 0 ? Buffer.concat([...begun, chunk.subarray(0, end)]) : chunk.subarray(0, end);
      for (const line of whole.toString().split("\n")) onLine(line);
      wholeBytes += whole.length + 1;
      begun = [];
    }
    begun.push(chunk.subarray(end + 1));
  }
  return wholeBytes;
}
