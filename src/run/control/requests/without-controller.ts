// Carries out a request for a run whose controller is dead. It stops what must stop, and starts only teardowns.

import type { OpenRun } from "../../attempt/open-run.ts";
import { supervisionOf } from "../../attempt/supervision.ts";
import { Supervisor } from "../../attempt/supervisor.ts";
import { commandFor } from "../../model/commands.ts";
import type { NodeState } from "../../model/state.ts";
import { liveAttempt, liveAttempts, nodeOf } from "../../model/state.ts";
import { nextMailboxEvent } from "../../store/mailbox-events.ts";
import { Controller } from "../controller.ts";
import { hasTeardownsToRun, reopenForTeardowns } from "../left-teardowns.ts";
import { collectEnded } from "../take-over.ts";
import { listenForRequests } from "./request-files.ts";
import type { ControllerRequest, Reply } from "./requests.ts";
import { ACCEPTED, refusalOf, refused, steeringEvent } from "./requests.ts";

async function cancelRun(run: OpenRun, id: string): Promise<void> {
  if (hasTeardownsToRun(run.journal.state)) await reopenForTeardowns(run, id);
  // A service stays up until its users have ended, and may end by itself meanwhile.
  else run.resources.watchExits();
  const controller = new Controller(run, undefined);
  controller.cancel("request");
  const ended = controller.run();
  // A teardown that hangs can be cancelled by name.
  const stopListening = listenForRequests(run.resources.folder, (request, id) => controller.handle(request, id));
  await ended.finally(stopListening);
}

async function cancelNode(run: OpenRun, node: NodeState): Promise<void> {
  const attempt = liveAttempt(node);
  if (attempt) {
    const supervisor = new Supervisor(supervisionOf(run, undefined), node, attempt);
    supervisor.handle("cancel");
    await supervisor.adopt();
  }
  if (node.progress.status === "pending") run.journal.record({ type: "node_cancelled", node: node.job.id });
}

export async function carryOut(run: OpenRun, request: ControllerRequest, id: string): Promise<Reply> {
  const { journal, resources } = run;
  const { state } = journal;
  if (state.requests.has(id)) return ACCEPTED;
  // A node may have failed, or begun to wait, since the journal was last written.
  if (request.type !== "cancel") await collectEnded(run);
  for (const { node, attempt } of request.type === "cancel" ? [] : liveAttempts(state)) {
    const next = () => nextMailboxEvent(node, attempt, resources.folder.mailbox(attempt.window));
    for (let event = next(); event; event = next()) journal.record(event);
  }
  const isOfRun = request.type === "cancel" && request.node === undefined;
  const refusal = isOfRun && hasTeardownsToRun(state) ? undefined : refusalOf(state, request);
  if (isOfRun) {
    if (!refusal) await cancelRun(run, id);
    await resources.clear();
  }
  if (refusal || request.node === undefined) {
    const hint = `Go on with: ${commandFor(state, "resume")}`;
    return (
      refusal ??
      (request.type === "cancel"
        ? ACCEPTED
        : refused(`Run ${state.start.run_id} has no controller, so nothing starts`, hint))
    );
  }
  if (request.type === "cancel") await cancelNode(run, nodeOf(state, request.node));
  else {
    journal.record(steeringEvent(state, request, id));
    await collectEnded(run);
  }
  journal.sync();
  return ACCEPTED;
}
