// A window's log: the pipe that writes it, the mark that ends it, and the line that says that a service is ready.

import { truncateSync } from "node:fs";
import { StringDecoder } from "node:string_decoder";
import { setTimeout as pause } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import { tryWatch } from "../../system/files/folder-watch.ts";
import { readLogPart } from "../../system/files/log-file.ts";
import { hasStrays } from "../../system/processes/process-table.ts";
import { pipeWord } from "../quoting.ts";
import { type AttemptFiles, markerOf } from "./attempt-files.ts";
import { SERVICE_MARK } from "./launch-script.ts";
import { endMark } from "./wrapper.ts";

// The command that `pipe-pane` runs for a node's window: it opens the log, lifts the wrapper's latch, and copies.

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

// The exit file usually arrives before the last output has passed through tmux. This waits for the rest.

// A background process may print after the mark.
const SEARCHED_BYTES = 1 << 16;
const QUIET_MS = 3000;
const PATIENCE_MS = 15_000;
const HELPER_MS = { most: 5000, poll: 50, drain: 100 };

/**
 * A command may print through a helper, such as a time stamper behind `exec > >(...)`, whose last lines say why it failed.
 * Resolves with whether there was anything of the kind.
 */
export async function awaitHelpers({ log }: AttemptFiles, wrapper: number, endedAt: number, hurry: AbortSignal) {
  const isAtWork = () => hasStrays(wrapper).catch(() => false);
  if (!(await isAtWork())) return false;
  const giveUpAt = performance.now() + HELPER_MS.most;
  const isQuiet = () => Date.now() - Math.max(readLogPart(log, 0, 0).modifiedAt, endedAt) > QUIET_MS;
  do await pause(HELPER_MS.poll);
  while (performance.now() < giveUpAt && !hurry.aborted && !isQuiet() && (await isAtWork()));
  await pause(HELPER_MS.drain);
  return true;
}

/** Resolves when the end mark is in the log, and takes it out again. It gives up on a log that has gone quiet. */
export async function awaitWholeLog(attempt: AttemptFiles, endedAt: number): Promise<void> {
  const mark = Buffer.from(endMark(markerOf(attempt)));
  const giveUpAt = performance.now() + PATIENCE_MS;
  for (let waitMs = 1; performance.now() < giveUpAt; waitMs = Math.min(waitMs * 1.5, 50)) {
    const { bytes, size, modifiedAt } = readLogPart(attempt.log, -SEARCHED_BYTES);
    const position = bytes.lastIndexOf(mark);
    if (position !== -1) {
      if (position + mark.length === bytes.length) truncateSync(attempt.log, size - mark.length);
      return;
    }
    if (Date.now() - Math.max(modifiedAt, endedAt) > QUIET_MS) return;
    await (waitMs === 1 ? firstWrite(attempt.log, 2) : pause(waitMs));
  }
}

/** The mark is usually less than a timer's millisecond away, and the next node waits for it. */
function firstWrite(path: string, mostMs: number): Promise<void> {
  return new Promise((resolve) => {
    const end = () => resolve(clearTimeout(timer) ?? watcher?.close());
    const [timer, watcher] = [setTimeout(end, mostMs), tryWatch(path, end)];
  });
}

// Follows a service's log until a line matches its `ready_log`.

const INTERVAL_MS = 100;
const CHUNK_BYTES = 2 ** 20;
/** Of a line that has no end yet, only this much is kept. */
const LONGEST_LINE = 8192;

/** Returns the function that ends it. */
export function watchReadyLog(log: string, pattern: string, onMatch: () => void): () => void {
  const wanted = new RegExp(pattern);
  const decoder = new StringDecoder();
  let [position, rest, hasBegun] = [0, "", false];
  const timer = setInterval(() => {
    const { bytes } = readLogPart(log, position, CHUNK_BYTES);
    if (bytes.length === 0) return;
    position += bytes.length;
    rest += decoder.write(bytes);
    if (!hasBegun && rest.includes(SERVICE_MARK)) {
      hasBegun = true;
      rest = rest.slice(rest.indexOf(SERVICE_MARK) + SERVICE_MARK.length);
    }
    const lines = rest.split(/[\r\n]+/);
    rest = lines.at(-1)?.slice(-LONGEST_LINE) ?? "";
    if (!hasBegun || !lines.some((line) => wanted.test(stripVTControlCharacters(line)))) return;
    clearInterval(timer);
    onMatch();
  }, INTERVAL_MS);
  timer.unref();
  return () => clearInterval(timer);
}
