// Kills a window or the server of a rig's own tmux. Each resolves with whether its target was there.
import { sendSignal } from "../../../../src/system/processes/process-tree.ts";

const tmux = (rig, ...args) => rig.spawn("tmux", args).done;

export async function killWindow(rig, name) {
  const { stdout } = await tmux(rig, "list-windows", "-a", "-F", "#{window_id} #{window_name}");
  const [id] = stdout.split("\n").flatMap((line) => (line.endsWith(` ${name}`) ? line.split(" ") : []));
  return id !== undefined && (await tmux(rig, "kill-window", "-t", id)).code === 0;
}

/** A server that is killed outright leaves its socket behind, and closes no window in good order. */
export async function killServer(rig, isOutright) {
  if (!isOutright) return (await tmux(rig, "kill-server")).code === 0;
  const pid = Number((await tmux(rig, "display-message", "-p", "#{pid}")).stdout);
  if (pid > 0) sendSignal(pid, "SIGKILL");
  return pid > 0;
}
