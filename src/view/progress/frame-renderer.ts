// A listr2 renderer that repaints one task's title and output in place, on stderr, and only when they changed.
// The default one sizes itself by stdout, which `--stream` needs, and redraws ten times a second even when idle.
import { type ListrRenderer, ListrTaskEventType, type ListrTaskObject } from "listr2";

const WRAP_OFF = "\x1b[?7l";
// From the second column: erasing from the screen's corner would make tmux save the frame in its history.
const ERASE_BELOW = " \x1b[J\r";
const WRAP_ON = "\x1b[?7h";

export class FrameRenderer implements ListrRenderer {
  // Whether stderr is a terminal is decided before listr2 is loaded.
  static nonTTY = true;
  static rendererOptions = {};
  static rendererTaskOptions = {};
  private shown: string[] = [];

  constructor(private readonly tasks: ListrTaskObject<unknown, typeof FrameRenderer>[]) {}

  render(): void {
    for (const task of this.tasks) {
      task.on(ListrTaskEventType.OUTPUT, (output) =>
        this.repaint([task.title ?? "", ...(output ? output.split("\n") : [])]),
      );
    }
  }

  end(): void {
    this.repaint([]);
  }

  private repaint(lines: string[]): void {
    // Frames for a terminal that takes nothing would pile up. The next one brings it up to date.
    if (lines.length > 0 && process.stderr.writableLength > 0) return;
    if (lines.length === this.shown.length && lines.every((line, index) => line === this.shown[index])) return;
    const toTop = this.shown.length > 0 ? `\x1b[${this.shown.length}A` : "";
    const body = lines.map((line) => `\x1b[2K${line}\n`).join("");
    process.stderr.write(`${WRAP_OFF}\r${toTop}${body}${ERASE_BELOW}${WRAP_ON}`);
    this.shown = lines;
  }
}
