// The pane that this process runs in, for reading what it shows and typing into it.

import { fstatSync, statSync } from "node:fs";
import { setTimeout as pause } from "node:timers/promises";
import { runTool } from "../system/processes/tool.ts";
import { findUsersClient } from "./attach.ts";
import { askServer, type Server, serverArguments, surroundingSocket } from "./server.ts";

const MOST_LOOKS = 100;
const LOOK_MS = 50;

export class OwnPane {
  private readonly server: Server;
  private readonly id: string;

  private constructor(server: Server, id: string) {
    this.server = server;
    this.id = id;
  }

  /** A terminal that was opened from a pane inherits its variables, so they are believed only if the device is the same. */
  static async find(descriptor = 0): Promise<OwnPane | undefined> {
    const [path, id] = [surroundingSocket(), process.env.TMUX_PANE];
    if (!path || !id) return undefined;
    const [device = ""] = (await askServer({ path }, ["display-message", "-p", "-t", id, "#{pane_tty}"])) ?? [];
    return statSync(device, { throwIfNoEntry: false })?.rdev === fstatSync(descriptor).rdev
      ? new OwnPane({ path }, id)
      : undefined;
  }

  async lines(): Promise<string[]> {
    return (await askServer(this.server, ["capture-pane", "-p", "-t", this.id])) ?? [];
  }

  /** Prints the mark, and returns the last lines before it once tmux has read that far. Undefined if it never does. */
  async linesBefore(mark: string): Promise<string[] | undefined> {
    process.stdout.write(`\n${mark}\n`);
    for (let looks = 0; looks < MOST_LOOKS; looks++) {
      const shown = await askServer(this.server, ["capture-pane", "-p", "-J", "-S", "-500", "-t", this.id]);
      const lines = shown?.map((line) => line.trimEnd()) ?? [];
      const end = lines.findLastIndex((line) => line.includes(mark));
      if (end !== -1) return lines.slice(0, end);
      await pause(LOOK_MS);
    }
    return undefined;
  }

  /** As one paste, so that a line end in it submits nothing. */
  paste(text: string): Promise<void> {
    return this.send(text, ["-p"]);
  }

  /** `send-keys` would go to copy mode while someone scrolls, and to other panes where they are synchronized. */
  pressEnter(): Promise<void> {
    return this.send("\r", []);
  }

  private async send(input: string, flags: readonly string[]): Promise<void> {
    const buffer = ["-b", `tea-${process.pid}`];
    const command = ["load-buffer", ...buffer, "-", ";", "paste-buffer", "-d", ...flags, ...buffer, "-t", this.id];
    await runTool("tmux", [...serverArguments(this.server), ...command], { input, timeout: 30_000 });
  }
}

// Shows a line in the status bar of the tmux that this process runs in, if it runs in one.

export async function showMessage(text: string): Promise<void> {
  const path = surroundingSocket();
  const client = path && (await findUsersClient(path));
  // The space keeps a last `;` from ending the command.
  if (client) await askServer({ path }, ["display-message", "-c", client, "--", `${text.replace(/[#%]/g, "$&$&")} `]);
}
