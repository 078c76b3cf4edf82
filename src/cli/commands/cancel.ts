// tea cancel

import { cancelAndWait } from "../../run/control/requests/send-request.ts";
import { commandFor } from "../../run/model/commands.ts";
import { leftTeardowns, owedTeardowns } from "../../run/model/set-ups.ts";
import type { NodeState, RunState } from "../../run/model/state.ts";
import { isFinal, nodeOf } from "../../run/model/state.ts";
import { contextOf } from "../../run/store/context.ts";
import { loadRun } from "../../run/store/find-run.ts";
import { EXIT } from "../../text/diagnostic.ts";
import { nodeName, oneLine, someOf } from "../../text/printable.ts";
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
  const owed = node ? [] : hadEnded ? leftTeardowns(before) : owedTeardowns(before);
  const names = owed.flatMap(({ job }) => job.tearsDown ?? []);
  if (owed.length > 0) printLines(process.stderr, [`Tearing down: ${oneLine(someOf(names, 20))}`]);
  if (!hadEnded || owed.length > 0) await cancelAndWait(folder, node?.job.id, contextOf(), flags);
  const { state } = loadRun(folder);
  const status = node ? nodeOf(state, node.job.id).progress.status : state.end?.status;
  const verdict =
    hadEnded && owed.length === 0
      ? `had already ended: ${status}`
      : status === "cancelled"
        ? "was cancelled"
        : `has ended: ${status}`;
  printLines(process.stderr, [`${subject} ${verdict}`]);
  const left = node ? [] : leftTeardowns(state);
  printLines(
    process.stderr,
    left.map((teardown) => leftLine(state, teardown)),
  );
  return left.length > 0 ? EXIT.failure : EXIT.success;
}

function leftLine(state: RunState, { job, progress }: NodeState): string {
  const why = ("error" in progress && progress.error) || progress.status;
  return oneLine(`Not torn down: ${job.tearsDown} (${why}). See: ${commandFor(state, "logs", job.id)}`);
}
