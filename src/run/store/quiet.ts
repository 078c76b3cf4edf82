// How long a running node has printed nothing.

import { statSync } from "node:fs";
import { streamFileOf } from "../../mailbox/mailbox.ts";
import type { Attempt, NodeState } from "../model/state.ts";
import type { RunFolder } from "./run-folder.ts";

/** In milliseconds since the epoch. Time in which it waited does not count. */
export function lastOutputAt({ window, startedAt, pauses, agent }: Attempt, folder: RunFolder): number {
  const files = [folder.log(window), ...(agent ? [streamFileOf(folder.mailbox(window))] : [])];
  const times = files.map((file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0);
  return Math.max(startedAt, pauses.at(-1)?.to ?? 0, ...times);
}

/** Undefined unless it is running. */
export function quietSeconds({ progress }: NodeState, folder: RunFolder, now: number): number | undefined {
  if (progress.status !== "running") return undefined;
  return Math.max(0, Math.floor((now - lastOutputAt(progress.attempt, folder)) / 1000));
}
