// Takes the terminal over, and gives it back as it was.
import { emitKeypressEvents, type Key } from "node:readline";

const ENTER = "\x1b[?1049h\x1b[?25l\x1b[?7l";
const LEAVE = "\x1b[?7h\x1b[?25h\x1b[?1049l";

export class FullScreen {
  private shown: readonly string[] = [];
  private isOpen = false;

  constructor(onKey: (key: Key) => void, onResize: () => void) {
    emitKeypressEvents(process.stdin);
    process.stdin.on("keypress", (_, key: Key) => onKey(key)).on("error", () => undefined);
    process.stdout.on("resize", () => {
      this.shown = [];
      onResize();
    });
    process.on("exit", () => this.close());
  }

  get size(): { columns: number; rows: number } {
    return { columns: process.stdout.columns || 80, rows: process.stdout.rows || 24 };
  }

  open(): void {
    this.isOpen = true;
    this.shown = [];
    process.stdin.setRawMode(true).resume();
    process.stdout.write(ENTER);
  }

  /** Writes only the lines that changed. */
  draw(lines: readonly string[]): void {
    const changes = lines
      .map((line, row) => (line === this.shown[row] ? "" : `\x1b[${row + 1};1H\x1b[2K${line}`))
      .join("");
    if (changes) process.stdout.write(changes);
    this.shown = lines;
  }

  close(): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    process.stdout.write(LEAVE);
    process.stdin.setRawMode(false).pause();
  }
}
