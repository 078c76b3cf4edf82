// Tracks which nodes have nothing left to wait for: their dependencies and, with phases, the phases before theirs.

import { writtenId } from "../../plan/foreach/instances.ts";
import type { PlanNode } from "../../plan/plan.ts";
import { isTeardown } from "../../plan/teardowns.ts";
import { isServing } from "../model/leases.ts";
import { hasEnded, type NodeState, type RunState } from "../model/state.ts";
import { startingRanks } from "./durations.ts";
import { type Fate, fateOf, type Inflow, outflowOf, takeIn } from "./may-start.ts";

interface Vertex extends Inflow {
  readonly planned: PlanNode;
  /** Undefined for a marker. */
  readonly node: NodeState | undefined;
  readonly rank: number;
  readonly dependents: Vertex[];
  /** The `on` of the edges into it, by their tails. */
  readonly on: ReadonlyMap<string, string> | undefined;
  /** Dependencies that have not ended, or that still wait for their own. So order passes through a skipped node. */
  unsettled: number;
  hasEnded: boolean;
  /** It is left out, which the state may not have taken in yet. */
  fate?: Fate;
}

export class Readiness {
  /** The lowest phase that has not ended. */
  phase = 1;
  private readonly vertices = new Map<string, Vertex>();
  private readonly unendedInPhase: number[] = [];
  private readonly heldForPhase: NodeState[][] = [];
  private readonly unblocked: Vertex[] = [];

  constructor(private readonly state: RunState) {
    const ranks = startingRanks(state);
    // An instance also waits for its list, while that is to be made again.
    const waitsOf = (planned: PlanNode) => {
      const list = writtenId(planned);
      return list !== planned.id && state.nodes.has(list) ? [...planned.needs, list] : planned.needs;
    };
    for (const [index, planned] of state.plan.nodes.entries()) {
      const [id, needs] = [planned.id, waitsOf(planned)];
      const node = state.nodes.get(id);
      // A teardown has no place in this order: `Winddown` tells when its turn comes.
      const isPast = !node || hasEnded(node) || isServing(node) || isTeardown(node.job);
      const rank = ranks[index] ?? 0;
      const on = node?.job.on && new Map(node.job.on);
      const vertex = { planned, node, rank, on, dependents: [], unsettled: needs.length, hasEnded: isPast };
      this.vertices.set(id, vertex);
      if (needs.length === 0) this.unblocked.push(vertex);
      if (node) this.countInPhase(node, isPast ? 0 : 1);
    }
    for (const vertex of this.vertices.values())
      for (const need of waitsOf(vertex.planned)) this.vertex(need).dependents.push(vertex);
  }

  rankOf({ job }: NodeState): number {
    return this.vertex(job.id).rank;
  }

  inflowOf({ job }: NodeState): Inflow {
    return this.vertex(job.id);
  }

  hasEnded({ job }: NodeState): boolean {
    return this.vertex(job.id).hasEnded;
  }

  end(node: NodeState, fate?: Fate): void {
    const vertex = this.vertex(node.job.id);
    if (vertex.hasEnded) return;
    vertex.fate = fate;
    vertex.hasEnded = true;
    this.countInPhase(node, -1);
    if (vertex.unsettled === 0) this.settle(vertex);
  }

  /** For a node that is pending again. */
  reconsider({ job }: NodeState): void {
    const vertex = this.vertex(job.id);
    if (vertex.unsettled === 0) this.unblocked.push(vertex);
  }

  /** The nodes that have become ready. The caller may end them as it goes, and then gets their dependents too. */
  *takeReady(): Generator<NodeState> {
    const hasPhases = this.state.options.schedule === "phases";
    for (;;) {
      const vertex = this.unblocked.pop();
      if (vertex?.node && !vertex.hasEnded) {
        const { phase } = vertex.node.job;
        if (hasPhases && phase > this.phase) this.heldForPhase[phase]?.push(vertex.node);
        else yield vertex.node;
      } else if (vertex) this.settle(vertex);
      else if (this.unendedInPhase[this.phase] === 0) yield* this.heldForPhase[++this.phase] ?? [];
      else return;
    }
  }

  private settle(vertex: Vertex): void {
    const fate = (node: NodeState) => this.vertices.get(node.job.id)?.fate ?? fateOf(node);
    const outflow = outflowOf(this.state, vertex.planned, vertex, fate);
    for (const dependent of vertex.dependents.splice(0)) {
      takeIn(dependent, dependent.planned, dependent.on?.get(vertex.planned.id), outflow);
      if (--dependent.unsettled === 0) this.unblocked.push(dependent);
    }
  }

  private countInPhase({ job: { phase } }: NodeState, change: number): void {
    this.unendedInPhase[phase] = (this.unendedInPhase[phase] ?? 0) + change;
    this.heldForPhase[phase] ??= [];
  }

  private vertex(id: string): Vertex {
    const vertex = this.vertices.get(id);
    if (!vertex) throw new Error(`node "${id}" is not in the plan`);
    return vertex;
  }
}
