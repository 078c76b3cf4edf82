// What every format of a report says about a run.

import { failsTheRun, type NodeState, type RunState } from "../../run/model/state.ts";
import { activeSeconds } from "../../run/model/timeline.ts";
import type { ObservedRun } from "../../run/store/observe.ts";
import { formatDuration } from "../../text/duration.ts";
import { VERBS } from "../page/wording.ts";
import { planName } from "../wording.ts";

export type ReportedRun = Pick<ObservedRun, "state" | "folder" | "status">;

export const SKIP_REASONS = {
  upstream: "a failure stopped it",
  condition: "its when test said no",
  user: "a person skipped it",
  deselected: "it was left out of the run",
};

/** Without the time in which it lay stopped. */
export function secondsOfRun({ state, status }: ReportedRun, now: number): number {
  return activeSeconds(state, now, status === "running");
}

export function verdictLine(run: ReportedRun, now: number): string {
  return `${planName(run.state.start)} ${VERBS[run.status]} after ${formatDuration(secondsOfRun(run, now))}`;
}

export function statusCounts({ byStatus }: RunState): [status: string, count: number][] {
  return Object.entries(byStatus).flatMap(([status, { size }]): [string, number][] =>
    size > 0 ? [[status, size]] : [],
  );
}

export function inPhaseOrder({ nodes }: RunState): NodeState[] {
  return [...nodes.values()].sort((a, b) => a.job.phase - b.job.phase);
}

export function needsAttention(node: NodeState): boolean {
  return (
    node.progress.status === "failed" ||
    node.progress.status === "waiting" ||
    (failsTheRun(node) && node.attempts.length > 0)
  );
}

/** Bytes of log for each node: the failures come first, and the others share what is left. */
export function logBudget({ nodes }: RunState, total: number, most: number): (node: NodeState) => number {
  const all = [...nodes.values()];
  const logs = (some: readonly NodeState[]) => some.reduce((sum, { attempts }) => sum + attempts.length, 1);
  const share = (some: readonly NodeState[]) => 4 * Math.floor(Math.min(most, total / 2 / logs(some)) / 4);
  const [urgent, other] = [share(all.filter(needsAttention)), share(all)];
  return (node) => (needsAttention(node) ? urgent : other);
}
