// Prints a node's log. A log is what a terminal was sent, so it is tamed on the way out.
import { once } from "node:events";
import { readMasked } from "../../secrets/logs.ts";
import { withColoursOnly, withoutEscapes } from "../../text/printable.ts";
import { usesColour } from "../style.ts";

const CHUNK_BYTES = 1 << 20;
/** A line end or an escape sequence that the next chunk may complete. */
const UNFINISHED = /(?:\r+|\x1b(?:\[[0-?]*[ -/]*|[\]PX^_k][^\x07\x1b\n]*\x1b?|[ -/]*))$/;
const LONGEST_UNFINISHED = 4096;

export class LogPrinter {
  private offset = 0;
  private held = "";
  private readonly tame = usesColour(process.stdout) ? withColoursOnly : withoutEscapes;

  constructor(
    private readonly path: string,
    private readonly raw: boolean,
  ) {}

  /** Prints what has been added since the last call. */
  async printNew(isGrowing = false): Promise<void> {
    for (;;) {
      const { bytes } = readMasked(this.path, this.offset, CHUNK_BYTES, isGrowing);
      if (bytes.length === 0) return;
      this.offset += bytes.length;
      if (!process.stdout.write(this.raw ? bytes : this.tamed(bytes))) await once(process.stdout, "drain");
    }
  }

  /** Works on single bytes, so output that is not UTF-8 passes unchanged. */
  private tamed(bytes: Buffer): Buffer {
    const text = this.held + bytes.toString("latin1");
    this.held = UNFINISHED.exec(text.slice(-LONGEST_UNFINISHED))?.[0] ?? "";
    const whole = text.slice(0, text.length - this.held.length);
    return Buffer.from(this.tame(whole).replaceAll("\r\n", "\n").replaceAll("\x7f", ""), "latin1");
  }
}
