// Carries out a request for a run whose controller is dead. It stops what must stop, and starts only teardowns.

import { isTeardown } from "../../../plan/teardowns.ts";
import { thisProcess } from "../../../system/machine.ts";
import { connect, type OpenRun } from "../../attempt/resources.ts";
import { Supervision } from "../../attempt/supervisor.ts";
import { commandFor } from "../../model/commands.ts";
import { leftTeardowns } from "../../model/leases.ts";
import { hasEnded, liveAttempts, type RunState, requireLiveAttempt } from "../../model/state.ts";
import { takeMail } from "../../store/mailbox-events.ts";
import { Controller, cancelNodes } from "../controller.ts";
import { steeringEventOf } from "../revise.ts";
import { collectEnded } from "../take-over.ts";
import { listenForRequests } from "./request-files.ts";
import { ACCEPTED, type ControllerRequest, type Reply, refusalOf, refused } from "./requests.ts";

function hasTeardownsToRun(state: RunState): boolean {
  return leftTeardowns(state).length > 0 || [...state.nodes.values()].some((n) => isTeardown(n.job) && !hasEnded(n));
}

/** Makes the run ready to run its teardowns and nothing else, even if it had ended. */
async function reopenForTeardowns(run: OpenRun, request: string): Promise<void> {
  const { journal, resources } = run;
  await connect(resources.session);
  resources.open();
  // Also for a run that had failed. Else a teardown's success could make it pass with nodes that never ran.
  const by = journal.state.cancelledBy ?? "request";
  journal.record({ type: "resume", controller: await thisProcess() }, { type: "cancel", by });
  // A teardown may have been lost, or half stopped, with its controller.
  await collectEnded(run);
  const nodes = leftTeardowns(journal.state).map(({ job }) => job.id);
  const rerun = nodes.map((node) => ({ node, reason: "cancelled" }) as const);
  if (nodes[0]) journal.record({ type: "retry", request, name: nodes[0], nodes, rerun });
}

async function cancelRun(run: OpenRun, id: string): Promise<void> {
  if (hasTeardownsToRun(run.journal.state)) await reopenForTeardowns(run, id);
  // A service stays up until its users have ended, and may end by itself meanwhile.
  else run.resources.watchExits();
  const controller = new Controller(run.journal, new Supervision(run));
  controller.cancel("request");
  const ended = controller.run();
  // A teardown that hangs can be cancelled by name.
  const stopListening = listenForRequests(run.resources.folder, (request, id) => controller.handle(request, id));
  await ended.finally(stopListening);
}

async function cancelNamed(run: OpenRun, request: ControllerRequest): Promise<void> {
  const [supervision, stops] = [new Supervision(run), [] as Promise<void>[]];
  cancelNodes(run.journal, request, (node) => {
    const supervisor = supervision.supervisorOf(node, requireLiveAttempt(node));
    supervisor.handle("cancel");
    stops.push(supervisor.adopt());
  });
  await Promise.all(stops);
  // One that had ended by itself may be pending again, for a retry.
  cancelNodes(run.journal, request, () => undefined);
}

export async function carryOut(run: OpenRun, request: ControllerRequest, id: string): Promise<Reply> {
  const { journal, resources } = run;
  const { state } = journal;
  if (state.requests.has(id)) return ACCEPTED;
  if (request.type === "cancel") {
    const isOfRun = request.node === undefined;
    const refusal = isOfRun && hasTeardownsToRun(state) ? undefined : refusalOf(state, request);
    if (!refusal) await (isOfRun ? cancelRun(run, id) : cancelNamed(run, request));
    if (isOfRun) await resources.clear();
    journal.sync();
    return refusal ?? ACCEPTED;
  }
  // A node may have failed, or begun to wait, since the journal was last written.
  await collectEnded(run);
  for (const { node, attempt } of liveAttempts(state))
    takeMail(node, attempt, resources.folder.mailbox(attempt.window), (event) => journal.record(event));
  const event = (await steeringEventOf(state, request, id, new Supervision(run).checker))();
  if ("isAccepted" in event) return event;
  const hint = `Go on with: ${commandFor(state, "resume")}`;
  if (request.node === undefined)
    return refused(`Run ${state.start.run_id} has no controller, so nothing starts`, hint);
  journal.record(event);
  await collectEnded(run);
  journal.sync();
  return ACCEPTED;
}
