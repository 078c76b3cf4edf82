// tea ui

import { once } from "node:events";
import { contextOf } from "../../../run/store/context.ts";
import { runTool } from "../../../system/processes/tool.ts";
import { EXIT } from "../../../text/diagnostic.ts";
import { printLines } from "../../../view/style.ts";
import { startUi } from "../../../web/server.ts";

/** Without a display, xdg-open would start a browser that cannot be seen. */
function opener({ BROWSER, DISPLAY, WAYLAND_DISPLAY, SSH_CONNECTION } = process.env): string | undefined {
  if (BROWSER) return BROWSER;
  if (process.platform === "darwin") return SSH_CONNECTION ? undefined : "open";
  return DISPLAY || WAYLAND_DISPLAY ? "xdg-open" : undefined;
}

export async function ui({ port = 0, open }: { port?: number; open: boolean }): Promise<number> {
  const stopped = Promise.race(["SIGINT", "SIGTERM"].map((signal) => once(process, signal)));
  const server = await startUi(port, contextOf());
  printLines(process.stdout, [server.address]);
  printLines(process.stderr, ["Whoever has this address can run commands as you. Ctrl-C ends the page, and no run."]);
  const program = open ? opener() : undefined;
  if (program)
    void runTool(program, [server.addressForBrowser()]).then(({ isOk }) =>
      printLines(process.stderr, isOk ? [] : [`${program} could not open a browser. Open the address yourself.`]),
    );
  await stopped;
  // Neither a browser nor an action that is under way is waited for. Both go on by themselves.
  process.exit(EXIT.success);
}
