// Opens and closes the windows of one run. It does not know plans or scheduling.

import { hasProc } from "../../system/processes/process-table.ts";
import { TmuxError } from "../control-client.ts";
import { closePanes, LIST_PANES, listPanes, type Pane, parsePanes, viewMarker } from "../panes.ts";
import type { Server } from "../server.ts";
import type { Connection, Session } from "../session.ts";
import { type AttemptFiles, exitFileOf, markerOf } from "./attempt-files.ts";
import type { Launch } from "./launch-script.ts";
import { logPipe } from "./log.ts";
import { viewScript } from "./wrapper.ts";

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

export class Launcher {
  private readonly opened = new Map<string, { connection: Connection; pane: string }>();

  constructor(
    private readonly session: Session,
    private readonly options: LauncherOptions,
  ) {}

  /** Opens the window, attaches the log and lets the wrapper start its command. Returns the wrapper's pid. */
  async launch(attempt: AttemptFiles, beforeStart: () => void): Promise<number> {
    const { wrapperFile, environmentFile } = this.options;
    const mayKeep = this.options.mayKeep();
    const connection = await this.session.connect();
    const { client, sessionId, keepsDeadPanes } = connection;
    const opening = client.run(
      ...["new-window", "-d", "-t", `${sessionId}:`, "-n", attempt.window, "-P", "-F", "#{pane_id} #{pane_pid}"],
      // As separate words, so that the user's default-shell plays no part.
      ...["--", "/bin/sh", wrapperFile, markerOf(attempt), attempt.mailbox.folder, attempt.log],
      ...[environmentFile, exitFileOf(attempt)],
    );
    // It runs while tmux opens the window.
    const [[reply = ""]] = await Promise.all([opening, Promise.resolve().then(beforeStart)]);
    const [pane = "", pid] = reply.split(" ");
    this.opened.set(attempt.window, { connection, pane });
    await Promise.all([
      (mayKeep || keepsDeadPanes) &&
        client.run("set-option", "-p", "-t", pane, "remain-on-exit", mayKeep ? "on" : "off"),
      client.run("pipe-pane", "-I", "-O", "-t", pane, logPipe(attempt, Number(pid))),
    ]);
    return Number(pid);
  }

  /** Opens the window of a detached run's controller. Returns the pid of the shell that waits for it. */
  async openView(name: string, launch: Launch): Promise<number> {
    const { client, sessionId } = await this.session.connect();
    const { runId, environmentFile } = this.options;
    const [reply = ""] = await client.run(
      ...["new-window", "-d", "-t", `${sessionId}:`, "-n", name, "-P", "-F", "#{pane_id} #{pane_pid}"],
      ...["--", "/bin/sh", "-c", viewScript(launch), viewMarker(runId), environmentFile],
    );
    const [pane = "", pid] = reply.split(" ");
    await client.run("set-option", "-p", "-t", pane, "remain-on-exit", "off").catch(ignoreTmuxError);
    return Number(pid);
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
