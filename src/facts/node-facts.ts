// All that is told of a node. The table, the live view, `tea watch`, JSON, Markdown, JUnit and the page only format this,
// so that they cannot disagree.

import type { TaskFacts } from "../mailbox/messages.ts";
import type { NodeState, NodeStatus, RunState } from "../run/model/state.ts";
import { failsTheRun, hasEnded, liveAttempt, workedMs } from "../run/model/state.ts";
import { lastOutputAt, type RunFolder } from "../run/store/run-folder.ts";
import { formatDuration } from "../text/duration.ts";
import { nodeName } from "../text/printable.ts";
import { addUsage, type Usage } from "../text/usage.ts";
import { concernsOf, noteOn, shortUsage } from "./notes.ts";
import { type Period, secondsWaited, secondsWorked } from "./times.ts";

/** The most urgent first. A person's answer, a failure of the run, a failure that is allowed, and anything else of note. */
export type Attention = "question" | "failure" | "allowed" | "look";

export interface NodeFacts extends TaskFacts {
  readonly id: string;
  readonly name: string;
  readonly phase: number;
  readonly status: NodeStatus;
  readonly attempts: number;
  /** The work of all its attempts, without their waits. Undefined for a node that has not run. */
  readonly seconds: number | undefined;
  /** That of the attempt which gave it its status. */
  readonly lastSeconds: number;
  /** For an answer or in a queue. */
  readonly waitedSeconds: number;
  /** Since it last printed. Undefined unless it is running. */
  readonly quietSeconds: number | undefined;
  readonly usage: Usage | undefined;
  readonly note: string;
  /** What it has cost, and how long it has been quiet. These go before the note, which may be cut. */
  readonly gauges: readonly string[];
  readonly attention: Attention | undefined;
  readonly concerns: readonly string[];
  /** Nothing is happening to it and it has not failed, so a display that is short of room may count it with others. */
  readonly canFold: boolean;
}

/** A shorter silence is not worth a word. */
const QUIET_SECONDS = 5;

function taskFactsOf(node: NodeState, folder: RunFolder): TaskFacts {
  const { progress, result, job } = node;
  const live = liveAttempt(node);
  const told = live ? folder.mailbox(live.window).read("facts") : "task" in progress ? progress.task : undefined;
  if ("isUpToDate" in progress) return { commit: result?.evidence?.commit ?? result?.evidence?.merge?.to };
  const notices = [...(job.instance?.story?.warnings ?? []), ...(told?.notices ?? [])];
  return { ...told, notices: notices.length > 0 ? notices : undefined };
}

/** It asks, it has failed, or it was cancelled in the midst of its work. */
export const isUrgent = ({ progress: { status }, attempts }: NodeState) =>
  status === "waiting" || status === "failed" || (status === "cancelled" && attempts.length > 0);

function attentionOf(node: NodeState, hasConcerns: boolean): Attention | undefined {
  const { progress } = node;
  if (progress.status === "waiting") return "question";
  if (isUrgent(node)) return failsTheRun(node) ? "failure" : "allowed";
  return hasConcerns || ("error" in progress && (progress.unchanged || progress.killed)) ? "look" : undefined;
}

interface Around {
  readonly state: RunState;
  readonly folder: RunFolder;
  readonly now: number;
  readonly stops: readonly Period[];
}

export function nodeFacts(node: NodeState, run: Around): NodeFacts {
  const { job, progress, attempts, retried } = node;
  const { state, folder, now } = run;
  const [task, usage, quiet] = [taskFactsOf(node, folder), usageOf(node), quietSeconds(node, folder, now)];
  const isFormer = state.former.get(job.id) === node;
  const concerns = concernsOf(node, task);
  const [live, ended] = [liveAttempt(node), "elapsed" in progress && attempts.length > 0 ? progress.elapsed : 0];
  return {
    ...task,
    id: job.id,
    name: nodeName(job),
    phase: job.phase,
    status: progress.status,
    attempts: attempts.length,
    seconds: attempts.length > 0 ? secondsWorked(node, now) : undefined,
    lastSeconds: live ? workedMs(live, now) / 1000 : ended,
    waitedSeconds: attempts.some(({ pauses }) => pauses.length > 0) ? secondsWaited(node, now, run.stops) : 0,
    quietSeconds: quiet,
    usage,
    note: [isFormer && "no longer in the plan", noteOn(node, state.isPaused)].filter(Boolean).join(" · "),
    gauges: [shortUsage(usage), quiet && quiet >= QUIET_SECONDS ? `quiet ${formatDuration(quiet)}` : ""].filter(
      Boolean,
    ),
    attention: isFormer ? undefined : attentionOf(node, concerns.length > 0),
    concerns,
    canFold: progress.status === "pending" ? retried === 0 : hasEnded(node) && progress.status !== "failed",
  };
}

/** Over all its attempts. Undefined for a node without a preset agent. */
export function usageOf({ attempts }: NodeState): Usage | undefined {
  const usages = attempts.flatMap(({ agent }) => agent?.usage ?? []);
  return usages.length > 0 ? usages.reduce((sum, usage) => addUsage(sum, usage)) : undefined;
}

export function sessionOfNode({ attempts }: NodeState): string | undefined {
  return attempts.findLast(({ agent }) => agent?.session)?.agent?.session;
}

/** Undefined unless it is running. */
function quietSeconds({ progress }: NodeState, folder: RunFolder, now: number): number | undefined {
  if (progress.status !== "running") return undefined;
  return Math.max(0, Math.floor((now - lastOutputAt(progress.attempt, folder)) / 1000));
}
