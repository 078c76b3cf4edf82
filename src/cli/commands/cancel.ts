// tea cancel

import { cancelAndWait } from "../../run/control/send-request.ts";
import { shortId } from "../../run/model/run-id.ts";
import { isFinal, nodeOf } from "../../run/model/state.ts";
import { contextOf } from "../../run/store/context.ts";
import { loadRun } from "../../run/store/find-run.ts";
import { listRuns } from "../../run/store/list-runs.ts";
import { EXIT } from "../../text/diagnostic.ts";
import { nodeName } from "../../text/printable.ts";
import { printLines } from "../../view/style.ts";
import { namedNode, namedRun, type RunFlag } from "../arguments/stored-run.ts";

export async function cancel(name: string | undefined, flags: RunFlag & { force?: boolean }): Promise<number> {
  const { folder, state: before } = namedRun(flags);
  const node = name === undefined ? undefined : namedNode(before, name);
  const hadEnded = node ? isFinal(node) : before.end !== undefined;
  if (!hadEnded) await cancelAndWait(folder, node?.job.id, contextOf(), flags);
  const { state } = loadRun(folder);
  const status = node ? nodeOf(state, node.job.id).progress.status : state.end?.status;
  const subject = node ? nodeName(node.job) : `Run ${folder.runId}`;
  printLines(process.stderr, [
    status === "cancelled" && !hadEnded ? `${subject} was cancelled` : `${subject} had already ended: ${status}`,
  ]);
  if (hadEnded && !node && !flags.run) {
    const live = (await listRuns(contextOf(), ({ parent }) => !parent)).filter(
      (run) => run.status !== "unreadable" && run.isLive,
    );
    const advice = (id: string) => `Run ${id} is still live. Stop it with: tea cancel --run ${shortId(id)}`;
    printLines(
      process.stderr,
      live.map((run) => advice(run.folder.runId)),
    );
  }
  return EXIT.success;
}
