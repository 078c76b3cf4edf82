// Decides what happens next: state in, decisions out. It holds no process and reads no clock.

import { Heap } from "../../system/heap.ts";
import { heldUntil } from "../model/agents.ts";
import type { RunEvent } from "../model/events.ts";
import { failsTheRun, holdsSlot, isFinal, type NodeState, nodeOf, questionOf, type RunState } from "../model/state.ts";
import { Readiness } from "./readiness.ts";
import { Slots } from "./slots.ts";

export type Decision =
  | { readonly kind: "enter_phase"; readonly phase: number }
  /** `continue` gives an answered node its slot back, and `withdraw` takes a gate's question back. */
  | { readonly kind: "start" | "continue" | "skip" | "withdraw" | "cancel"; readonly node: NodeState };

/** Work that is under way goes before work that is not. */
const ANSWERED_RANK = -1;

export class Scheduler {
  private readonly readiness: Readiness;
  private readonly slots: Slots;
  /** Nodes that wait to retry, by when. */
  private readonly sleepers = new Heap<NodeState>();
  /** Nodes that were cancelled as an attempt ended, and would now get another. */
  private readonly barred = new Set<NodeState>();
  /** Nodes that would have started, had their agent not been at its limit. */
  private readonly limited = new Set<NodeState>();
  private enteredPhase = 0;
  private firstFailedPhase = Infinity;
  private hasNewFailure = false;

  constructor(private readonly state: RunState) {
    this.readiness = new Readiness(state);
    this.slots = new Slots(state);
    for (const node of state.nodes.values())
      if (node.attempts.at(-1)?.isLast || node.progress.status !== "pending") this.notice(node);
  }

  /** When to decide again, even if nothing happens. */
  get wakeAt(): number | undefined {
    let at = this.sleepers.lowestKey ?? Infinity;
    for (const { job } of this.limited) at = Math.min(at, heldUntil(this.state, job));
    return at < Infinity ? at : undefined;
  }

  /** Call it with each event, once the state has taken it in. */
  observe(event: RunEvent): void {
    if ("node" in event) this.notice(nodeOf(this.state, event.node));
  }

  /** The caller must carry these out before it asks again. */
  decide(now: number): Decision[] {
    const { byStatus, cancelledBy, options } = this.state;
    if (cancelledBy) return [...byStatus.pending].map((node) => ({ kind: "cancel", node }));
    // Alone, since a cancelled node counts as a failure, and what follows depends on that.
    if (this.barred.size > 0) return [...this.barred].map((node) => ({ kind: "cancel", node }));
    const decisions: Decision[] = [];
    const isPending = (node: NodeState) => node.progress.status === "pending" && !this.readiness.hasEnded(node);
    const skip = (node: NodeState) => {
      decisions.push({ kind: "skip", node });
      this.readiness.end(node);
    };
    if (this.hasNewFailure && options.on_failure === "stop") {
      const isHeld = ({ job }: NodeState) => options.schedule === "phases" && job.phase > this.readiness.phase;
      for (const node of byStatus.pending) if (!isHeld(node) && this.isStopped(node)) skip(node);
    }
    this.hasNewFailure = false;
    for (const node of this.readiness.takeReady()) {
      if (!isPending(node)) continue;
      const retryAt = node.progress.status === "pending" ? node.progress.retryAt : undefined;
      if (this.isStopped(node)) skip(node);
      else if (retryAt !== undefined) this.sleepers.push(retryAt, node);
      else this.slots.join(node, this.readiness.rankOf(node));
    }
    while ((this.sleepers.lowestKey ?? Infinity) <= now) {
      const node = this.sleepers.pop();
      if (node) this.slots.join(node, this.readiness.rankOf(node));
    }
    for (const node of this.limited) {
      if (isPending(node) && heldUntil(this.state, node.job) > now) continue;
      this.limited.delete(node);
      this.slots.join(node, this.readiness.rankOf(node));
    }
    const mayStart = (node: NodeState) => {
      if (isPending(node) && heldUntil(this.state, node.job) > now) this.limited.add(node);
      return isPending(node) && !this.limited.has(node);
    };
    const withdrawn = this.gatesToWithdraw();
    for (const node of withdrawn) decisions.push({ kind: "withdraw", node });
    const mayContinue = (node: NodeState) => questionOf(node)?.answer !== undefined && !withdrawn.has(node);
    // A node that is under way goes on in a pause, and the others keep their place.
    const lowestRank = this.state.isPaused ? ANSWERED_RANK : Infinity;
    for (const node of this.slots.grant((each) => mayStart(each) || mayContinue(each), lowestRank)) {
      if (options.schedule === "phases" && this.enteredPhase !== this.readiness.phase) {
        this.enteredPhase = this.readiness.phase;
        decisions.push({ kind: "enter_phase", phase: this.enteredPhase });
      }
      decisions.push({ kind: isPending(node) ? "start" : "continue", node });
    }
    return decisions;
  }

  private notice(node: NodeState): void {
    this.slots.setHolding(node, holdsSlot(node));
    if (questionOf(node)?.answer !== undefined) this.slots.join(node, ANSWERED_RANK);
    if (node.progress.status === "pending") this.readiness.reconsider(node);
    this.barred[node.progress.status === "pending" && node.attempts.at(-1)?.isLast ? "add" : "delete"](node);
    if (isFinal(node)) this.readiness.end(node);
    if (failsTheRun(node) && node.job.phase < this.firstFailedPhase) {
      this.firstFailedPhase = node.job.phase;
      this.hasNewFailure = true;
    }
  }

  /** Whether a failure keeps this node's command from starting. */
  private isStopped(node: NodeState): boolean {
    const { on_failure, schedule } = this.state.options;
    const { phase, work } = node.job;
    if (work.always || node.isDemanded || on_failure === "continue") return false;
    if (on_failure === "keep_going") return this.readiness.isAfterFailure(node);
    if (schedule === "eager") return this.firstFailedPhase < Infinity;
    // The phase with the failure finishes, but nobody is asked to approve more of it.
    const needsApproval = work.approve !== undefined && !node.isApproved;
    return this.firstFailedPhase < phase || (this.firstFailedPhase === phase && needsApproval);
  }

  /** Also one that a resume found outdated: its answer would start the old command. */
  private gatesToWithdraw(): Set<NodeState> {
    const isMoot = (node: NodeState) => this.isStopped(node) || node.attempts.at(-1)?.isOutdated;
    return new Set([...this.state.byStatus.waiting].filter((node) => questionOf(node)?.isGate && isMoot(node)));
  }
}
