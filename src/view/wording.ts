// Phrases and symbols that every display of a run shares.

import { basename, isAbsolute, relative } from "node:path";
import { answerCommand } from "../run/model/commands.ts";
import type { RunEvent } from "../run/model/events.ts";
import { type NodeState, type NodeStatus, type Outcome, questionOf, type RunState } from "../run/model/state.ts";
import { formatDuration } from "../text/duration.ts";
import { oneLine, printable } from "../text/printable.ts";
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

/** What there is to say beyond a node's status. */
export function noteOn(node: NodeState): string {
  const { progress, attempts, retried, job } = node;
  const question = questionOf(node);
  if (question) return question.answer ? `${question.answer}; waiting for a slot` : oneLine(question.text);
  if ("attempt" in progress) {
    const { stopping, steps } = progress.attempt;
    const doing = [jobNote(node), oneLine(steps.at(-1) ?? "")].filter(Boolean).join(" · ");
    return stopping ? `${stopping === "timeout" ? "timed out; " : ""}stopping…` : doing;
  }
  const failure = attempts.at(-1)?.ended;
  if (progress.status === "pending" && progress.retryAt !== undefined && failure) {
    const seconds = Math.max(0, Math.ceil((progress.retryAt - Date.now()) / 1000));
    return `${failureReason(failure)}; retry ${retried}/${job.work.retries} in ${formatDuration(seconds)}`;
  }
  if (progress.status === "skipped") return progress.reason;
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
  const command = answerCommand(state, node);
  return command ? [`${command}  (or ${questionOf(node)?.choices.slice(1).join(", ")})`] : [];
}

export function phaseCount(state: RunState): number {
  let count = 0;
  for (const { job } of state.nodes.values()) count = Math.max(count, job.phase);
  return count;
}

export function ringFor({ type }: RunEvent): void {
  if (type === "node_waiting" && isTerminal(process.stderr)) process.stderr.write("\x07");
}

export function progressBar(fraction: number, columns: number, colour: Colour, paint: Paint): string {
  const filled = Math.floor(columns * fraction);
  return paint(colour, "━".repeat(filled)) + paint("dim", "─".repeat(columns - filled));
}
