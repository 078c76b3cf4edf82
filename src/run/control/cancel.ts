// Cancels a run or one node from outside: through its controller, or in its place when that is dead.
import { hostname } from "node:os";
import { sendSignal } from "../../system/process-tree.ts";
import { TeaError } from "../../text/diagnostic.ts";
import type { OpenRun } from "../attempt/open-run.ts";
import { Supervisor, supervisionOf } from "../attempt/supervisor.ts";
import { isFinal, liveAttempt, nodeOf } from "../model/state.ts";
import { RunFollower } from "../store/follow.ts";
import type { RunFolder } from "../store/run-folder.ts";
import { Controller } from "./controller.ts";
import { requestCancel } from "./requests.ts";
import { RunIsControlled, takeOver } from "./take-over.ts";

const MAX_CONTROLLER_CHANGES = 20;

async function cancelWholeRun(run: OpenRun): Promise<void> {
  if (!run.journal.state.end) {
    const controller = new Controller(run, undefined);
    controller.cancel("request");
    await controller.run();
  }
  await run.resources.clear();
}

async function cancelOneNode(run: OpenRun, id: string): Promise<void> {
  const node = nodeOf(run.journal.state, id);
  const attempt = liveAttempt(node);
  if (attempt) {
    const supervisor = new Supervisor(supervisionOf(run, undefined), node, attempt);
    supervisor.cancel();
    await supervisor.adopt();
  }
  if (node.progress.status === "pending") run.journal.record({ type: "node_cancelled", node: id });
  run.journal.sync();
}

/** Resolves when it has stopped. */
export async function cancel(folder: RunFolder, id: string | undefined, force: boolean | undefined): Promise<void> {
  for (let changes = 0; changes < MAX_CONTROLLER_CHANGES; changes++) {
    const asked = await folder.lock.owner();
    if (asked) {
      const follower = new RunFollower(folder);
      requestCancel(folder, id);
      // One that was suspended with Ctrl-Z would never answer.
      if (asked.host === hostname()) sendSignal(asked.pid, "SIGCONT");
      const isStopped = () => id !== undefined && isFinal(nodeOf(follower.state, id));
      await follower.until(async () => isStopped() || (await folder.lock.owner())?.pid !== asked.pid);
      if (isStopped()) return;
      continue;
    }
    try {
      const run = await takeOver(folder, { force });
      return await (id === undefined ? cancelWholeRun(run) : cancelOneNode(run, id));
    } catch (error) {
      if (!(error instanceof RunIsControlled)) throw error;
    }
  }
  throw new TeaError(`Run ${folder.runId} keeps changing controllers`, {
    hint: "Stop whatever resumes it, and try again.",
  });
}
