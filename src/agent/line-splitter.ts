// Cuts a stream into lines, however its chunks fall.
import { StringDecoder } from "node:string_decoder";

const LONGEST_LINE = 32_000_000;

/** Of a line that is longer than `longest`, only the start is kept. */
export class LineSplitter {
  private readonly decoder = new StringDecoder("utf8");
  private readonly onLine: (line: string) => void;
  private readonly longest: number;
  private line = "";

  constructor(onLine: (line: string) => void, longest = LONGEST_LINE) {
    this.onLine = onLine;
    this.longest = longest;
  }

  write(chunk: Buffer): void {
    for (const [index, piece] of this.decoder.write(chunk).split("\n").entries()) {
      if (index > 0) this.flush();
      this.line += piece.slice(0, this.longest - this.line.length);
    }
  }

  end(): void {
    this.line += this.decoder.end();
    if (this.line) this.flush();
  }

  private flush(): void {
    const { line } = this;
    this.line = "";
    this.onLine(line.endsWith("\r") ? line.slice(0, -1) : line);
  }
}
