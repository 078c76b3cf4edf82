// Takes the user's terminal to a pane, from outside tmux or from inside it.

import { setTimeout as pause } from "node:timers/promises";
import { spawn } from "../system/processes/spawn.ts";
import { TeaError } from "../text/diagnostic.ts";
import { listPanes, MADE_BY_TEA } from "./panes.ts";
import { askServer, type Server, serverArguments, surroundingSocket, versionMismatch } from "./server.ts";

const POLL_MS = 200;

/** Left to itself, tmux would pick the client that was active last, which may be a controller's. */
export async function findUsersClient(socketPath: string): Promise<string | undefined> {
  const here = process.env.TMUX_PANE ? ["-t", process.env.TMUX_PANE] : [];
  const format = "#{client_activity} #{client_flags} #{client_name}";
  const clients = (await askServer({ path: socketPath }, ["list-clients", ...here, "-F", format])) ?? [];
  const latest = clients
    .filter((line) => !line.includes("no-output"))
    .sort()
    .at(-1);
  return latest?.split(" ").slice(2).join(" ");
}

/** Waits while the client looks at the pane. Returns its name if that ends because the pane closed. */
async function closesUnder(
  server: Server,
  pane: string,
  isClient: string,
  isThere: () => boolean,
): Promise<string | undefined> {
  let client: string | undefined;
  while (isThere()) {
    const [line] =
      (await askServer(server, ["list-clients", "-F", `#{?${isClient},#{pane_id} #{client_name},}`]))?.filter(
        Boolean,
      ) ?? [];
    if (line?.startsWith(`${pane} `)) client = line.slice(pane.length + 1);
    else if (line || client)
      return (await listPanes(server)).some(({ id }) => id === pane) ? undefined : line?.replace(/^\S+ /, "");
    await pause(POLL_MS, undefined, { ref: false });
  }
  return undefined;
}

/** Outside that server it returns when the user detaches. With `comesBack`, so it does when the pane closes. */
export async function attachTo(
  socketPath: string,
  pane: string,
  { comesBack = false, signal }: { comesBack?: boolean; signal?: AbortSignal } = {},
): Promise<void> {
  const server = { path: socketPath };
  const gone = new TeaError("The window closed just now", { hint: "See its output with: tea logs NODE" });
  if (surroundingSocket() === socketPath) {
    const client = await findUsersClient(socketPath);
    if (!client) throw new TeaError("No terminal is attached to this tmux session, so there is none to switch");
    // When the run's session ends, the user goes back to their own, and is not thrown out of tmux.
    await askServer(server, [
      "if-shell",
      "-F",
      "-t",
      pane,
      `#{${MADE_BY_TEA}}`,
      `set-option -t '${pane}' detach-on-destroy off`,
    ]);
    if (!(await askServer(server, ["switch-client", "-c", client, "-t", pane]))) throw gone;
    if (comesBack) {
      closesUnder(server, pane, `#{==:#{client_name},${client}}`, () => true).then(
        async (name) => name && askServer(server, ["switch-client", "-c", name, "-t", process.env.TMUX_PANE ?? ""]),
      );
    }
    return;
  }
  if (!process.stdin.isTTY) {
    throw new TeaError("Attaching needs a terminal", { hint: "For a node's output, use: tea logs NODE" });
  }
  const attached = spawn("tmux", [...serverArguments(server), "attach-session", "-t", pane], {
    // Inside another server, tmux refuses to nest while this is set.
    env: { TMUX: undefined },
    // tmux draws on its stdin. Its word of parting would land in a view, or in a stream of events.
    stdio: ["inherit", comesBack ? "ignore" : "inherit", "pipe"],
    ...(signal && { cancelSignal: signal }),
  });
  if (comesBack) {
    const isAttached = () => attached.exitCode === null && attached.signalCode === null;
    closesUnder(server, pane, `#{==:#{client_pid},${attached.pid}}`, isAttached).then(
      async (name) => name && askServer(server, ["detach-client", "-t", name]),
    );
  }
  const { stderr, failed } = await attached;
  if (!failed || !stderr) return;
  if (/can't find|no sessions/.test(stderr)) throw gone;
  throw (await versionMismatch(server)) ?? new TeaError(`Cannot attach: ${stderr}`);
}
