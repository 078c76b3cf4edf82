// What a controller holds while it works: the tmux session, the temp folder and the poller. It cleans them up too.

import { renameSync, writeFileSync } from "node:fs";
import { SlurmQueue } from "../../executor/slurm/queue.ts";
import { messageOf, TeaError } from "../../text/diagnostic.ts";
import type { Pane } from "../../tmux/panes.ts";
import type { Server } from "../../tmux/server.ts";
import { Session } from "../../tmux/session.ts";
import { Launcher } from "../../tmux/window/launcher.ts";
import { Poller } from "../../tmux/window/poller.ts";
import { TempFolder } from "../../tmux/window/temp-folder.ts";
import { WRAPPER } from "../../tmux/window/wrapper.ts";
import { type Attempt, liveAttempts, type RunState } from "../model/state.ts";
import { type RunFolder, shortId } from "../store/run-folder.ts";

export function sessionOf(runId: string, server: Server, name: string): Session {
  return new Session({ server, name, runId, holderName: `tea_${shortId(runId)}` });
}

/** Returns the path of the server's socket. */
export async function connect(session: Session): Promise<string> {
  try {
    return (await session.connect()).socketPath;
  } catch (error) {
    throw new TeaError(`Cannot open the tmux session: ${messageOf(error)}`, {
      hint: "Check that tmux starts by itself, or use a separate server with --dot-socket NAME.",
    });
  }
}

/** It closes by itself, once whoever watches has read the summary. */
const isOwnView = ({ role, id }: Pane) => role === "view" && id === process.env.TMUX_PANE;

export class RunResources {
  readonly launcher: Launcher;
  readonly queue: SlurmQueue;
  readonly poller = new Poller();
  private readonly temp: TempFolder;

  constructor(
    readonly folder: RunFolder,
    private readonly state: RunState,
    readonly session: Session,
  ) {
    this.queue = new SlurmQueue(folder.runId);
    this.temp = new TempFolder(state.start.temp_folder);
    this.launcher = new Launcher(session, {
      runId: folder.runId,
      socketPath: state.start.tmux.socket,
      wrapperFile: folder.wrapper,
      environmentFile: this.temp.environmentFile,
      mayKeep: () => state.options.keep_windows !== "none",
    });
    session.onChange = () => this.poller.pollSoon();
  }

  open(): void {
    // A new file, because the wrappers of an earlier controller are still reading the old one.
    writeFileSync(`${this.folder.wrapper}.new`, WRAPPER, { mode: 0o600 });
    renameSync(`${this.folder.wrapper}.new`, this.folder.wrapper);
    this.createTempFolder();
    this.poller.start(this.state.options.poll_interval);
  }

  /** A cleaner of temp files may have come by during a long run. */
  mendTempFolder(): void {
    if (!this.temp.intact) this.createTempFolder();
  }

  keepsWindow({ ended }: Attempt): boolean {
    const { keep_windows } = this.state.options;
    return ended !== undefined && (keep_windows === "all" || (keep_windows === "failed" && ended.status === "failed"));
  }

  /** For a run that has ended. */
  async clear(): Promise<void> {
    this.poller.close();
    const attempts = [...this.state.nodes.values()].flatMap((node) => node.attempts);
    const kept = new Set(attempts.filter((attempt) => this.keepsWindow(attempt)).map(({ window }) => window));
    this.temp.remove();
    await this.launcher.close((pane) => !isOwnView(pane) && !kept.has(pane.window ?? ""));
    await this.session.disconnect();
  }

  /** For a controller that cannot go on. Nodes run on, and their exit files stay. */
  async leave(): Promise<void> {
    this.poller.close();
    if (liveAttempts(this.state).length === 0) this.temp.remove();
    else this.temp.forgetEnvironment();
    await this.launcher.close((pane) => !pane.window && !isOwnView(pane));
    await this.session.disconnect();
  }

  /** For a controller that has a successor, which uses all of it. */
  async handOver(): Promise<void> {
    this.poller.close();
    await this.launcher.closeHolder();
    await this.session.disconnect();
  }

  private createTempFolder(): void {
    this.temp.create(this.folder.path);
    this.poller.watchFolder(this.temp.path);
  }
}
