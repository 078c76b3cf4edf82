// Opens and closes the windows of one run. It does not know plans or scheduling.

import { replaceFile } from "../../system/files/replace-file.ts";
import { hasProc } from "../../system/processes/process-table.ts";
import { TmuxError } from "../control-client.ts";
import { closePanes, LIST_PANES, listPanes, type Pane, parsePanes, viewMarker } from "../panes.ts";
import type { Server } from "../server.ts";
import type { Connection, Session } from "../session.ts";
import { type AttemptFiles, exitFileOf, markerOf } from "./attempt-files.ts";
import type { Launch } from "./launch-script.ts";
import { logPipe } from "./log.ts";
import { viewScript, WRAPPER } from "./wrapper.ts";

export interface LauncherOptions {
  readonly runId: string;
  readonly server: Server;
  readonly wrapperFile: string;
  readonly environmentFile: string;
  /** Whether a window may have to stay after its command has ended. */
  readonly mayKeep: () => boolean;
}

function ignoreTmuxError(error: unknown): undefined {
  if (error instanceof TmuxError) return undefined;
  throw error;
}

interface OpenWindow {
  readonly connection: Connection;
  readonly pane: string;
  readonly pid: number;
  readonly id: string;
  isClosed?: true;
  onClose?: () => void;
}

const CLOSING_MS = 50;

export class Launcher {
  private readonly opened = new Map<string, OpenWindow>();
  private hasWrapper = false;

  constructor(
    private readonly session: Session,
    private readonly options: LauncherOptions,
  ) {}

  /**
   * Opens the window, attaches the log and lets the wrapper start its command. Returns the wrapper's pid. `prepare` is
   * called before this returns: while tmux opens the window, which reads nothing of its mailbox until then.
   */
  async launch(attempt: AttemptFiles, prepare: () => void): Promise<number> {
    const mayKeep = this.options.mayKeep();
    const early = this.session.live && this.openWindow(this.session.live, attempt);
    try {
      prepare();
    } catch (error) {
      await early?.then(() => this.close(({ window }) => window === attempt.window), ignoreTmuxError);
      throw error;
    }
    const { connection, pane, pid } = await (early ?? this.openWindow(await this.session.connect(), attempt));
    const { client, keepsDeadPanes } = connection;
    await Promise.all([
      (mayKeep || keepsDeadPanes) &&
        client.run("set-option", "-p", "-t", pane, "remain-on-exit", mayKeep ? "on" : "off"),
      client.run("pipe-pane", "-I", "-O", "-t", pane, logPipe(attempt, pid)),
    ]);
    return pid;
  }

  private async openWindow(connection: Connection, attempt: AttemptFiles): Promise<OpenWindow> {
    const { wrapperFile, environmentFile } = this.options;
    if (!this.hasWrapper) replaceFile(wrapperFile, connection.limits + WRAPPER);
    this.hasWrapper = true;
    const format = "#{pane_id} #{pane_pid} #{window_id}";
    const [reply = ""] = await connection.client.run(
      ...["new-window", "-d", "-t", `${connection.sessionId}:`, "-n", attempt.window, "-P", "-F", format],
      // As separate words, so that the user's default-shell plays no part.
      ...["--", "/bin/sh", wrapperFile, markerOf(attempt), attempt.mailbox.folder, attempt.log],
      ...[environmentFile, exitFileOf(attempt)],
    );
    const [pane = "", pid, id = ""] = reply.split(" ");
    const opened = { connection, pane, pid: Number(pid), id };
    this.opened.set(attempt.window, opened);
    return opened;
  }

  /** Opens the window of a detached run's controller. Returns the pid of the shell that waits for it. */
  async openView(name: string, launch: Launch): Promise<number> {
    const { client, sessionId, limits } = await this.session.connect();
    const { runId, environmentFile } = this.options;
    const [reply = ""] = await client.run(
      ...["new-window", "-d", "-t", `${sessionId}:`, "-n", name, "-P", "-F", "#{pane_id} #{pane_pid}"],
      ...["--", "/bin/sh", "-c", limits + viewScript(launch), viewMarker(runId), environmentFile],
    );
    const [pane = "", pid] = reply.split(" ");
    await client.run("set-option", "-p", "-t", pane, "remain-on-exit", "off").catch(ignoreTmuxError);
    return Number(pid);
  }

  /** Returns whether that was expected, since its command had ended. */
  noticeClosed(id: string | undefined): boolean {
    const opened = [...this.opened.values()].find((each) => each.id === id && each.connection === this.session.live);
    if (opened) Object.assign(opened, { isClosed: true }).onClose?.();
    return opened?.onClose !== undefined;
  }

  /**
   * For a window whose command has ended. On Linux it closes as soon as no process has its terminal, which shows that no
   * helper is left to print. That takes longer than a look at the processes, but the other windows can use the time.
   * False proves nothing.
   */
  async closesByItself({ window }: AttemptFiles): Promise<boolean> {
    const opened = this.opened.get(window);
    if (!opened || this.opened.size === 1 || this.options.mayKeep() || !hasProc) return false;
    if (!opened.isClosed)
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, CLOSING_MS);
        opened.onClose = () => resolve(clearTimeout(timer));
      });
    return opened.isClosed === true;
  }

  /** For a window whose command has ended. On Linux it closes by itself, unless it may be kept or something `isLeft` in it. */
  async release(attempt: AttemptFiles, keep: boolean, isLeft = false): Promise<void> {
    const opened = this.opened.get(attempt.window);
    this.opened.delete(attempt.window);
    if (!this.options.mayKeep() && !isLeft && hasProc) return;
    if (!opened?.connection.client.usable)
      return keep ? undefined : this.close(({ window }) => window === attempt.window);
    await opened.connection.client.run(keep ? "pipe-pane" : "kill-pane", "-t", opened.pane).catch(ignoreTmuxError);
  }

  /** Closes those of the run's panes that match, whoever opened them. */
  async close(matches: (pane: Pane) => boolean): Promise<void> {
    const { server } = this.options;
    const chosen = (pane: Pane) => pane.runId === this.options.runId && matches(pane);
    const client = this.session.live?.client;
    const lines = await client?.run(...LIST_PANES).catch(ignoreTmuxError);
    if (!client || !lines) return closePanes(server, (await listPanes(server)).filter(chosen));
    // The holder goes last: the session, and this client, may end with it.
    const panes = parsePanes(lines)
      .filter(chosen)
      .sort((a, b) => Number(a.role === "run") - Number(b.role === "run"));
    await Promise.all(panes.map(({ id }) => client.run("kill-pane", "-t", id).catch(ignoreTmuxError)));
  }
}
