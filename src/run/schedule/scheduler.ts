// Decides what happens next: state in, decisions out. It holds no process and reads no clock.

import { isDropped } from "../../plan/foreach/instances.ts";
import { isTeardown } from "../../plan/teardowns.ts";
import { Heap } from "../../system/heap.ts";
import { heldUntil } from "../model/agents.ts";
import type { RunEvent } from "../model/events.ts";
import { isServing, targetOf, teardownOf } from "../model/set-ups.ts";
import {
  failsTheRun,
  holdsSlot,
  isFinal,
  liveAttempt,
  type NodeState,
  nodeOf,
  questionOf,
  type RunState,
} from "../model/state.ts";
import type { Need } from "./handler-needs.ts";
import { HandlerNeeds } from "./handler-needs.ts";
import { Readiness } from "./readiness.ts";
import { Slots, UNDER_WAY_RANK } from "./slots.ts";
import { Winddown } from "./winddown.ts";

export type Decision =
  | { readonly kind: "enter_phase"; readonly phase: number }
  /** `continue` gives an answered node its slot back, and `withdraw` takes a gate's question back. */
  | { readonly kind: "start" | "continue" | "skip" | "withdraw" | "cancel"; readonly node: NodeState }
  /** Its edge has not fired, its list has dropped it, or there is nothing to tear down. */
  | { readonly kind: "pass"; readonly node: NodeState }
  /** Stops a service. The caller may put this off, and is then told again. */
  | { readonly kind: "release"; readonly node: NodeState; readonly reason: "done" | "cancel" | "withdraw" };

export class Scheduler {
  /** The user will not wait for teardowns. */
  isHurried = false;
  private readiness: Readiness;
  private slots: Slots;
  private winddown: Winddown;
  /** Nodes that wait to retry, by when. */
  private sleepers = new Heap<NodeState>();
  /** Nodes that were cancelled as an attempt ended, and would now get another. */
  private readonly barred = new Set<NodeState>();
  /** Nodes that would have started, had their agent not been at its limit. */
  private readonly limited = new Set<NodeState>();
  /** Nodes that would have started, had their last teardown been over. */
  private readonly beingTornDown = new Set<NodeState>();
  /** Services that must run anew. Unlike other nodes, they would never end by themselves. */
  private readonly outdated = new Set<NodeState>();
  private readonly handlerNeeds: HandlerNeeds;
  /** What the stop does not keep from starting, as of this decision. */
  private spared: ReadonlyMap<NodeState, Need> = new Map();
  /** Nodes that would have started, had it been known that a handler needs them. */
  private readonly standingBy = new Set<NodeState>();
  private enteredPhase = 0;
  private firstFailedPhase = Infinity;
  private hasNewFailure = false;
  private hasLostService = false;

  constructor(private readonly state: RunState) {
    this.readiness = new Readiness(state);
    this.slots = new Slots(state);
    this.winddown = new Winddown(state);
    this.handlerNeeds = new HandlerNeeds(state);
    this.noticeAll();
  }

  /** When to decide again, even if nothing happens. */
  get wakeAt(): number | undefined {
    let at = this.sleepers.lowestKey ?? Infinity;
    for (const { job } of this.limited) at = Math.min(at, heldUntil(this.state, job));
    return at < Infinity && !this.state.cancelledBy ? at : undefined;
  }

  /** Call it with each event, once the state has taken it in. */
  observe(event: RunEvent): void {
    if (!("node" in event)) return;
    const node = nodeOf(this.state, event.node);
    const isDown = node.progress.status === "pending" || node.progress.status === "failed" || failsTheRun(node);
    if (node.job.work.service && isDown && this.readiness.hasEnded(node)) this.hasLostService = true;
    this.notice(node);
  }

