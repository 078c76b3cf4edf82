// The pane that this process runs in, for reading what it shows and typing into it.

import { fstatSync, statSync } from "node:fs";
import { runTool } from "../system/processes/tool.ts";
import { askServer, type Server, serverArguments, surroundingSocket } from "./server.ts";

export class OwnPane {
  private readonly server: Server;
  private readonly id: string;

  private constructor(server: Server, id: string) {
    this.server = server;
    this.id = id;
  }

  /** A terminal that was opened from a pane inherits its variables, so they are believed only if the device is the same. */
  static async find(): Promise<OwnPane | undefined> {
    const [path, id] = [surroundingSocket(), process.env.TMUX_PANE];
    if (!path || !id) return undefined;
    const [device = ""] = (await askServer({ path }, ["display-message", "-p", "-t", id, "#{pane_tty}"])) ?? [];
    return statSync(device, { throwIfNoEntry: false })?.rdev === fstatSync(0).rdev
      ? new OwnPane({ path }, id)
      : undefined;
  }

  async lines(): Promise<string[]> {
    return (await askServer(this.server, ["capture-pane", "-p", "-t", this.id])) ?? [];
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
