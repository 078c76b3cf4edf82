// A run as it really is, for a reader: its journal, with what its mailboxes hold that no controller has recorded yet.

import { setTimeout as pause } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { executorOfAttempt } from "../../executor/executors.ts";
import { Ledger } from "../../mailbox/ledger.ts";
import type { Mailbox } from "../../mailbox/mailbox.ts";
import type { AgentStatus } from "../../mailbox/messages.ts";
import { outputsSoFar } from "../../mailbox/outputs.ts";
import { learnNamedSecrets } from "../../secrets/logs.ts";
import type { Owner } from "../../system/files/owner-lock.ts";
import { masked, maskedData } from "../../text/secrets.ts";
import { findWrapper, hasProcesses, readExit } from "../../tmux/window/attempt-files.ts";
import { type NewEvent, type RunEvent, type RunStatus, stamped } from "../model/events.ts";
import { applyEvent } from "../model/reducer.ts";
import { type Attempt, liveAttempt, liveAttempts, type NodeState, type RunState } from "../model/state.ts";
import type { Context } from "./context.ts";
import { findRunFolder, loadRun, type StoredRun } from "./find-run.ts";
import { readLater } from "./journal-reader.ts";
import { completionEvent } from "./outcome.ts";
import { attemptFilesOf, lastOutputAt, type RunFolder } from "./run-folder.ts";
import { masksIn } from "./secrets.ts";

// Turns what a live attempt has left in its mailbox into events, one at a time.

const timeAt = (ms: number) => new Date(ms).toISOString();

/** A field that is undefined counts as missing, as it is in the journal. */
const isSameStatus = (read: AgentStatus, known: AgentStatus | undefined) =>
  known !== undefined && isDeepStrictEqual(read, JSON.parse(JSON.stringify(known)));

/** With all that was spent inside the attempt, also by workflows, inner runs and other tasks. */
function agentStatusIn(mailbox: Mailbox): AgentStatus | undefined {
  const [own, first] = [mailbox.read("agent"), mailbox.read("spent-1")];
  const ledger = first && new Ledger({ folder: mailbox.folder, of: "attempt" });
  const preset = own?.preset ?? ledger?.entries().find((entry) => entry.preset)?.preset;
  return ledger && preset ? JSON.parse(JSON.stringify({ ...own, preset, usage: ledger.total() })) : own;
}

function nextJobEvent(node: string, { queueJob: job }: Attempt, mailbox: Mailbox): NewEvent | undefined {
  if (job?.host !== undefined) return undefined;
  const { queuedAt, placed } = executorOfAttempt(mailbox).progressOf(mailbox);
  if (!job) return queuedAt === undefined ? undefined : { type: "node_queued", node, since: timeAt(queuedAt) };
  return placed && { type: "node_placed", node, job_id: placed.id, host: placed.host, since: timeAt(placed.at) };
}

function hasBecomeReady({ work, isReady, stopping, shares }: Attempt, mailbox: Mailbox): boolean {
  if (isReady || stopping || !mailbox.has("ready") || mailbox.exit()) return false;
  return work.ready_log === undefined || shares !== undefined || mailbox.has("matched");
}

export function nextMailboxEvent({ job }: NodeState, attempt: Attempt, mailbox: Mailbox): NewEvent | undefined {
  const node = job.id;
  // Before a question: a limit must be known by the time that its node gives up its slot.
  const agent = maskedData(agentStatusIn(mailbox));
  if (agent && !isSameStatus(agent, attempt.agent)) return { type: "node_agent", node, ...agent };
  const asked = attempt.questions.length;
  if (asked > 0 && attempt.questions.at(-1)?.answer === undefined) {
    const answer = mailbox.read(`answer-${asked}`);
    return answer === undefined ? undefined : { type: "node_answered", node, answer };
  }
  if (attempt.work.service && hasBecomeReady(attempt, mailbox)) {
    const outputs = outputsSoFar(mailbox);
    learnNamedSecrets();
    return { type: "node_ready", node, outputs, masks: masksIn(outputs) };
  }
  const ofJob = nextJobEvent(node, attempt, mailbox);
  if (ofJob) return ofJob;
  const step = mailbox.read("steps")?.[attempt.steps.length];
  if (step !== undefined) return { type: "node_step", node, step };
  const next = mailbox.read(`question-${asked + 1}`);
  if (!next) return undefined;
  const since = timeAt(mailbox.writtenAt(`question-${asked + 1}`) ?? Date.now());
  const { text: question, choices, isGate: gate, until, takesNoNote: no_note } = next;
  return { type: "node_waiting", node, question: masked(question), choices, gate, until, no_note, since };
}

