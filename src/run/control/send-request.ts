// Sends a request to a run from outside: to its controller, or carrying it out in the place of one that is dead.

import { randomUUID } from "node:crypto";
import { setTimeout as pause } from "node:timers/promises";
import { giveAnswer, noteOf, sayTo } from "../../mailbox/questions.ts";
import { ACCEPTED, PostedRequest, type Reply, refused } from "../../mailbox/requests.ts";
import { isTeardown } from "../../plan/teardowns.ts";
import type { Owner } from "../../system/files/owner-lock.ts";
import { thisProcess } from "../../system/machine.ts";
import { sendSignal } from "../../system/processes/process-tree.ts";
import { isDiskFull } from "../../system/system-error.ts";
import { EXIT, TeaError } from "../../text/diagnostic.ts";
import { plural } from "../../text/printable.ts";
import { connect } from "../../tmux/session.ts";
import { type OpenRun, releaseRun } from "../attempt/resources.ts";
import { stopUnrecorded } from "../attempt/stopping.ts";
import { Supervision } from "../attempt/supervisor.ts";
import { commandFor } from "../model/commands.ts";
import { leftTeardowns } from "../model/leases.ts";
import { hasEnded, liveAttempts, nodeOf, type RunState, requireLiveAttempt } from "../model/state.ts";
import type { Context } from "../store/context.ts";
import { loadRun } from "../store/find-run.ts";
import { observeRun, RunFollower, takeMail } from "../store/observe.ts";
import type { RunFolder } from "../store/run-folder.ts";
import { Controller, cancelNodes } from "./controller.ts";
import type { AnswerRequest, ControllerRequest, RunRequest, SayRequest } from "./requests.ts";
import { idsToActOn, refusalOf } from "./requests.ts";
import { steeringEventOf } from "./revise.ts";
import { collectEnded, RunIsControlled, takeOver } from "./take-over.ts";

const MAX_CONTROLLER_CHANGES = 20;
const POLL_MS = 20;
/** A cancel of the whole run has a signal to fall back on. */
const LONGEST_SILENCE_MS = { cancel: 10_000, other: 60_000 };

export interface SendOptions {
  /** Act although nodes may still run on another machine. */
  readonly force?: boolean | undefined;
}

/** The node's mailbox is the record of these, so they need no controller. Of two answers, the first counts. */
async function sendToNode(folder: RunFolder, request: AnswerRequest | SayRequest): Promise<Reply> {
  const { state } = await observeRun(folder);
  const refusal = refusalOf(state, request);
  if (refusal) return refusal;
  const { window, questions } = requireLiveAttempt(nodeOf(state, request.node));
  if (request.type === "say")
    return sayTo(folder.mailbox(window), request.text)
      ? ACCEPTED
      : refused(`The agent of "${request.node}" has finished its work`);
  const first = giveAnswer(folder.mailbox(window), questions.length, request.choice, request.note, request.seen);
  const isHeard = !request.note || noteOf(folder.mailbox(window), questions.length) === request.note;
  return first === request.choice && isHeard ? ACCEPTED : refused(`"${request.node}" was already answered: ${first}`);
}

/** Undefined when that controller went before it replied. */
async function askController(folder: RunFolder, request: ControllerRequest, id: string, { pid, isHere }: Owner) {
  if (request.type !== "cancel" && loadRun(folder).state.requests.has(id)) return ACCEPTED;
  const posted = new PostedRequest(folder, request, id);
  // One that was suspended with Ctrl-Z would never reply.
  if (isHere) sendSignal(pid, "SIGCONT");
  const patience = LONGEST_SILENCE_MS[request.type === "cancel" && !request.node && isHere ? "cancel" : "other"];
  try {
    for (const since = Date.now(); ; ) {
      if (Date.now() - since > patience) return refused(`The run's controller, pid ${pid}, does not answer`);
      const isThere = (await folder.lock.owner())?.pid === pid;
      const reply = posted.reply();
      if (reply || !isThere || posted.isLost) return reply;
      await pause(POLL_MS);
    }
  } finally {
    posted.remove();
  }
}

const keepsChanging = ({ runId }: RunFolder) =>
  new TeaError(`Run ${runId} keeps changing controllers`, { hint: "Stop whatever resumes it, and try again." });

/** Resolves once the request is recorded or refused. */
export async function sendRequest(
  folder: RunFolder,
  request: RunRequest,
  context: Context,
  { force }: SendOptions = {},
): Promise<Reply> {
  if (request.type === "answer" || request.type === "say") return sendToNode(folder, request);
  const id = randomUUID();
  for (let changes = 0; changes < MAX_CONTROLLER_CHANGES; changes++) {
    const controller = await folder.lock.owner();
    const reply = controller && (await askController(folder, request, id, controller));
    if (reply) return reply;
    if (controller) continue;
    try {
      const run = await takeOver(folder, context, { force });
      return await carryOut(run, request, id).finally(() => releaseRun(run));
    } catch (error) {
      if (!(error instanceof RunIsControlled)) throw error;
    }
  }
  throw keepsChanging(folder);
}

/** Resolves when it has stopped. Should the controller die in the middle of the stop, this finishes it. */
export async function cancelAndWait(
  folder: RunFolder,
  node: string | undefined,
  context: Context,
  options: SendOptions = {},
): Promise<void> {
  try {
    await cancelOnRecord(folder, node, context, options);
  } catch (error) {
    if (!isDiskFull(error)) throw error;
    const { state } = loadRun(folder);
    const named = new Set(idsToActOn(state, { type: "cancel", node }));
    const doomed = liveAttempts(state).flatMap((live) => (!node || named.has(live.node.job.id) ? live.attempt : []));
    await stopUnrecorded(folder, state, doomed, context);
    const stopped = plural(doomed.length, "running node");
    throw new TeaError(`Stopped ${stopped}, but cannot record the cancel: ${folder.stateFolder} is full`, {
      hint: `Once there is room, cancel again, or go on with: ${commandFor(state, "resume")}`,
      exitCode: EXIT.failure,
    });
  }
}

async function cancelOnRecord(folder: RunFolder, node: string | undefined, context: Context, options: SendOptions) {
  for (let changes = 0; changes < MAX_CONTROLLER_CHANGES; changes++) {
    const asked = await folder.lock.owner();
    const request = { type: "cancel", node } as const;
    const reply = await sendRequest(folder, request, context, options);
    const follower = new RunFollower(folder);
    const { state } = follower;
    const hasStopped = () => (node === undefined ? state.end : refusalOf(state, request) !== undefined);
    // A stop must not depend on the controller's taking requests. It takes Ctrl-C in any case.
    if (!reply.isAccepted && !hasStopped() && asked) {
      if (node !== undefined || !asked.isHere) throw new TeaError(reply.reason, reply);
      sendSignal(asked.pid, "SIGINT");
    }
    const isOtherOwner = async () => (await folder.lock.owner())?.pid !== asked?.pid;
    await follower.until(async () => (node !== undefined && hasStopped() === true) || isOtherOwner());
    follower.catchUp();
    if (hasStopped()) return;
  }
  throw keepsChanging(folder);
}

// Carries out a request for a run whose controller is dead. It stops what must stop, and starts only teardowns.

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
  // A teardown that hangs can be cancelled by name.
  await controller.run(run.resources.folder);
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

async function carryOut(run: OpenRun, request: ControllerRequest, id: string): Promise<Reply> {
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
