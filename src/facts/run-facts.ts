// What every display says about a run as a whole.

import { inOrder, reachableFrom } from "../plan/graph.ts";
import type { Plan, PlanNode } from "../plan/plan.ts";
import type { RunStatus } from "../run/model/events.ts";
import { isDeselected, type NodeState, type NodeStatus, type RunState, selectedIn } from "../run/model/state.ts";
import type { Period } from "../run/model/timeline.ts";
import { activeSeconds } from "../run/model/timeline.ts";
import type { ObservedRun } from "../run/store/observe.ts";
import type { RunFolder } from "../run/store/run-folder.ts";
import { type NodeFacts, nodeFacts } from "./node-facts.ts";
import { stopsOf } from "./times.ts";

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
