// Tracks which services and set-ups nobody needs any more. It is `Readiness` backwards: from the last nodes to the first.

import { ancestorsOf, dependentsOf } from "../../plan/graph.ts";
import { jobsOf } from "../../plan/plan.ts";
import { isTeardown, withoutTeardowns } from "../../plan/teardowns.ts";
import { isKeptUp, isOutdated, teardownOf } from "../model/leases.ts";
import { hasEnded, isDeselected, liveAttempt, liveAttempts, type NodeState, type RunState } from "../model/state.ts";

interface Vertex {
  readonly id: string;
  readonly needs: readonly string[];
  /** Dependents that have not ended, or whose descendants or teardown have not. */
  users: number;
  isDown: boolean;
}

export class Winddown {
  /** Services that have not ended, though all their descendants have. */
  readonly unused = new Set<NodeState>();
  /** Teardowns whose turn has come. The caller takes them out. */
  readonly due = new Set<NodeState>();
  /** Leases that must come down before their node starts anew. */
  private readonly outdated = new Set<NodeState>();
  private readonly vertices = new Map<string, Vertex>();
  private readonly withDescendants: ReadonlySet<string> = new Set();

  constructor(private readonly state: RunState) {
    for (const node of state.nodes.values()) if (isOutdated(state, node)) this.outdated.add(node);
    if (!jobsOf(state.plan).some((job) => job.work.service || isTeardown(job))) return;
    const plan = withoutTeardowns(state.plan);
    const dependents = dependentsOf(plan);
    for (const { id, needs } of plan.nodes)
      this.vertices.set(id, { id, needs, users: dependents.get(id)?.length ?? 0, isDown: false });
    // A `manual` node that was not asked for is as good as not there.
    const users = jobsOf(plan).filter(({ id, work }) => !work.manual || !isDeselected(state.nodes.get(id)));
    this.withDescendants = ancestorsOf(plan, users);
    for (const vertex of this.vertices.values()) this.check(vertex);
  }

  /** Whether a service is there only for the nodes after it. */
  isForOthers({ job }: NodeState): boolean {
    return this.withDescendants.has(job.id) && !isKeptUp(this.state, job);
  }

  /** The outdated leases whose turn has come. They too come down in reverse order, but wait for no pending node. */
  toMakeRoom(): NodeState[] {
    const { state, outdated } = this;
    for (const node of outdated) if (!isOutdated(state, node)) outdated.delete(node);
    if (outdated.size === 0) return [];
    // A service that stays would never end, so it holds nothing up.
    const working = liveAttempts(state).filter(({ attempt }) => !attempt.work.service || attempt.stopping);
    const users = [...this.comingDown(), ...working.map(({ node }) => node)];
    const inUse = ancestorsOf(
      state.plan,
      users.map(({ job }) => job),
    );
    return [...outdated].filter(({ job }) => !inUse.has(job.id));
  }

  /** The outdated leases that are not down yet, and are not stuck either. */
  comingDown(): NodeState[] {
    return [...this.outdated].filter((node) => {
      const teardown = teardownOf(this.state, node.job.id);
      return liveAttempt(node) !== undefined || (teardown !== undefined && !hasEnded(teardown));
    });
  }

  notice({ job }: NodeState): void {
    const vertex = this.vertices.get(job.tearsDown ?? job.id);
    if (vertex) this.check(vertex);
  }

  private check(first: Vertex): void {
    const toCheck = [first];
    for (const vertex of toCheck) {
      if (vertex.users > 0 || vertex.isDown || !this.windDown(vertex)) continue;
      vertex.isDown = true;
      for (const id of vertex.needs) {
        const need = this.vertices.get(id);
        if (need && --need.users === 0) toCheck.push(need);
      }
    }
  }

  /** Returns whether nothing of it is left. */
  private windDown({ id }: Vertex): boolean {
    const node = this.state.nodes.get(id);
    if (!node) return true;
    if (node.job.work.service) this.unused[hasEnded(node) ? "delete" : "add"](node);
    if (!hasEnded(node)) return false;
    const teardown = teardownOf(this.state, id);
    if (teardown?.progress.status === "pending") this.due.add(teardown);
    return !teardown || hasEnded(teardown);
  }
}
