// A node's terminal for someone far away: copies of its screen, and keys for it. No client attaches, so its size stays.

import { withColoursOnly } from "../text/printable.ts";
import { listPanes, nodeMarker } from "./panes.ts";
import { askServer, type Server } from "./server.ts";

const STATE = "#{pane_width} #{pane_height} #{cursor_x} #{cursor_y} #{cursor_flag} #{pane_start_command}";
/** tmux refuses a long command line. */
const MOST_KEYS_AT_ONCE = 500;
const PASTED = /^\x1b\[200~(.*)\x1b\[201~$/s;
/** capture-pane switches to the second character set for line drawing. This makes that the one with the lines. */
const LINE_DRAWING = "\x1b)0\x0f";

// biome-ignore format: a table
const KEY_NAMES: Record<string, string> = {
  A: "Up", B: "Down", C: "Right", D: "Left", H: "Home", F: "End", Z: "BTab", P: "F1", Q: "F2", R: "F3", S: "F4",
  2: "IC", 3: "DC", 5: "PPage", 6: "NPage", 15: "F5", 17: "F6", 18: "F7", 19: "F8", 20: "F9", 21: "F10", 23: "F11", 24: "F12",
};

/** A program expects the codes of tmux's terminal, which depend on its modes, and not those of a browser's. So these go by name. */
function keyName(data: string): string | undefined {
  const [, number = "", modifiers = "1", last = ""] = /^\x1b[[O](\d*)(?:;(\d+))?([A-Z~])$/.exec(data) ?? [];
  const name = KEY_NAMES[last === "~" ? number : last];
  const held = ["S-", "M-", "C-"].filter((_, bit) => (Number(modifiers) - 1) & (1 << bit));
  return name && held.join("") + name;
}

const isText = (data: string) => !PASTED.test(data) && keyName(data) === undefined;

export class RemoteTerminal {
  private readonly server: Server;
  private pane: string | undefined;
  private readonly unsent: string[] = [];
  private sending = Promise.resolve(true);

  constructor(
    socket: string,
    private readonly runId: string,
    readonly window: string,
  ) {
    this.server = { path: socket };
  }

  /** `drawing` makes a terminal of that size look the same. Undefined when the window is not there. */
  async screen(): Promise<{ columns: number; rows: number; cursorRow: number; drawing: string } | undefined> {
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
    const [columns = 80, rows = 24, x = 0, y = 0, showsCursor] = state.split(" ", 5).map(Number);
    const drawn = Array.from({ length: rows }, (_, row) => `\x1b[${row + 1}H${withColoursOnly(lines[row] ?? "")}`);
    const mode = (number: number, isOn: unknown) => `\x1b[?${number}${isOn ? "h" : "l"}`;
    const modes = mode(25, showsCursor) + mode(2004, true);
    return {
      columns,
      rows,
      cursorRow: y,
      drawing: `${LINE_DRAWING}\x1b[m\x1b[2J${drawn.join("")}\x1b[m\x1b[${y + 1};${x + 1}H${modes}`,
    };
  }

  /** One key, some text or a paste, in the order of the calls. False once anything has not arrived, and nothing follows that. */
  type(data: string): Promise<boolean> {
    this.unsent.push(data);
    this.sending = this.sending.then((isWhole) => isWhole && this.sendAll());
    return this.sending;
  }

  private async sendAll(): Promise<boolean> {
    const { unsent } = this;
    // Looked up each time: a server that was restarted gives the same id to another pane.
    const pane = unsent.length > 0 ? await this.findPane() : undefined;
    for (let first = unsent.shift(); first !== undefined; first = unsent.shift()) {
      if (!pane) return false;
      const [pasted, name] = [PASTED.exec(first)?.[1], keyName(first)];
      let text = first;
      while (isText(first) && unsent[0] !== undefined && isText(unsent[0])) text += unsent.shift();
      const sent =
        pasted !== undefined ? this.paste(pane, pasted) : name ? this.press(pane, name) : this.write(pane, text);
      if (!(await sent)) return false;
    }
    return true;
  }

  private async press(pane: string, ...keys: string[]): Promise<boolean> {
    // In copy mode, the keys would go to tmux.
    return !!(await askServer(this.server, ["copy-mode", "-q", "-t", pane, ";", "send-keys", "-t", pane, ...keys]));
  }

  private async write(pane: string, text: string): Promise<boolean> {
    const codes = [...Buffer.from(text)].map((byte) => byte.toString(16));
    for (let start = 0; start < codes.length; start += MOST_KEYS_AT_ONCE)
      if (!(await this.press(pane, "-H", ...codes.slice(start, start + MOST_KEYS_AT_ONCE)))) return false;
    return true;
  }

  /** tmux knows whether the program wants a paste to be marked as one. */
  private async paste(pane: string, text: string): Promise<boolean> {
    const buffer = ["-b", `tea-paste-${process.pid}${pane}`];
    const command = ["load-buffer", ...buffer, "-", ";", "paste-buffer", "-d", "-p", ...buffer, "-t", pane];
    return text === "" || !!(await askServer(this.server, command, text));
  }

  private async findPane(): Promise<string | undefined> {
    return (await listPanes(this.server)).find(({ runId, window }) => runId === this.runId && window === this.window)
      ?.id;
  }
}
