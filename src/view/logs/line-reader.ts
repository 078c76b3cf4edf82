// Reads a growing log as whole lines of plain text, a bounded part at a time.

import { StringDecoder } from "node:string_decoder";
import { readMasked } from "../../secrets/logs.ts";
import { readLogPart } from "../../system/files/log-file.ts";
import { shownLines } from "../../text/coloured.ts";
import { printable } from "../../text/printable.ts";

const CHUNK_BYTES = 1 << 16;
/** A longer line is broken, or a log without line ends would have to fit in memory. */
export const LONGEST_LINE = 1 << 21;

function plain(lines: string): string {
  const text = lines.replaceAll("\r\n", "\n");
  return text.includes("\r") ? shownLines(text).join("\n") : printable(text);
}

export class LineReader {
  private readonly decoder = new StringDecoder();
  private offset = 0;
  private end = Number.POSITIVE_INFINITY;
  private unfinished = "";

  constructor(private readonly path: string) {}

  /** Reads no further than the log's present end. A process that the node left behind may write for ever. */
  seal(): void {
    this.end = readLogPart(this.path, 0, 0).size;
  }

  /** The lines that the next part completes, each with its line end. Undefined when there is nothing new. */
  next(): string | undefined {
    const { bytes } = readMasked(
      this.path,
      this.offset,
      Math.min(CHUNK_BYTES, this.end - this.offset),
      this.end === Infinity,
    );
    if (bytes.length === 0) return undefined;
    this.offset += bytes.length;
    const text = this.decoder.write(bytes);
    const cut = text.lastIndexOf("\n") + 1;
    if (cut === 0) {
      const piece = this.unfinished.length >= LONGEST_LINE && text !== "\r" ? this.rest() : "";
      this.unfinished += text;
      return piece;
    }
    const lines = this.unfinished + text.slice(0, cut);
    this.unfinished = text.slice(cut);
    return plain(lines);
  }

  /** What has been read of a line that has no end. */
  rest(): string {
    const line = plain(this.unfinished);
    this.unfinished = "";
    return line && `${line}\n`;
  }
}
