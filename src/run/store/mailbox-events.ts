// Turns what a live attempt has left in its mailbox into events, one at a time.

import { isDeepStrictEqual } from "node:util";
import { executorOfAttempt } from "../../executor/executors.ts";
import { Ledger } from "../../mailbox/ledger.ts";
import type { Mailbox } from "../../mailbox/mailbox.ts";
import type { AgentStatus } from "../../mailbox/messages.ts";
import { outputsSoFar } from "../../mailbox/outputs.ts";
import { learnNamedSecrets } from "../../secrets/logs.ts";
import { masked, maskedData } from "../../text/secrets.ts";
import type { NewEvent } from "../model/events.ts";
import type { Attempt, NodeState } from "../model/state.ts";
import { masksIn } from "./secrets.ts";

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
