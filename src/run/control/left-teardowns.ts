// The teardowns that a hurried stop, a crash or their own failure has left undone, and that a cancel runs again.

import { isTeardown } from "../../plan/teardowns.ts";
import { thisProcess } from "../../system/machine.ts";
import type { OpenRun } from "../attempt/open-run.ts";
import { connect } from "../attempt/resources.ts";
import type { NewEvent } from "../model/events.ts";
import { leftTeardowns } from "../model/set-ups.ts";
import { isFinal, type NodeState, type RunState } from "../model/state.ts";
import { collectEnded } from "./take-over.ts";

export function hasTeardownsToRun(state: RunState): boolean {
  const isToCome = (node: NodeState) => isTeardown(node.job) && !isFinal(node);
  return leftTeardowns(state).length > 0 || [...state.nodes.values()].some(isToCome);
}

/** Makes a run that was taken over ready to run its teardowns and nothing else, even if it had ended. */
export async function reopenForTeardowns(run: OpenRun, request: string): Promise<void> {
  const { journal, resources } = run;
  const { state } = journal;
  await connect(resources.session);
  resources.open();
  const controller = { ...(await thisProcess()), can_steer: true } as const;
  // Also for a run that had failed. Else a teardown's success could make it pass with nodes that never ran.
  journal.recordAll([
    { type: "resume", controller },
    { type: "cancel", by: state.cancelledBy ?? "request" },
  ]);
  // A teardown may have been lost, or half stopped, with its controller.
  await collectEnded(run);
  journal.recordAll(
    leftTeardowns(state).map(({ job: { id: node }, progress }): NewEvent => {
      const reason = progress.status === "failed" ? "failed" : "cancelled";
      return { type: "retry", node, request, rerun: [{ node, reason }] };
    }),
  );
}