  /** The caller must carry these out before it asks again. It asks at once, if one of them ended a node. */
  decide(now: number): Decision[] {
    if (this.hasLostService) this.startOver();
    const { byStatus, cancelledBy, options } = this.state;
    const isCancelled = (node: NodeState) =>
      !isTeardown(node.job) || (this.isHurried && targetOf(this.state, node)?.isSetUp);
    const cancelled = cancelledBy ? [...byStatus.pending].filter(isCancelled) : [...this.barred];
    // Alone, since a cancelled node counts as a failure, and what follows depends on that.
    if (cancelled.length > 0) return cancelled.map((node) => ({ kind: "cancel", node }));
    const decisions = [...this.windDown(), ...(cancelledBy ? [] : this.lineUp(now))];
    const mayStart = (node: NodeState) => {
      if (!this.isPending(node)) return false;
      if (this.spared.get(node) === "perhaps") {
        this.standingBy.add(node);
        return false;
      }
      const owed = this.teardownBefore(node);
      if (owed) this.slots.join(owed, UNDER_WAY_RANK);
      if (this.isBeingTornDown(node)) this.beingTornDown.add(node);
      else if (heldUntil(this.state, node.job) > now) this.limited.add(node);
      else return true;
      return false;
    };
    const withdrawn = cancelledBy ? new Set<NodeState>() : this.gatesToWithdraw();
    for (const node of withdrawn) decisions.push({ kind: "withdraw", node });
    const mayContinue = (node: NodeState) => questionOf(node)?.answer !== undefined && !withdrawn.has(node);
    // A node that is under way goes on in a pause, and the others keep their place.
    const lowestRank = this.state.isPaused || cancelledBy ? UNDER_WAY_RANK : Infinity;
    for (const node of this.slots.grant((each) => mayStart(each) || mayContinue(each), lowestRank)) {
      if (options.schedule === "phases" && this.enteredPhase !== this.readiness.phase && !isTeardown(node.job)) {
        this.enteredPhase = this.readiness.phase;
        decisions.push({ kind: "enter_phase", phase: this.enteredPhase });
      }
      decisions.push({ kind: this.isPending(node) ? "start" : "continue", node });
    }
    return decisions;
  }

  /** Puts in line for a slot the nodes whose turn has come, and skips those that are not to run. */
  private lineUp(now: number): Decision[] {
    const { byStatus, options } = this.state;
    const decisions: Decision[] = [];
    const join = (node: NodeState) => this.slots.join(node, this.readiness.rankOf(node));
    const leaveOut = (kind: "skip" | "pass", node: NodeState) => {
      decisions.push({ kind, node });
      this.readiness.end(node, kind === "skip");
    };
    if (this.firstFailedPhase < Infinity && options.on_failure === "stop") {
      this.spared = this.handlerNeeds.now((node) => this.isStoppedByRule(node));
      const isHeld = ({ job }: NodeState) => options.schedule === "phases" && job.phase > this.readiness.phase;
      for (const node of this.hasNewFailure ? byStatus.pending : this.handlerNeeds.candidates)
        if (this.isPending(node) && !isHeld(node) && this.isStopped(node)) leaveOut("skip", node);
    }
    this.hasNewFailure = false;
    for (const node of this.readiness.takeReady()) {
      if (!this.isPending(node)) continue;
      const retryAt = node.progress.status === "pending" ? node.progress.retryAt : undefined;
      const isUncalled = node.job.on && !node.isDemanded && !this.readiness.edgesOf(node).haveFired;
      if (isUncalled || isDropped(node.job)) leaveOut("pass", node);
      else if (this.isStopped(node)) leaveOut("skip", node);
      else if (retryAt !== undefined) this.sleepers.push(retryAt, node);
      else join(node);
    }
    while ((this.sleepers.lowestKey ?? Infinity) <= now) {
      const node = this.sleepers.pop();
      if (node) join(node);
    }
    const rejoin = (held: Set<NodeState>, isFree: (node: NodeState) => boolean) => {
      for (const node of held) if (isFree(node) && held.delete(node)) join(node);
    };
    rejoin(this.standingBy, (node) => this.spared.get(node) !== "perhaps");
    rejoin(this.limited, (node) => !this.isPending(node) || heldUntil(this.state, node.job) <= now);
    rejoin(this.beingTornDown, (node) => !this.isBeingTornDown(node) || this.teardownBefore(node) !== undefined);
    return decisions;
  }

