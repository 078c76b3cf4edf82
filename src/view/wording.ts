// Phrases and symbols that every display of a run shares.

import { basename, isAbsolute, relative } from "node:path";
import { answerCommand, callForPerson } from "../facts/notes.ts";
import { type ReportedRun, RunFacts } from "../facts/run-facts.ts";
import type { Job } from "../plan/plan.ts";
import { commandFor } from "../run/model/commands.ts";
import type { RunEvent } from "../run/model/events.ts";
import type { NodeState, NodeStatus, RunState } from "../run/model/state.ts";
import { questionOf, screenQuestionOf, selectedIn } from "../run/model/state.ts";
import { formatDuration } from "../text/duration.ts";
import { nodeName, oneLine, printable } from "../text/printable.ts";
import { VERBS } from "./page/wording.ts";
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

/** A story's title does not tell what to type for it. */
export const taskName = (job: Job) => (job.instance?.story ? `${oneLine(job.id)}: ${nodeName(job)}` : nodeName(job));

export function verdictLine(run: ReportedRun, now: number): string {
  return `${planName(run.state.start)} ${VERBS[run.status]} after ${formatDuration(new RunFacts(run, now).seconds)}`;
}
