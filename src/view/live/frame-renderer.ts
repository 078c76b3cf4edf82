// A listr2 renderer that repaints the tasks in place, on stderr, and only when they changed.
// The default one sizes itself by stdout, which `--stream` needs, and redraws ten times a second even when idle.
import { type ListrEventManager, ListrEventType, type ListrRenderer, type ListrTaskObject } from "listr2";

const WRAP_OFF = "\x1b[?7l";
// From the second column: erasing from the screen's corner would make tmux save the frame in its history.
const ERASE_BELOW = " \x1b[J\r";
const WRAP_ON = "\x1b[?7h";

/** The lines that the view takes up on the terminal. They outlast each list of tasks. */
export class LiveFrame {
  private shown: readonly string[] = [];

  paint(lines: readonly string[]): void {
    // Frames for a terminal that takes nothing would pile up. The next one brings it up to date.
    if (lines.length > 0 && process.stderr.writableLength > 0) return;
    if (lines.length === this.shown.length && lines.every((line, index) => line === this.shown[index])) return;
    const toTop = this.shown.length > 0 ? `\x1b[${this.shown.length}A` : "";
    const body = lines.map((line) => `\x1b[2K${line}\n`).join("");
    process.stderr.write(`${WRAP_OFF}\r${toTop}${body}${ERASE_BELOW}${WRAP_ON}`);
    this.shown = lines;
  }
}

type Task = ListrTaskObject<unknown, typeof FrameRenderer>;

/** A task's output begins beside its title, and its subtasks follow. */
function linesOf({ title, output, subtasks }: Task): string[] {
  const text = output ? `${title}  ${output}` : (title ?? "");
  return [...text.split("\n"), ...((subtasks ?? []) as Task[]).flatMap(linesOf)];
}

export class FrameRenderer implements ListrRenderer {
  // Whether stderr is a terminal is decided before listr2 is loaded.
  static nonTTY = true;
  static rendererOptions: { paint?: (lines: string[]) => void } = {};
  static rendererTaskOptions = {};
  private due: NodeJS.Immediate | undefined;

  constructor(
    private readonly tasks: Task[],
    private readonly options: typeof FrameRenderer.rendererOptions,
    private readonly events?: ListrEventManager,
  ) {}

  render(): void {
    this.events?.on(ListrEventType.SHOULD_REFRESH_RENDER, () => {
      // Once for all the tasks that change together.
      this.due ??= setImmediate(() => {
        this.due = undefined;
        this.options.paint?.(this.tasks.flatMap(linesOf));
      });
    });
  }

  end(): void {
    clearImmediate(this.due);
  }
}
