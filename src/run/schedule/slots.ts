// Hands out slots and places in pools to the nodes that wait for them, most urgent first.
import { Heap } from "../../system/heap.ts";
import type { NodeState, RunState } from "../model/state.ts";

/** What was set up may cost money, so a teardown goes first, and even in a pause. */
export const TEARDOWN_RANK = -2;
/** Work that is under way goes before work that is not. */
export const UNDER_WAY_RANK = -1;
/** For a node that has just given its slot back. The last to do so is first, or two could take it from each other for ever. */
export const returningRank = (turn: number) => UNDER_WAY_RANK + 0.25 / turn;
/** For a node whose turn came while too few slots were free. Else lighter ones could take each slot as it comes free. */
const RESERVED_RANK = -0.5;

export class Slots {
  private readonly holders = new Set<NodeState>();
  private used = 0;
  private readonly poolSizes: Map<string, number>;
  private readonly poolUse = new Map<string, number>();
  private readonly ranks = new Map<NodeState, number>();
  private readonly line = new Heap<NodeState>();
  /** By pool: nodes that reached the head of the line while it was full. */
  private readonly parked = new Map<string, Heap<NodeState>>();

  constructor(private readonly state: RunState) {
    this.poolSizes = new Map(state.plan.pools?.map(({ name, size }) => [name, size]));
  }

  setHolding(node: NodeState, holds: boolean): void {
    if (holds === this.holders.has(node)) return;
    this.holders[holds ? "add" : "delete"](node);
    this.used += this.weightOf(node) * (holds ? 1 : -1);
    const { pool } = node.job.work;
    if (pool !== undefined) this.poolUse.set(pool, (this.poolUse.get(pool) ?? 0) + (holds ? 1 : -1));
  }

  join(node: NodeState, rank: number): void {
    if (!this.ranks.has(node)) this.line.push(rank, node);
    this.ranks.set(node, rank);
  }

  /** Gives out all that is free. Nodes that no longer want a slot leave the line. Those behind `lastRank` stay in it. */
  grant(wantsSlot: (node: NodeState) => boolean, lastRank: number): NodeState[] {
    const granted: NodeState[] = [];
    while (this.used < this.state.options.max_parallel) {
      const line = this.mostUrgentLine();
      const node = (line.lowestKey ?? Infinity) <= lastRank ? line.pop() : undefined;
      if (!node) break;
      const { pool } = node.job.work;
      if (pool !== undefined && this.isFull(pool)) {
        this.park(node, pool);
        continue;
      }
      const rank = this.ranks.get(node) ?? 0;
      this.ranks.delete(node);
      if (!wantsSlot(node)) continue;
      if (this.used + this.weightOf(node) > this.state.options.max_parallel) {
        this.join(node, Math.min(rank, RESERVED_RANK));
        break;
      }
      this.setHolding(node, true);
      granted.push(node);
    }
    return granted;
  }

  private weightOf({ job }: NodeState): number {
    return Math.min(job.work.slots ?? 1, this.state.options.max_parallel);
  }

  private mostUrgentLine(): Heap<NodeState> {
    let best = this.line;
    for (const [pool, line] of this.parked) {
      if (line.lowestKey === undefined) this.parked.delete(pool);
      else if (!this.isFull(pool) && line.lowestKey < (best.lowestKey ?? Infinity)) best = line;
    }
    return best;
  }

  private park(node: NodeState, pool: string): void {
    const line = this.parked.get(pool) ?? new Heap();
    line.push(this.ranks.get(node) ?? 0, node);
    this.parked.set(pool, line);
  }

  private isFull(pool: string): boolean {
    return (this.poolUse.get(pool) ?? 0) >= (this.poolSizes.get(pool) ?? 1);
  }
}
