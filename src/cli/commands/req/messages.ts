// Where a requirement's transitions and hooks speak.
import type { Messages } from "../../../requirement/hook-actions.ts";
import { printable } from "../../../text/printable.ts";
import { printDiagnostics } from "../../../view/diagnostics.ts";
import { printLines } from "../../../view/style.ts";

const tell = (line: string) => printLines(process.stderr, [printable(line)]);

export const messages: Messages = {
  tell,
  async alert(line) {
    tell(line);
    await (await import("../../../tmux/own-pane.ts")).showMessage(line);
  },
  request: (text) => printLines(process.stdout, [printable(text)]),
  warn: (problem) => printDiagnostics([problem], "warning", 1),
};

/** For a command whose stdout holds a result. */
export const stderrMessages: Messages = { ...messages, request: tell };
