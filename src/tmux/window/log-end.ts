// The exit file usually arrives before the last output has passed through tmux. This waits for the rest.

import { truncateSync } from "node:fs";
import { setTimeout as pause } from "node:timers/promises";
import { readLogPart } from "../../system/files/log-file.ts";
import { hasStrays } from "../../system/processes/process-table.ts";
import { type AttemptFiles, markerOf } from "./attempt-files.ts";
import { endMark } from "./wrapper.ts";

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
    await pause(waitMs);
  }
}
