// What every format of a report says about a run.

import { inOrder, reachableFrom } from "../../plan/graph.ts";
import type { Plan, PlanNode } from "../../plan/plan.ts";
import {
  failsTheRun,
  isDeselected,
  type NodeState,
  type NodeStatus,
  type RunState,
  selectedIn,
} from "../../run/model/state.ts";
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

export function statusCounts({ byStatus, deselected }: RunState): [status: NodeStatus, count: number][] {
  return (Object.keys(byStatus) as NodeStatus[]).flatMap((status): [NodeStatus, number][] => {
    const count = byStatus[status].size - (status === "skipped" ? deselected : 0);
    return count > 0 ? [[status, count]] : [];
  });
}

export function inPhaseOrder(state: RunState): NodeState[] {
  return selectedIn(state).sort((a, b) => a.job.phase - b.job.phase);
}

/** Without the nodes that the run leaves out. Order passes through them, as it does in the run. */
export function selectedPlan(state: RunState): Plan {
  const { plan, nodes } = state;
  if (state.deselected === 0) return plan;
  const selected = selectedIn(state).map(({ job }) => job.id);
  const kept = inOrder(plan, selected).filter(({ id }) => !isDeselected(nodes.get(id)));
  const ids = new Set(kept.map(({ id }) => id));
  const through = new Map(plan.nodes.map(({ id, needs }) => [id, ids.has(id) ? [] : needs]));
  const rewired = (node: PlanNode) => ({
    ...node,
    needs: [...reachableFrom(node.needs, through)].filter((id) => ids.has(id)),
  });
  return { ...plan, nodes: plan.nodes.filter(({ id }) => ids.has(id)).map(rewired) };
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