/** All that is there. `record` must apply each event to the state. */
export function takeMail(node: NodeState, attempt: Attempt, mailbox: Mailbox, record: (event: NewEvent) => void) {
  const next = () => nextMailboxEvent(node, attempt, mailbox);
  for (let event = next(); event; event = next()) record(event);
}

// A run as it is now, also when no controller is there to record it. It reads mailboxes and writes nothing.

export interface ObservedRun extends StoredRun {
  readonly status: RunStatus;
  readonly controller: Owner | undefined;
  /** The nodes whose window is lost, but whose command goes on. A resume or a cancel ends those. */
  readonly survivors?: readonly string[];
}

/** How a controller would record the end of an attempt. Nothing while it runs. */
async function endingOf(folder: RunFolder, state: RunState, node: NodeState, record: Attempt): Promise<NewEvent[]> {
  const attempt = attemptFilesOf(folder, state, record.window);
  // In the other order, an attempt that ends in between would have neither, and be taken for a lost one.
  const wrapper = await findWrapper(attempt);
  const exit = readExit(attempt);
  if (!exit && attempt.mailbox.claimedAt() === undefined) return [{ type: "node_unstarted", node: node.job.id }];
  if (!exit && wrapper !== undefined) return [];
  return [completionEvent(state, node, attempt, exit, exit?.at ?? lastOutputAt(record, folder))];
}

export async function observeRun(folder: RunFolder): Promise<ObservedRun> {
  // The lock first. Else a run that ends in between would have no verdict and no controller, and look interrupted.
  const controller = await folder.lock.owner();
  const run = loadRun(folder);
  const { state } = run;
  // No controller has recorded these, so they do not show that there was one.
  const observe = (event: NewEvent) => applyEvent(state, stamped(event), { isRecorded: false });
  for (const { node, attempt } of liveAttempts(state)) takeMail(node, attempt, folder.mailbox(attempt.window), observe);
  if (state.end || controller) return { ...run, status: state.end?.status ?? "running", controller };
  const endings = await Promise.all(
    liveAttempts(state).map(({ node, attempt }) => endingOf(folder, state, node, attempt)),
  );
  const survivors: string[] = [];
  for (const event of endings.flat()) {
    const attempt = "cause" in event && event.cause === "lost" && liveAttempt(state.nodes.get(event.node));
    if (attempt && (await hasProcesses(attemptFilesOf(folder, state, attempt.window)))) survivors.push(event.node);
  }
  for (const event of endings.flat()) observe(event);
  return { ...run, status: "interrupted", controller, survivors };
}

export function isLive({
  status,
  state,
  survivors = [],
}: Pick<ObservedRun, "status" | "state" | "survivors">): boolean {
  return status === "running" || liveAttempts(state).length + survivors.length > 0;
}

/** By a unique prefix of its id, or else the latest. */
export function readRun(context: Context, prefix: string | undefined): Promise<ObservedRun> {
  return observeRun(findRunFolder(context, prefix));
}

// Keeps a run's state up to date from its journal, for a process that is not its controller.

const POLL_MS = 100;

export class RunFollower {
  readonly state: RunState;
  private offset: number;

  constructor(
    readonly folder: RunFolder,
    private readonly listener: (event: RunEvent) => void = () => undefined,
  ) {
    ({ state: this.state, wholeBytes: this.offset } = loadRun(folder));
  }

  /** Reads on while the run has a controller and `isDone` says no. True when it said yes. */
  async until(isDone: () => boolean | Promise<boolean>): Promise<boolean> {
    for (;;) {
      const controller = await this.folder.lock.owner();
      this.catchUp();
      if (await isDone()) return true;
      if (!controller) return false;
      await pause(POLL_MS);
    }
  }

  catchUp(): void {
    this.offset = readLater(this.folder.journal, this.offset, this.state, this.listener);
  }
}