  /** Stops the services, and lines up the teardowns, of what nobody needs any more. */
  private windDown(): Decision[] {
    const decisions: Decision[] = [];
    for (const node of new Set([...this.winddown.unused, ...this.outdated])) {
      const reason = this.reasonToRelease(node);
      if (reason) decisions.push({ kind: "release", node, reason });
    }
    for (const node of this.winddown.due) {
      if (node.progress.status !== "pending") continue;
      if (targetOf(this.state, node)?.isSetUp || node.isDemanded) this.slots.join(node, UNDER_WAY_RANK);
      else decisions.push({ kind: "pass", node });
    }
    this.winddown.due.clear();
    return decisions;
  }

  private reasonToRelease(node: NodeState): "done" | "cancel" | "withdraw" | undefined {
    const { cancelledBy, options } = this.state;
    const attempt = liveAttempt(node);
    if (!attempt || attempt.stopping || node.progress.status !== "running") return undefined;
    if (attempt.isOutdated) return "withdraw";
    if (attempt.isReady && this.winddown.hasDescendants(node)) return "done";
    if (cancelledBy) return "cancel";
    const hasRunStopped = options.on_failure === "stop" && this.firstFailedPhase < Infinity;
    if (!hasRunStopped || node.isDemanded || node.job.work.always || node.job.on) return undefined;
    return attempt.isReady ? "done" : "withdraw";
  }

  /** Nodes that had a service to use no longer have, and `Readiness` cannot take that back. */
  private startOver(): void {
    this.hasLostService = false;
    this.readiness = new Readiness(this.state);
    this.slots = new Slots(this.state);
    this.sleepers = new Heap();
    this.limited.clear();
    this.standingBy.clear();
    this.beingTornDown.clear();
    this.winddown = new Winddown(this.state);
    this.noticeAll();
  }

  private noticeAll(): void {
    for (const node of this.state.nodes.values())
      if (node.attempts.at(-1)?.isLast || node.progress.status !== "pending") this.notice(node);
  }

  private notice(node: NodeState): void {
    this.slots.setHolding(node, holdsSlot(node));
    if (questionOf(node)?.answer !== undefined) this.slots.join(node, UNDER_WAY_RANK);
    if (node.progress.status === "pending") this.readiness.reconsider(node);
    this.barred[node.progress.status === "pending" && node.attempts.at(-1)?.isLast ? "add" : "delete"](node);
    if (node.job.work.service) this.outdated[liveAttempt(node)?.isOutdated ? "add" : "delete"](node);
    if (isFinal(node) || isServing(node)) this.readiness.end(node);
    this.winddown.notice(node);
    if (failsTheRun(node) && node.job.phase < this.firstFailedPhase) {
      this.firstFailedPhase = node.job.phase;
      this.hasNewFailure = true;
    }
  }

  private isPending(node: NodeState): boolean {
    return node.progress.status === "pending" && (isTeardown(node.job) || !this.readiness.hasEnded(node));
  }

  /** The teardown of its last set-up, while that has still to start. */
  private teardownBefore({ job, owesTeardown }: NodeState): NodeState | undefined {
    const teardown = owesTeardown ? teardownOf(this.state, job.id) : undefined;
    return teardown?.progress.status === "pending" ? teardown : undefined;
  }

  private isBeingTornDown(node: NodeState): boolean {
    const teardown = teardownOf(this.state, node.job.id);
    return teardown !== undefined && (liveAttempt(teardown) ?? this.teardownBefore(node)) !== undefined;
  }

  /** Whether a failure keeps this node's command from starting. */
  private isStopped(node: NodeState): boolean {
    return this.spared.has(node) ? this.readiness.edgesOf(node).isBlocked : this.isStoppedByRule(node);
  }

  private isStoppedByRule(node: NodeState): boolean {
    const { on_failure, schedule } = this.state.options;
    const { phase, work, on } = node.job;
    if (work.always || on_failure === "continue" || isTeardown(node.job)) return false;
    if (on) return this.readiness.edgesOf(node).isBlocked;
    // A person's retry overrides the failures of others, but not a lack of what the node needs.
    if (node.isDemanded) return this.readiness.edgesOf(node).isBlocked || this.readiness.isAfterFailure(node);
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

/** Whether carrying it out ends a node, which may be the last user of a service or a set-up. */
export const endsANode = ({ kind }: Decision) => kind === "cancel" || kind === "skip" || kind === "pass";
