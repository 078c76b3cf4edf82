// Phrases and symbols that every display of a run shares.

import { basename, isAbsolute, relative } from "node:path";
import { isDropped } from "../plan/foreach/instances.ts";
import { callForPerson, usageOf } from "../run/model/agents.ts";
import { answerCommand, commandFor, shortId } from "../run/model/commands.ts";
import type { RunEvent } from "../run/model/events.ts";
import type { StopReason } from "../run/model/state.ts";
import {
  isUpToDate,
  type NodeState,
  type NodeStatus,
  type Outcome,
  questionOf,
  type RunState,
  screenQuestionOf,
  selectedIn,
} from "../run/model/state.ts";
import type { RunFolder } from "../run/store/run-folder.ts";
import { quietSeconds } from "../run/store/run-folder.ts";
import { formatDuration } from "../text/duration.ts";
import { oneLine, printable, shorten } from "../text/printable.ts";
import type { Usage } from "../text/usage.ts";
import { amountOf, formatAmount } from "../text/usage.ts";
import { runReasonOf, UP_TO_DATE } from "./freshness-lines.ts";
import { type Colour, isTerminal, type Paint } from "./style.ts";

const STATUS_STYLES: Record<NodeStatus, readonly [symbol: string, colour: Colour]> = {
  pending: ["·", "dim"],
  queued: ["…", "cyan"],
  running: ["▸", "cyan"],
  waiting: ["?", "yellow"],
  succeeded: ["✓", "green"],
  failed: ["✗", "red"],
  skipped: ["-", "dim"],
  cancelled: ["■", "yellow"],
};

export function statusSymbol(status: NodeStatus, paint: Paint): string {
  return paint(STATUS_STYLES[status][1], STATUS_STYLES[status][0]);
}

export function failureReason({ error, exit_code, isAllowed }: Outcome & { isAllowed?: boolean | undefined }): string {
  const reason = error === `Exit code ${exit_code}` ? `exit code ${exit_code}` : oneLine(error ?? "");
  return isAllowed ? `${reason}, allowed` : reason;
}

/** Of its last attempt in a queue: the job, and where it ran or why it waits. */
export function jobNote({ attempts }: NodeState): string {
  const { id, host, reason } = attempts.at(-1)?.job ?? {};
  return id ? oneLine(`job ${id}${host ? ` on ${host}` : reason ? `: ${reason}` : ""}`) : "";
}

const STOP_CAUSES: Partial<Record<StopReason, string>> = { timeout: "timed out; ", stall: "stalled; " };
const LONGEST_ACTIVITY = 60;
/** A shorter silence is not worth a word. */
const QUIET_SECONDS = 5;

/** The cost where the CLI tells it, and else the tokens. */
export function shortUsage(usage: Usage | undefined): string {
  const unit = usage?.cost_usd === undefined ? "tokens" : "usd";
  return usage && amountOf(usage, unit) > 0 ? formatAmount(amountOf(usage, unit), unit) : "";
}

/** What it has cost, and how long it has been quiet. These go before a note, which may be cut. */
export function gaugesOf(node: NodeState, folder: RunFolder, now: number): string[] {
  const quiet = quietSeconds(node, folder, now) ?? 0;
  return [shortUsage(usageOf(node)), quiet >= QUIET_SECONDS ? `quiet ${formatDuration(quiet)}` : ""].filter(Boolean);
}

/** What there is to say beyond a node's status. */
export function noteOn(node: NodeState): string {
  const { progress, attempts, retried, job } = node;
  const question = questionOf(node);
  if (question) return question.answer ? `${question.answer}; waiting for a slot` : oneLine(question.text);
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

export function shortPath(path: string): string {
  const fromHere = relative(process.cwd(), path);
  return printable(fromHere.startsWith("..") || isAbsolute(fromHere) ? path : fromHere || ".");
}

export function planName({ name, plan_file }: RunState["start"]): string {
  return oneLine(name ?? (plan_file === null ? "<stdin>" : basename(plan_file)));
}

export function answerAdvice(state: RunState, node: NodeState): string[] {
  if (screenQuestionOf(node) !== undefined) return [commandFor(state, "attach", node.job.id)];
  const command = answerCommand(state, node);
  return command ? [`${command}  (or ${questionOf(node)?.choices.slice(1).join(", ")})`] : [];
}

export function phaseCount(state: RunState): number {
  let count = 0;
  for (const { job } of selectedIn(state)) count = Math.max(count, job.phase);
  return count;
}

export function ringFor(event: RunEvent, state: RunState): void {
  if (callForPerson(event, state) !== undefined && isTerminal(process.stderr)) process.stderr.write("\x07");
}

export function progressBar(fraction: number, columns: number, colour: Colour, paint: Paint): string {
  const filled = Math.floor(columns * fraction);
  return paint(colour, "━".repeat(filled)) + paint("dim", "─".repeat(columns - filled));
}
