// Copies what a run's panes show. It only reads, so no pane is attached to, moved or resized.
import { listPanes, type Pane } from "./panes.ts";
import { askServer, type Server } from "./server.ts";

export interface Capture {
  /** With colour codes. */
  readonly screen: string;
  readonly isFullScreen: boolean;
}

const DIVIDER = "tea-screen-of";
const HISTORY_LINES = 50;
/** tmux refuses a long command line. */
const MOST_AT_ONCE = 80;

/** Lets a window follow the size of whoever looks at it again. */
export async function unpinSize(socket: string, pane: string): Promise<void> {
  await askServer({ path: socket }, ["set-option", "-w", "-u", "-t", pane, "window-size"]);
}

export class Screens {
  private readonly server: Server;
  private panes: Pane[] = [];

  constructor(
    socket: string,
    private readonly runId: string,
  ) {
    this.server = { path: socket };
  }

  async paneOf(window: string): Promise<string | undefined> {
    await this.findPanes();
    return this.panes.find((pane) => pane.window === window)?.id;
  }

  /** By window name. One that has closed is missing. */
  async capture(windows: readonly string[]): Promise<Map<string, Capture>> {
    if (windows.some((window) => !this.panes.some((pane) => pane.window === window))) await this.findPanes();
    const wanted = this.panes
      .filter(({ window }) => window !== undefined && windows.includes(window))
      .slice(0, MOST_AT_ONCE);
    const divider = `${DIVIDER}-${process.pid}`;
    const commands = wanted.flatMap(({ id }) => [
      ...["display-message", "-p", "-t", id, `${divider} #{alternate_on}`, ";"],
      ...["capture-pane", "-p", "-e", "-J", "-S", `-${HISTORY_LINES}`, "-t", id, ";"],
    ]);
    const lines = commands.length > 0 ? await askServer(this.server, commands.slice(0, -1)) : [];
    if (!lines) this.panes = [];
    const parts = (lines ?? []).join("\n").split(`${divider} `).slice(1);
    return new Map(
      parts.map((part, place) => [
        wanted[place]?.window ?? "",
        { screen: part.slice(2), isFullScreen: part.startsWith("1") },
      ]),
    );
  }

  /** A terminal that comes to the session would otherwise make every window in it its own size. */
  async pinSizes(): Promise<void> {
    for (const { id, window } of this.panes) if (window) await askServer(this.server, ["resize-window", "-t", id]);
  }

  private async findPanes(): Promise<void> {
    this.panes = (await listPanes(this.server)).filter(({ runId }) => runId === this.runId);
  }
}
