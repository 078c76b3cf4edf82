// What each file in a run's folder is called, and what an attempt's files tell at a glance.

import { statSync } from "node:fs";
import { join } from "node:path";
import { Mailbox, streamFileOf } from "../../mailbox/mailbox.ts";
import { OwnerLock } from "../../system/files/owner-lock.ts";
import { writeFault } from "../../system/system-error.ts";
import { masked } from "../../text/secrets.ts";
import { safeLabel } from "../../tmux/quoting.ts";
import type { AttemptFiles } from "../../tmux/window/attempt-files.ts";
import { shortId } from "../model/commands.ts";
import { type Attempt, JUMP_NOTICE_MS, type NodeState, type RunState } from "../model/state.ts";

export class RunFolder {
  readonly journal: string;
  /** Held by the run's controller. */
  readonly lock: OwnerLock;
  readonly wrapper: string;
  readonly requests: string;

  /** Paths are put together as text, since a list makes thousands of these. */
  constructor(
    readonly stateFolder: string,
    readonly runId: string,
    readonly path: string,
  ) {
    this.journal = `${this.path}/journal.ndjson`;
    this.wrapper = `${this.path}/wrapper.sh`;
    this.requests = `${this.path}/requests`;
    this.lock = new OwnerLock(`${this.path}/controllers`);
  }

  writing<T>(write: () => T | Promise<T>): Promise<T> {
    return writingIn(this.stateFolder, write);
  }

  log(window: string): string {
    return join(this.path, "logs", `${window}.log`);
  }

  mailbox(window: string): Mailbox {
    return new Mailbox(join(this.path, "attempts", window));
  }
}

/** Turns a failed write into a message that names the folder. */
export async function writingIn<T>(stateFolder: string, write: () => T | Promise<T>): Promise<T> {
  try {
    return await write();
  } catch (error) {
    throw writeFault(error, `Cannot keep the run in ${stateFolder}`, "TEA_STATE_DIR moves it.");
  }
}

/** A name is never given twice, so an old exit file cannot be taken for a new one. */
export function nextWindowName(state: RunState, { job, attempts }: NodeState): string {
  const base = `${safeLabel(masked(job.label))}_${job.phase}_${job.index}_${shortId(state.start.run_id)}`;
  for (let number = attempts.length + 1; ; number++) {
    const name = number === 1 ? base : `${base}_${number}`;
    if (!state.windows.has(name)) return name;
  }
}

export function attemptFilesOf(folder: RunFolder, state: RunState, window: string): AttemptFiles {
  const { run_id: runId, temp_folder: tempFolder } = state.start;
  return { runId, window, mailbox: folder.mailbox(window), log: folder.log(window), tempFolder };
}

/** In milliseconds since the epoch. Time in which it waited does not count. */
export function lastOutputAt({ window, startedAt, pauses, jumps, agent }: Attempt, folder: RunFolder): number {
  const files = [folder.log(window), ...(agent ? [streamFileOf(folder.mailbox(window))] : [])];
  const times = files.map((file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0);
  // A time from before a jump of the clock is moved with it. After a step backwards, that may lie in the future.
  const isBefore = (time: number, from: number, to: number) =>
    time <= Math.min(from + JUMP_NOTICE_MS, to) || time > Date.now() + JUMP_NOTICE_MS;
  const moved = (time: number) =>
    jumps.reduce((each, { from, to }) => (isBefore(each, from, to) ? each + to - from : each), time);
  return Math.max(...[startedAt, pauses.at(-1)?.to ?? 0, ...times].map(moved));
}
