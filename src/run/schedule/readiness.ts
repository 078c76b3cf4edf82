// Tracks which nodes have nothing left to wait for: their dependencies and, with phases, the phases before theirs.

import type { EdgeCondition } from "../../plan/plan.ts";
import { isTeardown } from "../../plan/teardowns.ts";
import { isServing } from "../model/set-ups.ts";
import { failsTheRun, isFinal, isSkippedFor, type NodeState, type RunState } from "../model/state.ts";
import { startingRanks } from "./durations.ts";

interface Vertex {
  /** Undefined for a marker. */
  readonly node: NodeState | undefined;
  readonly rank: number;
  readonly dependents: Vertex[];
  /** Dependencies that have not ended, or that still wait for their own. So order passes through a skipped node. */
  unsettled: number;
  hasEnded: boolean;
  isAfterFailure: boolean;
  /** The `on` of the edges into it, by their tails. */
  readonly on: ReadonlyMap<string, EdgeCondition[1]> | undefined;
  readonly id: string;
  /** It is the marker that comes after an inner plan. */
  readonly isPlan: boolean;
  /** An edge with `on=failure` has fired. For a marker, any edge comes from a failure. */
  followsFailure?: boolean;
  /** An edge without `on` comes from a failure, or from a node that one has stopped. */
  isBlocked?: boolean;
  /** A failure stops it, which the state may not have taken in yet. */
  isSkipped?: boolean;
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
    for (const [index, planned] of state.plan.nodes.entries()) {
      const { id, needs } = planned;
      const isPlan = planned.marker && planned.plan !== undefined;
      const node = state.nodes.get(id);
      // A teardown has no place in this order: `Winddown` tells when its turn comes.
      const hasEnded = !node || isFinal(node) || isServing(node) || isTeardown(node.job);
      const rank = ranks[index] ?? 0;
      const on = node?.job.on && new Map(node.job.on);
      const vertex = {
        id,
        isPlan,
        node,
        rank,
        on,
        dependents: [],
        unsettled: needs.length,
        hasEnded,
        isAfterFailure: false,
      };
      this.vertices.set(id, vertex);
      if (needs.length === 0) this.unblocked.push(vertex);
      if (node) this.countInPhase(node, hasEnded ? 0 : 1);
    }
    for (const { id, needs } of state.plan.nodes) {
      for (const need of needs) this.vertex(need).dependents.push(this.vertex(id));
    }
  }

  rankOf({ job }: NodeState): number {
    return this.vertex(job.id).rank;
  }

  isAfterFailure({ job }: NodeState): boolean {
    return this.vertex(job.id).isAfterFailure;
  }

  /** For a node with `on` edges, once it is ready. */
  edgesOf({ job }: NodeState): { haveFired: boolean; isBlocked: boolean } {
    const { followsFailure = false, isBlocked = false } = this.vertex(job.id);
    return { haveFired: followsFailure || !job.on?.some(([, on]) => on === "failure"), isBlocked };
  }

  hasEnded({ job }: NodeState): boolean {
    return this.vertex(job.id).hasEnded;
  }

  end(node: NodeState, isSkipped = false): void {
    const vertex = this.vertex(node.job.id);
    if (vertex.hasEnded) return;
    vertex.isSkipped = isSkipped;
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
    const passesFailure = vertex.isAfterFailure || (vertex.node !== undefined && failsTheRun(vertex.node));
    const { node } = vertex;
    if (vertex.isPlan) {
      const { failed, cancelled } = this.state.byStatus;
      vertex.followsFailure = [...failed, ...cancelled].some(({ job }) => job.id.startsWith(`${vertex.id}/`));
    }
    const hasFailed = node ? node.progress.status === "failed" || failsTheRun(node) : vertex.followsFailure;
    const blocks = node ? failsTheRun(node) || isSkippedFor(node, "upstream") || vertex.isSkipped : vertex.isBlocked;
    for (const dependent of vertex.dependents.splice(0)) {
      const on = dependent.on?.get(vertex.id);
      if (hasFailed && (on === "failure" || !dependent.node)) dependent.followsFailure = true;
      if (blocks && !on) dependent.isBlocked = true;
      dependent.isAfterFailure ||= passesFailure;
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
