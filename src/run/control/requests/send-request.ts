// Sends a request to a run from outside: to its controller, or carrying it out in the place of one that is dead.

import { randomUUID } from "node:crypto";
import { setTimeout as pause } from "node:timers/promises";
import { giveAnswer, noteOf, sayTo } from "../../../mailbox/questions.ts";
import type { Owner } from "../../../system/files/owner-lock.ts";
import { sendSignal } from "../../../system/processes/process-tree.ts";
import { isDiskFull } from "../../../system/system-error.ts";
import { EXIT, TeaError } from "../../../text/diagnostic.ts";
import { plural } from "../../../text/printable.ts";
import { releaseRun } from "../../attempt/resources.ts";
import { stopUnrecorded } from "../../attempt/stopping.ts";
import { commandFor } from "../../model/commands.ts";
import { liveAttempts, nodeOf, requireLiveAttempt } from "../../model/state.ts";
import type { Context } from "../../store/context.ts";
import { loadRun } from "../../store/find-run.ts";
import { RunFollower } from "../../store/follow.ts";
import { observeRun } from "../../store/observe.ts";
import type { RunFolder } from "../../store/run-folder.ts";
import { RunIsControlled, takeOver } from "../take-over.ts";
import { PostedRequest } from "./request-files.ts";
import type { AnswerRequest, ControllerRequest, Reply, RunRequest, SayRequest } from "./requests.ts";
import { ACCEPTED, idsToActOn, refusalOf, refused } from "./requests.ts";
import { carryOut } from "./without-controller.ts";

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
