// The command that `pipe-pane` runs for a node's window: it opens the log, lifts the wrapper's latch, and copies.
import { pipeWord } from "../quoting.ts";
import type { AttemptFiles } from "./attempt-files.ts";

// A BSD terminal echoes Ctrl-D as `^D` and two backspaces. The dot keeps the shell from dropping line ends.
const DROP_ECHO =
  String.raw`tea_head=$(dd bs=1 count=4 2>/dev/null; echo .); [ "$tea_head" = "$(printf '^D\b\b.')" ] || printf %%s "@{tea_head%%.}" >&3`.replace(
    "@{",
    () => "${",
  );

// A full disk ends `cat`. What it had read is lost, but the next one goes on, and each takes some of what is waiting.
const COPY = String.raw`until cat >&3; do sleep 0.1; printf '\r\n[tea: a part of this log could not be written]\r\n' >&3; done`;

/** For tmux, which makes one `%` of two. */
export function logPipe({ log, mailbox }: AttemptFiles, wrapperPid: number, platform = process.platform): string {
  // Ctrl-D lifts the latch. Unlike a line end, Linux does not echo it into the log.
  const open = `umask 077; exec 3>>${pipeWord(log)}; printf '\\004'; export LC_ALL=C PATH="/usr/bin:/bin:$PATH"`;
  if (platform !== "darwin") return `${open}; ${COPY}`;
  // macOS hides the tags of its own programs, so what outlives a killed window can be found only by the wrapper's pid.
  const noteLoss = `[ -e ${pipeWord(mailbox.path("exit"))} ] || echo ${wrapperPid} >${pipeWord(mailbox.path("closed"))}`;
  return `${open}; ${DROP_ECHO}; ${COPY}; ${noteLoss}`;
}
