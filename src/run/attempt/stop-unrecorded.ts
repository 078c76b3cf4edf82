// Stops attempts when the journal cannot grow. A full disk must not keep a costly job running.

import { executorOfAttempt } from "../../executor/executors.ts";
import type { Environment } from "../../system/processes/environment.ts";
import { sendSignal } from "../../system/processes/process-tree.ts";
import { type AttemptFiles, findWrapper, readExit, stopAttempt } from "../../tmux/window/attempt-files.ts";
import type { Attempt, RunState } from "../model/state.ts";
import { attemptFilesOf, type RunFolder } from "../store/run-folder.ts";

const GRACE_SECONDS = 5;

/** False when not even an empty file can be made. */
function markStopped({ mailbox }: AttemptFiles): boolean {
  try {
    if (!mailbox.revoke()) mailbox.write("stopped", true);
    return true;
  } catch {
    return false;
  }
}

export async function stopUnrecorded(
  folder: RunFolder,
  state: RunState,
  attempts: readonly Attempt[],
  { environment, killNow }: { environment: Environment; killNow?: AbortSignal | undefined },
): Promise<void> {
  const stop = async ({ window }: Attempt) => {
    const files = attemptFilesOf(folder, state, window);
    if (readExit(files)) return;
    // Without the mark, a command that answers TERM with 0 would pass. Without its wrapper, it counts as lost.
    const wrapper = markStopped(files) ? undefined : await findWrapper(files);
    if (wrapper) sendSignal(wrapper, "SIGKILL");
    const jobs = executorOfAttempt(files.mailbox).jobsOfRun(folder.runId, environment);
    await jobs.stop(files, killNow).finally(() => stopAttempt(files, { seconds: GRACE_SECONDS, killNow }));
  };
  await Promise.allSettled(attempts.map(stop));
}
