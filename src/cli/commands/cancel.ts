// tea cancel

import { cancelAndWait } from "../../run/control/send-request.ts";
import { commandFor } from "../../run/model/commands.ts";
import { leftTeardowns, owedTeardowns } from "../../run/model/leases.ts";
import { hasEnded, type NodeState, type RunState } from "../../run/model/state.ts";
import { contextOf } from "../../run/store/context.ts";
import { loadRun, type StoredRun } from "../../run/store/find-run.ts";
import { cancelRuns, runsLeftInside } from "../../run/store/inner-runs.ts";
import { liveRunsBeside } from "../../run/store/list-runs.ts";
import { EXIT } from "../../text/diagnostic.ts";
import { nodeName, oneLine, someOf } from "../../text/printable.ts";
import { printLines } from "../../view/style.ts";
import { namedNodes, namedRun, namedWhole, type RunFlag, runWithNode } from "../arguments/stored-run.ts";

type CancelFlags = RunFlag & { force?: boolean };

const verdictOn = (status: string | undefined, hadEnded: boolean) =>
  hadEnded ? `had already ended: ${status}` : status === "cancelled" ? "was cancelled" : `has ended: ${status}`;

async function cancelNode({ folder, state }: StoredRun, name: string, flags: CancelFlags): Promise<number> {
  const node = namedWhole(state, name);
  const hadEnded = namedNodes(state, name).every(hasEnded);
  if (!hadEnded) await cancelAndWait(folder, node.id, contextOf(), flags);
  const statuses = namedNodes(loadRun(folder).state, node.id).map(({ progress }) => progress.status);
  const status = statuses.includes("cancelled") ? "cancelled" : [...new Set(statuses)].join(", ");
  printLines(process.stderr, [`${nodeName(node)} ${verdictOn(status, hadEnded)}`]);
  return EXIT.success;
}

export async function cancel(name: string | undefined, flags: CancelFlags): Promise<number> {
  if (name !== undefined) return cancelNode(await runWithNode(flags, name), name, flags);
  const run = await namedRun(flags);
  const { folder, state: before } = run;
  // While the run is live, its controller sees to those inside its nodes. One that is damaged is reported last.
  const inside = before.end ? runsLeftInside(folder, before, true) : [];
  const owed = [run, ...inside].flatMap(({ state }) => owedTeardowns(state));
  const names = owed.flatMap(({ job }) => job.tearsDown ?? []);
  if (owed.length > 0) printLines(process.stderr, [`Tearing down: ${oneLine(someOf(names, 20))}`]);
  await cancelRuns(
    inside.map((inner) => inner.folder),
    process.env,
  );
  const hadEnded = before.end !== undefined && leftTeardowns(before).length === 0;
  if (!hadEnded) await cancelAndWait(folder, undefined, contextOf(), flags);
  const { state } = loadRun(folder);
  const states = [state, ...runsLeftInside(folder, state).map((inner) => inner.state)];
  const left = states.flatMap((each) => owedTeardowns(each).map((teardown) => leftLine(each, teardown)));
  printLines(process.stderr, [`Run ${folder.runId} ${verdictOn(state.end?.status, hadEnded)}`, ...left]);
  // Whoever meant to stop what is running must not take this for having done so.
  const hasMissed = hadEnded && flags.run === undefined && (await liveRunsBeside(folder)).length > 0;
  return left.length > 0 || hasMissed ? EXIT.failure : EXIT.success;
}

function leftLine(state: RunState, { job, progress }: NodeState): string {
  const why = ("error" in progress && progress.error) || progress.status;
  return oneLine(`Not torn down: ${job.tearsDown} (${why}). See: ${commandFor(state, "logs", job.id)}`);
}
