// Takes the user's terminal to a pane, from outside tmux or from inside it.
import { spawn } from "../system/spawn.ts";
import { TeaError } from "../text/diagnostic.ts";
import { askServer, serverArguments, surroundingSocket } from "./server.ts";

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

/** Outside that server it returns when the user detaches. */
export async function attachTo(socketPath: string, pane: string): Promise<void> {
  const server = { path: socketPath };
  const gone = new TeaError("The window closed just now", { hint: "See its output with: tea logs NODE" });
  if (surroundingSocket() === socketPath) {
    const client = await findUsersClient(socketPath);
    if (!client) throw new TeaError("No terminal is attached to this tmux session, so there is none to switch");
    if (!(await askServer(server, ["switch-client", "-c", client, "-t", pane]))) throw gone;
    return;
  }
  if (!process.stdin.isTTY) {
    throw new TeaError("Attaching needs a terminal", { hint: "For a node's output, use: tea logs NODE" });
  }
  const { stderr, failed } = await spawn("tmux", [...serverArguments(server), "attach-session", "-t", pane], {
    // Inside another server, tmux refuses to nest while this is set.
    env: { TMUX: undefined },
    stdio: ["inherit", "inherit", "pipe"],
  });
  if (failed && stderr) throw /can't find|no sessions/.test(stderr) ? gone : new TeaError(`Cannot attach: ${stderr}`);
}
