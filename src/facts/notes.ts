// What there is to say about a node beyond its status, and what a person should look at.

import type { TaskFacts } from "../mailbox/messages.ts";
import { noteWords } from "../mailbox/questions.ts";
import { isDropped } from "../plan/foreach/instances.ts";
import { commandFor, shortId } from "../run/model/commands.ts";
import type { RunEvent } from "../run/model/events.ts";
import type { NodeState, Outcome, RunState, StopReason } from "../run/model/state.ts";
import { isUpToDate, questionOf } from "../run/model/state.ts";
import { formatDuration } from "../text/duration.ts";
import { oneLine, plural, printable, shorten } from "../text/printable.ts";
import { shellQuote } from "../text/shell/words.ts";
import { amountOf, formatAmount, type Usage } from "../text/usage.ts";

export const SKIP_REASONS = {
  upstream: "a failure stopped it",
  condition: "its when test said no",
  user: "a person skipped it",
  deselected: "it was left out of the run",
};

export const UP_TO_DATE = "up to date";

/** Empty for the first attempt of a node without sources, which always runs. */
export function runReasonOf({ job, attempts }: NodeState): string {
  return job.work.sources === undefined && attempts.length < 2 ? "" : oneLine(attempts.at(-1)?.run_reason ?? "");
}

export function failureReason({ error, exit_code, isAllowed }: Outcome & { isAllowed?: boolean | undefined }): string {
  const reason = error === `Exit code ${exit_code}` ? `exit code ${exit_code}` : oneLine(error ?? "");
  return isAllowed ? `${reason}, allowed` : reason;
}

/** Of its last attempt in a queue: the job, and where it ran or why it waits. */
export function jobNote({ attempts }: NodeState): string {
  const { id, host, reason } = attempts.at(-1)?.queueJob ?? {};
  return id ? oneLine(`job ${id}${host ? ` on ${host}` : reason ? `: ${reason}` : ""}`) : "";
}

const STOP_CAUSES: Partial<Record<StopReason, string>> = { timeout: "timed out; ", stall: "stalled; " };

const LONGEST_ACTIVITY = 60;

/** The cost where the CLI tells it, and else the tokens. */
export function shortUsage(usage: Usage | undefined): string {
  const unit = usage?.cost_usd === undefined ? "tokens" : "usd";
  return usage && amountOf(usage, unit) > 0 ? formatAmount(amountOf(usage, unit), unit) : "";
}

/** What there is to say beyond a node's status. */
export function noteOn(node: NodeState, isPaused = false): string {
  const { progress, attempts, retried, job } = node;
  const question = questionOf(node);
  if (question)
    return question.answer
      ? `${question.answer}; waiting for ${isPaused ? "the run to go on" : "a slot"}`
      : oneLine(question.text);
  if ("attempt" in progress) {
    const { stopping, steps, agent } = progress.attempt;
    if (stopping) return `${STOP_CAUSES[stopping] ?? ""}stopping…`;
    if (progress.attempt.shares) return `shared with run ${shortId(progress.attempt.shares.run)}`;
    const killed = attempts.at(-2)?.ended?.killed ? "; it had to be killed before this start" : "";
    if (job.work.service) return (progress.attempt.isReady ? "ready" : "not ready yet") + killed;
    if (agent?.needs_person !== undefined) return `needs you: ${oneLine(agent.needs_person)}`;
    return [
      runReasonOf(node),
      jobNote(node),
      oneLine(steps.at(-1) ?? ""),
      shorten(oneLine(agent?.activity ?? ""), LONGEST_ACTIVITY),
    ]
      .filter(Boolean)
      .join(" · ");
  }
  if (progress.status === "pending" && progress.heldBy)
    return `waits for run ${shortId(progress.heldBy)}, which ${progress.heldFor ? `has it up, but ${oneLine(progress.heldFor)}` : "is at work on it"}`;
  const failure = attempts.at(-1)?.ended;
  if (progress.status === "pending" && progress.retryAt !== undefined && failure) {
    const seconds = Math.max(0, Math.ceil((progress.retryAt - Date.now()) / 1000));
    return `${failureReason(failure)}; retry ${retried}/${job.work.retries} in ${formatDuration(seconds)}`;
  }
  if (progress.status === "skipped") return isDropped(job) ? "no longer in the list" : progress.reason;
  if (isUpToDate(node)) return UP_TO_DATE;
  const leftTo = progress.status !== "failed" && attempts.at(-1)?.leftTo;
  if (leftTo) return `left up for run ${shortId(leftTo)}`;
  if (progress.status === "succeeded" && progress.killed) return "had to be killed";
  return progress.status === "failed"
    ? [failureReason(progress), jobNote(node)].filter(Boolean).join(" · ")
    : jobNote(node);
}

/** One round that sends work back is the usual course of things. */
const MANY_ROUNDS = 3;

/** What deserves a look even where the node has succeeded. */
export function concernsOf(node: NodeState, { review, notices = [] }: TaskFacts): string[] {
  const open = questionOf(node);
  const answered = node.attempts.flatMap(({ questions }) => questions.filter(({ answer }) => answer === "reply"));
  return [
    ...(open && !open.answer && !open.until ? [`It waits for an answer: ${open.text}`] : []),
    ...answered.map(({ text }) => `It asked, and got a reply: ${text}`),
    ...notices,
    ...(review && review.rounds >= MANY_ROUNDS ? [`Its review took ${plural(review.rounds, "round")}.`] : []),
  ];
}

/** What a person is asked, if this event is the start of that. */
export function callForPerson(event: RunEvent, { nodes }: RunState): string | undefined {
  if (event.type === "node_waiting") return event.until ? undefined : event.question;
  if (event.type !== "node_agent" || event.needs_person === undefined) return undefined;
  const pause = nodes.get(event.node)?.attempts.at(-1)?.pauses.at(-1);
  return pause?.cause === event ? event.needs_person : undefined;
}

/** Undefined unless the node has a question that is open. */
export function answerCommand(state: RunState, node: NodeState): string | undefined {
  const question = questionOf(node);
  if (!question || question.answer) return undefined;
  const { id } = node.job;
  const [choice = ""] = question.choices;
  if (!id.startsWith("-")) return commandFor(state, "answer", id, choice) + noteWords(question);
  return `${commandFor(state, "answer")}${noteWords(question)} -- ${printable(shellQuote(id))} ${choice}`;
}
