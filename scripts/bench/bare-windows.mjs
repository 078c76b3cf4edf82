// What tmux alone needs for a window each: node bare-windows.mjs COUNT AT_ONCE [logged]
// With "logged", a shell waits until pipe-pane has attached a log and then runs bash, which is the least that a node does.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

const [count, atOnce] = process.argv.slice(2, 4).map(Number);
const isLogged = process.argv[4] === "logged";
const session = ["new-session", "-f", "no-output,ignore-size", "cat"];
const tmux = spawn("tmux", ["-L", `bare${process.pid}`, "-C", ...session], { stdio: ["pipe", "pipe", "inherit"] });
let [opened, closed] = [0, 0];

function open() {
  if (opened === count) return;
  const name = `w${++opened}`;
  const logged = `/bin/sh -c 'read line; bash -c true; :' ; pipe-pane -IO -t :=${name} 'echo; exec cat >/dev/null'`;
  tmux.stdin.write(`new-window -d -n ${name} -- ${isLogged ? logged : "true x"}\n`);
}

createInterface({ input: tmux.stdout }).on("line", (line) => {
  if (!line.includes("window-close ")) return;
  open();
  if (++closed === count) tmux.stdin.end("kill-server\n");
});
for (let slot = 0; slot < atOnce; slot++) open();
