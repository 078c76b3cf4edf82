// How long an attempt has to stop, and how it is stopped when the journal cannot grow.

import { executorOfAttempt } from "../../executor/executors.ts";
import type { Work } from "../../plan/attributes/table.ts";
import { runsTask } from "../../plan/plan.ts";
import type { Environment } from "../../system/processes/environment.ts";
import { type Grace, sendSignal } from "../../system/processes/process-tree.ts";
import { type AttemptFiles, findWrapper, readExit, stopAttempt } from "../../tmux/window/attempt-files.ts";
import type { Attempt, RunState } from "../model/state.ts";
import { attemptFilesOf, type RunFolder } from "../store/run-folder.ts";

// A run inside a node has less time, so that it can still clean up before that node's own grace period ends.
const GRACE_SECONDS = { service: 30, outermost: 5, nested: 3 };

export function graceOf({ start }: RunState, work: Work, killNow: AbortSignal | undefined): Grace {
  const usual = work.service ? GRACE_SECONDS.service : start.parent ? GRACE_SECONDS.nested : GRACE_SECONDS.outermost;
  const signal = work.stop_signal && !runsTask(work) ? (`SIG${work.stop_signal}` as const) : undefined;
  return { seconds: work.stop_timeout ?? usual, signal, killNow };
}

/** False when not even an empty file can be made. */
function markStopped({ mailbox }: AttemptFiles): boolean {
  try {
    if (!mailbox.revoke()) mailbox.write("stopped", true);
    return true;
  } catch {
    return false;
  }
}

/** A full disk must not keep a costly job running. */
export async function stopUnrecorded(
  folder: RunFolder,
  state: RunState,
  attempts: readonly Attempt[],
  { environment, killNow }: { environment: Environment; killNow?: AbortSignal | undefined },
): Promise<void> {
  const stop = async ({ window, work }: Attempt) => {
    const files = attemptFilesOf(folder, state, window);
    if (readExit(files)) return;
    // Without the mark, a command that answers TERM with 0 would pass. Without its wrapper, it counts as lost.
    const wrapper = markStopped(files) ? undefined : await findWrapper(files);
    if (wrapper) sendSignal(wrapper, "SIGKILL");
    const jobs = executorOfAttempt(files.mailbox).jobsOfRun(folder.runId, environment);
    await jobs.stop(files, killNow).finally(() => stopAttempt(files, graceOf(state, work, killNow)));
  };
  await Promise.allSettled(attempts.map(stop));
}
