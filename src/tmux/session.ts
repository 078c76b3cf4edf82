// A run's hold on its tmux session. It creates or joins the session, and connects again whenever the link is cut.

import { hostname } from "node:os";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { OwnerLock } from "../system/files/owner-lock.ts";
import { usersStateFolder } from "../system/processes/environment.ts";
import { readProcesses } from "../system/processes/process-table.ts";
import { sendSignal } from "../system/processes/process-tree.ts";
import { messageOf, TeaError } from "../text/diagnostic.ts";
import { ControlClient, TmuxError } from "./control-client.ts";
import { holderMarker, MADE_BY_TEA } from "./panes.ts";
import { createSocketFolder, type Server, versionMismatch } from "./server.ts";

export interface SessionOptions {
  readonly server: Server;
  readonly name: string;
  readonly runId: string;
  /** The name of the window that holds the session open. */
  readonly holderName: string;
  /** The run is new, so it has no window before its first connection. */
  readonly isNew?: boolean;
}

export interface Connection {
  readonly client: ControlClient;
  readonly sessionId: string;
  readonly holderPane: string;
  readonly socketPath: string;
  /** The user's settings keep a pane after its process has ended. */
  readonly keepsDeadPanes: boolean;
  /** Shell text that every window runs first. */
  readonly limits: string;
}

// A session goes with its last window, so this one stays between nodes. It ends by itself if the controller is killed.
const HOLDER = `trap '' INT QUIT
PATH=/usr/bin:/bin:$PATH
printf '\\n  tea run %s\\n\\n  Each node runs in a window of this session. After the tmux prefix (Ctrl-b by default):\\n    n  next window     w  list of windows     d  detach\\n' "$2"
while kill -0 "$1" 2>/dev/null; do sleep 2; done`;
const CLIENT_FLAGS = ["-f", "no-output,ignore-size"];
const GREETING = ControlClient.greeting("#{session_id} #{pane_id} #{remain-on-exit} #{socket_path}");
const MAX_CONNECT_TRIES = 8;
const SERVER_END_MS = 600;
const TURN_PATIENCE_MS = 10_000;

export class Session {
  /** Called when a window closed, with its id, or when the link was cut. */
  onChange: (windowId?: string) => void = () => undefined;
  private server: Server;
  private connection: Promise<Connection> | undefined;
  private current: Connection | undefined;
  private hasTurn = false;
  hasConnected = false;

  constructor(private readonly options: SessionOptions) {
    this.server = options.server;
  }

  /** The connection, if there is one now. */
  get live(): Connection | undefined {
    return this.current?.client.usable ? this.current : undefined;
  }

  connect(): Promise<Connection> {
    if (this.current && !this.live) this.connection = this.current = undefined;
    this.connection ??= this.createOrJoin().catch((error) => {
      this.connection = undefined;
      throw error;
    });
    return this.connection;
  }

  /** `last` is what is still to be done with the connection. */
  async disconnect(last: () => Promise<void>): Promise<void> {
    await this.connection?.catch(() => undefined);
    if (this.options.isNew && !this.hasConnected) return;
    return this.inTurn(async () => {
      await last();
      this.current?.client.close();
      await this.current?.client.closed;
    });
  }

  /** Closes the holder, and leaves every other window. */
  letGo(): Promise<void> {
    return this.disconnect(async () => {
      await this.live?.client.run("kill-pane", "-t", this.live.holderPane).catch(() => undefined);
    });
  }

  /**
   * The server of tmux 3.3 crashes, with every window in it, when a session or a client comes or goes just as a control
   * client connects. So a user's runs take turns at both. One that cannot get its turn goes on without.
   */
  private async inTurn<T>(work: () => Promise<T>): Promise<T> {
    const folder = usersStateFolder(this.server.environment ?? process.env);
    if (this.hasTurn || !folder) return work();
    const lock = new OwnerLock(join(folder, "tmux-turn", hostname()));
    // The turn is nearly always free, and the first `AbortSignal.timeout` takes time to load.
    const awaitTurn = async () => (await lock.take()) && lock.wait(AbortSignal.timeout(TURN_PATIENCE_MS));
    await awaitTurn().catch(() => undefined);
    this.hasTurn = true;
    return work().finally(() => {
      this.hasTurn = false;
      lock.release();
    });
  }

