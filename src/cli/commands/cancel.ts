// tea cancel

import { cancelAndWait } from "../../run/control/send-request.ts";
import { isFinal, nodeOf } from "../../run/model/state.ts";
import { contextOf } from "../../run/store/context.ts";
import { loadRun } from "../../run/store/find-run.ts";
import { EXIT } from "../../text/diagnostic.ts";
import { nodeName } from "../../text/printable.ts";
import { printLines } from "../../view/style.ts";
import type { RunFlag } from "../arguments/stored-run.ts";
import { namedNodes, namedRun } from "../arguments/stored-run.ts";
import { forEachNode, lastFirst } from "../arguments/whole-node.ts";

export async function cancel(name: string | undefined, flags: RunFlag & { force?: boolean }): Promise<number> {
  const { folder, state: before } = await namedRun(flags);
  const all = name === undefined ? [] : namedNodes(before, name);
  if (all.length > 1) return forEachNode(lastFirst(all), (id) => cancel(id, { ...flags, run: folder.runId }));
  const [node] = all;
  const hadEnded = node ? isFinal(node) : before.end !== undefined;
  const subject = node ? nodeName(node.job) : `Run ${folder.runId}`;
  if (!hadEnded) await cancelAndWait(folder, node?.job.id, contextOf(), flags);
  const { state } = loadRun(folder);
  const status = node ? nodeOf(state, node.job.id).progress.status : state.end?.status;
  const verdict = hadEnded
    ? `had already ended: ${status}`
    : status === "cancelled"
      ? "was cancelled"
      : `has ended: ${status}`;
  printLines(process.stderr, [`${subject} ${verdict}`]);
  return EXIT.success;
}
