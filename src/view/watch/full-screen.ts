// Takes the terminal's screen over, and gives it back as it was.

const ENTER = "\x1b[?1049h\x1b[?25l\x1b[?7l";
const LEAVE = "\x1b[?7h\x1b[?25h\x1b[?1049l";

export class FullScreen {
  private shown: readonly string[] = [];
  private isOpen = false;

  /** `onBlank` is called when all must be drawn again. */
  constructor(private readonly onBlank: () => void) {
    process.stdout.on("resize", () => this.forget());
  }

  get size(): { columns: number; rows: number } {
    return { columns: process.stdout.columns || 80, rows: process.stdout.rows || 24 };
  }

  open(): void {
    if (!this.isOpen) process.stdout.write(ENTER);
    this.isOpen = true;
    this.forget();
  }

  /** Writes only the lines that changed. */
  draw(lines: readonly string[]): void {
    if (!this.isOpen) return;
    const changes = lines
      .map((line, row) => (line === this.shown[row] ? "" : `\x1b[${row + 1};1H\x1b[2K${line}`))
      .join("");
    if (changes) process.stdout.write(changes);
    this.shown = lines;
  }

  close(): void {
    if (this.isOpen) process.stdout.write(LEAVE);
    this.isOpen = false;
  }

  private forget(): void {
    this.shown = [];
    this.onBlank();
  }
}
