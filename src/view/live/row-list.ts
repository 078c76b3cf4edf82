// Holds the rows on the screen as listr2 tasks: a node is a subtask of its phase.
// A running list can neither gain nor lose a task, so a new one follows it whenever other rows are chosen.

import type { ListrEventManager, ListrRenderer, ListrTask, ListrTaskObject } from "listr2";
import { Listr, ListrEventType } from "listr2";

// A listr2 renderer that repaints the tasks in place, on stderr, and only when they changed.
// The default one sizes itself by stdout, which `--stream` needs, and redraws ten times a second even when idle.

const WRAP_OFF = "\x1b[?7l";
// From the second column: erasing from the screen's corner would make tmux save the frame in its history.
const ERASE_BELOW = " \x1b[J\r";
const WRAP_ON = "\x1b[?7h";

/** The lines that the view takes up on the terminal. They outlast each list of tasks. */
class LiveFrame {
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

class FrameRenderer implements ListrRenderer {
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

export interface Row {
  readonly key: string;
  readonly title: string;
  readonly output?: string;
  readonly children?: readonly Row[];
}

type Renderer = typeof FrameRenderer;

const flattened = (rows: readonly Row[]): Row[] => rows.flatMap((row) => [row, ...flattened(row.children ?? [])]);

export class RowList {
  private readonly frame = new LiveFrame();
  private tasks = new Map<string, { title: string; output: string }>();
  private keys = "";
  private finish: () => void = () => undefined;

  show(rows: readonly Row[]): void {
    const all = flattened(rows);
    const keys = JSON.stringify(all.map(({ key }) => key));
    if (keys !== this.keys) this.start(rows);
    else for (const { key, title, output = "" } of all) Object.assign(this.tasks.get(key) ?? {}, { title, output });
    this.keys = keys;
  }

  /** Takes the rows off the terminal, until the next `show`. */
  clear(): void {
    this.finish();
    this.keys = "";
    this.frame.paint([]);
  }

  private start(rows: readonly Row[]): void {
    this.finish();
    const tasks: RowList["tasks"] = new Map();
    this.tasks = tasks;
    let isCurrent = true;
    const finished = new Promise<void>((resolve) => {
      this.finish = () => {
        isCurrent = false;
        resolve();
      };
    });
    const taskOf = ({ key, title, output = "", children = [] }: Row): ListrTask<unknown, Renderer> => ({
      title,
      task: (_, task) => {
        tasks.set(key, task);
        task.output = output;
        return children.length > 0 ? task.newListr(children.map(taskOf)) : finished;
      },
    });
    new Listr<unknown, Renderer>(rows.map(taskOf), {
      concurrent: true,
      renderer: FrameRenderer,
      rendererOptions: { paint: (lines) => isCurrent && this.frame.paint(lines) },
      registerSignalListeners: false,
    }).run();
  }
}
