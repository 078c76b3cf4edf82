// Hands a run to a controller in a tmux window of its own, and returns once that one has it.

import { setTimeout as pause } from "node:timers/promises";
import { readProcesses } from "../../system/processes/process-table.ts";
import { thisTea } from "../../system/processes/this-tea.ts";
import { EXIT, TeaError } from "../../text/diagnostic.ts";
import type { OpenRun } from "../attempt/resources.ts";
import { shortId } from "../model/commands.ts";

const POLL_MS = 10;

export async function detach({ journal, resources }: OpenRun, cwd: string, output: string | undefined): Promise<void> {
  const { runId, lock, stateFolder } = resources.folder;
  journal.sync();
  journal.close();
  try {
    const command = [...thisTea(), "take-over", runId, String(process.pid), ...(output ? ["--output", output] : [])];
    const pid = await resources.launcher.openView(`tea_view_${shortId(runId)}`, {
      cwd,
      steps: [{ kind: "run", command }],
      variables: { TEA_STATE_DIR: stateFolder },
    });
    for (;;) {
      // In the other order, a controller that took the run and finished it in between would seem not to have started.
      const isStarting = (await readProcesses([pid])).length > 0;
      if ((await lock.owner())?.pid !== process.pid) return;
      if (!isStarting) {
        throw new TeaError("The run's background controller did not start", {
          hint: `Go on with: tea resume --run ${shortId(runId)}`,
          exitCode: EXIT.failure,
        });
      }
      await pause(POLL_MS);
    }
  } finally {
    await resources.handOver();
  }
}
