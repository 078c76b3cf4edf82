// A set-up that is started anew is empty. This finds the finished nodes that had filled it for a node that is to run.
// In `db -> load -> export`, an export that runs against a new db would otherwise succeed on no rows. Pure.

import { ancestorsOf, inOrder } from "../../plan/graph.ts";
import { isOnlyAGate, type Job, runsTask } from "../../plan/plan.ts";
import type { Rerun } from "../model/events.ts";
import { setsUp } from "../model/leases.ts";
import { type NodeState, type RunState, showsResult } from "../model/state.ts";

const isInWorktree = ({ work }: Job) => runsTask(work) && work.sandbox === "worktree";
const isFilledByOthers = (node: NodeState) => setsUp(node) && node.job.work.refill !== false;

export class Refills {
  readonly found: Rerun[] = [];
  /** By node, the set-up at or before it that started last. Remembering it keeps a run's starts linear. */
  private readonly seen = new Map<string, { setUp: NodeState | undefined; isEmptied: boolean }>();

  constructor(
    private readonly state: RunState,
    /** Whether it has `generates`, and all of that is there. */
    private readonly hasProducts: (job: Job) => boolean,
    private readonly isToRun: (node: NodeState) => boolean = () => false,
  ) {}

  /** Whether a node before this one has to run first. Those that do are added to `found`. */
  areNeededBy(job: Job): boolean {
    return this.before(job).isEmptied;
  }

  /** The set-up that has started since this node's work at that time of the run's clock, unless that work lies elsewhere. */
  emptiedSince(job: Job, order: number): NodeState | undefined {
    const filled = this.state.nodes.get(job.id)?.result?.evidence?.filled;
    const empties = (each: NodeState | undefined) =>
      this.startOf(each) > order && (!each?.lease || this.isToRun(each) || !filled?.includes(each.lease.origin.window));
    let { setUp } = this.before(job);
    // It has filled the latest set-up in the run that this shares it with. That says nothing of the others.
    if (setUp && this.startOf(setUp) > order && !empties(setUp))
      setUp = [...ancestorsOf(this.state.plan, [job])]
        .map((id) => this.state.nodes.get(id))
        .find((each) => each && isFilledByOthers(each) && empties(each));
    const hasEmptied = setUp && empties(setUp);
    return hasEmptied && !isOnlyAGate(job.work) && !isInWorktree(job) && !this.hasProducts(job) ? setUp : undefined;
  }

  private startOf(setUp: NodeState | undefined): number {
    return setUp && this.isToRun(setUp) ? Infinity : (setUp?.attempts.at(-1)?.order ?? 0);
  }

  private inherited(needs: readonly string[]) {
    const all = needs.flatMap((id) => this.seen.get(id) ?? []);
    const later = (one: NodeState | undefined, other: NodeState | undefined) =>
      this.startOf(other) > this.startOf(one) ? other : one;
    return {
      setUp: all.map(({ setUp }) => setUp).reduce(later, undefined),
      isEmptied: all.some((each) => each.isEmptied),
    };
  }

  private before(job: Job) {
    for (const { id, needs } of inOrder(this.state.plan, job.needs, this.seen)) {
      const [node, here] = [this.state.nodes.get(id), this.inherited(needs)];
      const isFinished = node && !this.isToRun(node) && showsResult(node);
      const setUp = isFinished && here.setUp && this.emptiedSince(node.job, node.attempts.at(-1)?.order ?? 0);
      if (setUp)
        this.found.push({ node: id, reason: "refill", detail: `${setUp.job.id} is started anew, and is empty` });
      const isLater = node && isFilledByOthers(node) && !setUp;
      if (isLater && this.startOf(node) > this.startOf(here.setUp)) here.setUp = node;
      this.seen.set(id, { setUp: here.setUp, isEmptied: here.isEmptied || !!setUp });
    }
    return this.inherited(job.needs);
  }
}
