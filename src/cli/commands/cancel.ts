// tea cancel

import { cancel as cancelRun } from "../../run/control/cancel.ts";
import { isFinal, nodeOf } from "../../run/model/state.ts";
import { loadRun } from "../../run/store/find-run.ts";
import { listRuns } from "../../run/store/list-runs.ts";
import { shortId } from "../../run/store/run-folder.ts";
import { EXIT } from "../../text/diagnostic.ts";
import { nodeName } from "../../text/printable.ts";
import { printLines } from "../../view/style.ts";
import { namedNode, namedRun, type RunFlag } from "../arguments/stored-run.ts";

export async function cancel(name: string | undefined, flags: RunFlag & { force?: boolean }): Promise<number> {
  const { folder, state: before } = namedRun(flags);
  const node = name === undefined ? undefined : namedNode(before, name);
  const hadEnded = node ? isFinal(node) : before.end !== undefined;
  if (!hadEnded) await cancelRun(folder, node?.job.id, flags.force);
  const { state } = loadRun(folder);
  const status = node ? nodeOf(state, node.job.id).progress.status : state.end?.status;
  const subject = node ? nodeName(node.job) : `Run ${folder.runId}`;
  printLines(process.stderr, [
    status === "cancelled" && !hadEnded ? `${subject} was cancelled` : `${subject} had already ended: ${status}`,
  ]);
  if (hadEnded && !node && !flags.run) {
    const live = (await listRuns(({ parent }) => !parent)).filter((run) => run.status !== "unreadable" && run.isLive);
    const advice = (id: string) => `Run ${id} is still live. Stop it with: tea cancel --run ${shortId(id)}`;
    printLines(
      process.stderr,
      live.map((run) => advice(run.folder.runId)),
    );
  }
  return EXIT.success;
}
