// A node's terminal for someone far away: copies of its screen, and keys for it. No client attaches, so its size stays.

import { withColoursOnly } from "../text/printable.ts";
import { listPanes, nodeMarker } from "./panes.ts";
import { askServer, type Server } from "./server.ts";

const STATE =
  "#{pane_width} #{pane_height} #{cursor_x} #{cursor_y} #{cursor_flag} #{keypad_cursor_flag} #{pane_start_command}";
/** tmux refuses a long command line. */
const MOST_KEYS_AT_ONCE = 500;
const PASTED = /\x1b\[200~(.*?)\x1b\[201~/s;

export class RemoteTerminal {
  private readonly server: Server;
  private pane: string | undefined;
  private unsent = "";
  private isSending = false;

  constructor(
    socket: string,
    private readonly runId: string,
    readonly window: string,
  ) {
    this.server = { path: socket };
  }

  /** `drawing` makes a terminal of that size look the same. Undefined when the window is not there. */
  async screen(): Promise<{ columns: number; rows: number; drawing: string } | undefined> {
    this.pane ??= await this.findPane();
    if (!this.pane) return undefined;
    const command = [
      "display-message",
      "-p",
      "-t",
      this.pane,
      STATE,
      ";",
      "capture-pane",
      "-p",
      "-e",
      "-N",
      "-t",
      this.pane,
    ];
    const [state = "", ...lines] = (await askServer(this.server, command)) ?? [];
    if (!state.includes(nodeMarker(this.runId, this.window))) return undefined;
    const [columns = 80, rows = 24, x = 0, y = 0, showsCursor, hasApplicationKeys] = state.split(" ", 6).map(Number);
    const drawn = Array.from({ length: rows }, (_, row) => `\x1b[${row + 1}H${withColoursOnly(lines[row] ?? "")}`);
    const mode = (number: number, isOn: unknown) => `\x1b[?${number}${isOn ? "h" : "l"}`;
    const modes = mode(25, showsCursor) + mode(1, hasApplicationKeys) + mode(2004, true);
    return { columns, rows, drawing: `\x1b[m\x1b[2J${drawn.join("")}\x1b[m\x1b[${y + 1};${x + 1}H${modes}` };
  }

  /** In the order of the calls. */
  type(data: string): void {
    this.unsent += data;
    if (!this.isSending) void this.sendAll();
  }

  private async sendAll(): Promise<void> {
    this.isSending = true;
    while (this.unsent) {
      // Looked up each time: a server that was restarted gives the same id to another pane.
      const pane = await this.findPane();
      const parts = this.unsent.split(PASTED);
      this.unsent = "";
      for (const [place, part] of parts.entries())
        if (pane && part) await (place % 2 === 0 ? this.press(pane, Buffer.from(part)) : this.paste(pane, part));
    }
    this.isSending = false;
  }

  private async press(pane: string, bytes: Buffer): Promise<void> {
    for (let start = 0; start < bytes.length; start += MOST_KEYS_AT_ONCE) {
      const codes = [...bytes.subarray(start, start + MOST_KEYS_AT_ONCE)].map((byte) => byte.toString(16));
      // In copy mode, the keys would go to tmux.
      await askServer(this.server, ["copy-mode", "-q", "-t", pane, ";", "send-keys", "-H", "-t", pane, ...codes]);
    }
  }

  /** tmux knows whether the program wants a paste to be marked as one. */
  private async paste(pane: string, text: string): Promise<void> {
    const buffer = ["-b", `tea-paste-${process.pid}${pane}`];
    await askServer(
      this.server,
      ["load-buffer", ...buffer, "-", ";", "paste-buffer", "-d", "-p", ...buffer, "-t", pane],
      text,
    );
  }

  private async findPane(): Promise<string | undefined> {
    return (await listPanes(this.server)).find(({ runId, window }) => runId === this.runId && window === this.window)
      ?.id;
  }
}
