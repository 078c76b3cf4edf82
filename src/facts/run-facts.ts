// What every display says about a run as a whole.

import { inOrder, reachableFrom } from "../plan/graph.ts";
import type { Plan, PlanNode } from "../plan/plan.ts";
import type { RunStatus } from "../run/model/events.ts";
import { isServing } from "../run/model/leases.ts";
import type { NodeState, NodeStatus, RunState } from "../run/model/state.ts";
import { isDeselected, liveAttempts, selectedIn } from "../run/model/state.ts";
import type { ObservedRun } from "../run/store/observe.ts";
import type { RunFolder } from "../run/store/run-folder.ts";
import { type NodeFacts, nodeFacts } from "./node-facts.ts";
import { activeSeconds, type Period, stopsOf } from "./times.ts";

export type ReportedRun = Pick<ObservedRun, "state" | "folder" | "status">;

/** A run at one moment. Each fact is worked out when it is first asked for, so a frame costs only what it shows. */
export class RunFacts {
  readonly state: RunState;
  readonly folder: RunFolder;
  readonly status: RunStatus;
  private readonly known = new Map<NodeState, NodeFacts>();
  private knownStops: readonly Period[] | undefined;

  /** Without a status, the caller is the run's controller, or follows it. */
  constructor(
    { state, folder, status }: Omit<ReportedRun, "status"> & Partial<ReportedRun>,
    readonly now = Date.now(),
  ) {
    [this.state, this.folder, this.status] = [state, folder, status ?? state.end?.status ?? "running"];
  }

  of(node: NodeState): NodeFacts {
    const facts = this.known.get(node) ?? nodeFacts(node, this);
    this.known.set(node, facts);
    return facts;
  }

  /** The times in which it lay stopped. */
  get stops(): readonly Period[] {
    this.knownStops ??= stopsOf(this.state, this.now, this.status === "running");
    return this.knownStops;
  }

  /** Without its stops. */
  get seconds(): number {
    return activeSeconds(this.state, this.now, this.status === "running");
  }
}

/** For tasks, that is the order of their merges. */
export const byEnd = (one: NodeState, other: NodeState) => (one.result?.order ?? 0) - (other.result?.order ?? 0);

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

/** The phases of which a failure let nothing run. */
export function skippedPhases(state: RunState): number[] {
  const stopped = new Set<number>();
  const ran = new Set<number>();
  for (const { job, progress, attempts } of state.nodes.values()) {
    if (progress.status !== "skipped") {
      if (attempts.length > 0) ran.add(job.phase);
    } else if (progress.reason === "upstream") stopped.add(job.phase);
  }
  return [...stopped].filter((phase) => !ran.has(phase)).sort((a, b) => a - b);
}

/** Nothing runs but services, and at least one of those is up, or waits for another run. */
export function onlyServes(state: RunState): boolean {
  const live = liveAttempts(state);
  const isHeld = ({ job, progress }: NodeState) => job.work.service && "heldBy" in progress;
  if (state.cancelledBy || live.some(({ attempt }) => !attempt.work.service || attempt.stopping)) return false;
  return live.length > 0 || [...state.byStatus.pending].some(isHeld);
}

/** Under `--watch`, all that was due has been done. */
export function isWatching(state: RunState): boolean {
  if (!state.options.watch || !onlyServes(state)) return false;
  for (const { job } of state.byStatus.pending) if (job.tearsDown === undefined) return false;
  return liveAttempts(state).every(({ node }) => isServing(node));
}