  /** Another run may create the session, or end it, between any two tries. */
  private async createOrJoin(): Promise<Connection> {
    const fault = createSocketFolder(this.server);
    if (fault) throw new TmuxError(fault);
    let exists = false;
    for (let tries = 1; ; tries++) {
      try {
        this.current = await this.inTurn(() => this.open(exists ? this.joinCommands() : this.createCommands()));
        return this.current;
      } catch (error) {
        if (!(error instanceof TmuxError) || error.cause || /does not answer/.test(error.message)) throw error;
        if (tries === MAX_CONNECT_TRIES)
          throw new TmuxError(error.message, { cause: await versionMismatch(this.server) });
        exists = /duplicate session/.test(error.message);
        if (tries > 1 && /server exited/.test(error.message)) await this.letServerEnd();
      }
    }
  }

  /**
   * A server that was told to exit takes no client, but stays for as long as a session that was made in its last moment.
   * If that is this controller's, its holder would wait for ever. That of a dead controller ends by itself.
   */
  private async letServerEnd(): Promise<void> {
    const own = [holderMarker(this.options.runId), process.pid, this.options.runId].join(" ");
    for (const entry of await readProcesses()) {
      const words = entry.commandLine().replaceAll("\0", " ");
      if (words.startsWith("/bin/sh -c trap") && words.includes(own)) sendSignal(entry.pid, "SIGTERM");
    }
    await pause(SERVER_END_MS);
  }

  private holderArguments(): string[] {
    const { runId, holderName } = this.options;
    const script = ["/bin/sh", "-c", HOLDER, holderMarker(runId), String(process.pid), runId];
    return ["-P", "-F", GREETING, "-n", holderName, "--", ...script];
  }

  private createCommands(): string[] {
    const { columns, rows } = process.stderr;
    const size = ["-x", String(Math.max(columns || 120, 80)), "-y", String(Math.max(rows || 40, 24))];
    const target = `=${this.options.name}:`;
    return [
      ...["new-session", "-E", ...CLIENT_FLAGS, "-s", this.options.name, ...size, ...this.holderArguments()],
      // Only in a session of tea's own making: nodes must outlive the client, and a hook must not split their windows.
      ...[";", "set-option", "-t", target, "destroy-unattached", "off"],
      ...[";", "set-option", "-t", target, MADE_BY_TEA, "1"],
      ...[";", "set-hook", "-t", target, "after-new-window", ""],
    ];
  }

  private joinCommands(): string[] {
    const target = `=${this.options.name}:`;
    return [
      "attach-session",
      "-E",
      ...CLIENT_FLAGS,
      "-t",
      target,
      ";",
      "new-window",
      "-d",
      "-t",
      target,
      ...this.holderArguments(),
    ];
  }

  private async open(commands: string[]): Promise<Connection> {
    const client = new ControlClient(this.server, commands, (line) => {
      const { current } = this;
      // With detach-on-destroy off, tmux moves the client to one of the user's sessions.
      if (line.startsWith("%session-changed ") && current?.client === client) {
        if (line.split(" ")[1] !== current.sessionId) client.close();
      } else if (/^%(unlinked-)?window-close /.test(line)) this.onChange(line.split(" ")[1]);
    });
    try {
      const [sessionId = "", holder = "", remain, ...socket] = (await client.connected).split(" ");
      this.hasConnected = true;
      const keepsDeadPanes = remain !== "off" && remain !== "0";
      if (keepsDeadPanes) await client.run("set-option", "-p", "-t", holder, "remain-on-exit", "off");
      client.closed.then(() => this.onChange());
      const socketPath = socket.join(" ");
      this.server = { path: socketPath, environment: this.server.environment };
      return { client, sessionId, holderPane: holder, socketPath, keepsDeadPanes, limits: await client.limits };
    } catch (error) {
      client.close();
      throw error;
    }
  }
}

export function connectionFault(error: unknown): TeaError {
  if (error instanceof TmuxError && error.cause instanceof TeaError) return error.cause;
  return new TeaError(`Cannot open the tmux session: ${messageOf(error)}`, {
    hint: "Check that tmux starts by itself, or use a separate server with --socket NAME.",
  });
}

/** Returns the path of the server's socket. */
export async function connect(session: Session): Promise<string> {
  try {
    return (await session.connect()).socketPath;
  } catch (error) {
    throw connectionFault(error);
  }
}
