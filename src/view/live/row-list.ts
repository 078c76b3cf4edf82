// Holds the rows on the screen as listr2 tasks: a node is a subtask of its phase.
// A running list can neither gain nor lose a task, so a new one follows it whenever other rows are chosen.
import { Listr, type ListrTask } from "listr2";
import { FrameRenderer, LiveFrame } from "./frame-renderer.ts";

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
