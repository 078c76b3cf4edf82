// Names a node's attempts, and finds their files.

import { safeLabel } from "../../tmux/quoting.ts";
import type { AttemptFiles } from "../../tmux/window/attempt-files.ts";
import { shortId } from "../model/run-id.ts";
import type { NodeState, RunState } from "../model/state.ts";
import type { RunFolder } from "./run-folder.ts";

/** A name is never given twice, so an old exit file cannot be taken for a new one. */
export function nextWindowName(state: RunState, { job, attempts }: NodeState): string {
  const base = `${safeLabel(job.label)}_${job.phase}_${job.index}_${shortId(state.start.run_id)}`;
  for (let number = attempts.length + 1; ; number++) {
    const name = number === 1 ? base : `${base}_${number}`;
    if (!state.windows.has(name)) return name;
  }
}

export function attemptFilesOf(folder: RunFolder, state: RunState, window: string): AttemptFiles {
  const { run_id: runId, temp_folder: tempFolder } = state.start;
  return { runId, window, mailbox: folder.mailbox(window), log: folder.log(window), tempFolder };
}
