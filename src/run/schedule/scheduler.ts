// Decides what happens next: state in, decisions out. It holds no process and reads no clock.

import { isDropped } from "../../plan/foreach/instances.ts";
import { ancestorsOf } from "../../plan/graph.ts";
import { isSetUp } from "../../plan/plan.ts";
import { isTeardown } from "../../plan/teardowns.ts";
import { Heap } from "../../system/heap.ts";
import type { RunEvent } from "../model/events.ts";
import { isServing, owedBy, targetOf } from "../model/leases.ts";
import type { NodeState, RunState } from "../model/state.ts";
import { failsTheRun, hasEnded, holdsSlot, liveAttempt, nodeOf, questionOf } from "../model/state.ts";
import { HandlerNeeds, isStopped, type Leave, mayStart, type Need } from "./may-start.ts";
import { Readiness } from "./readiness.ts";
import { Winddown } from "./winddown.ts";

export type Decision =
  | { readonly kind: "enter_phase"; readonly phase: number }
  | { readonly kind: "start"; readonly node: NodeState }
  /** `continue` gives an answered node its slot back, and `withdraw` takes a gate's question back. */
  | { readonly kind: "continue" | "skip" | "withdraw" | "cancel"; readonly node: NodeState }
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
  /** Nodes that were put off, by until when. */
  private sleepers = new Heap<NodeState>();
  /** Nodes that were cancelled as an attempt ended, and would now get another. */
  private readonly barred = new Set<NodeState>();
  /** Nodes whose turn has come, and that wait for something else. Each decision asks about them again. */
  private readonly waiting = new Set<NodeState>();
  private returning: NodeState | undefined;
  private turns = 0;
  private wakeWaitingAt = Infinity;
  private readonly handlerNeeds: HandlerNeeds;
  /** What the stop does not keep from starting, as of this decision. */
  private spared: ReadonlyMap<NodeState, Need> = new Map();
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
    const at = Math.min(this.sleepers.lowestKey ?? Infinity, this.wakeWaitingAt);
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

  isAfterFailure(node: NodeState): boolean {
    return this.readiness.inflowOf(node).isAfterFailure === true;
  }

  /** For a start that the caller has not carried out. The node gives up its slot. Without a time, it is first in line. */
  putOff(node: NodeState, until?: number): void {
    if (node.progress.status !== "pending") return;
    this.slots.setHolding(node, false);
    this.sleepers.push(until ?? 0, node);
    if (until === undefined) this.returning = node;
  }

  /** The caller must carry these out before it asks again. It asks at once, if one of them ended a node. */
  decide(now: number): Decision[] {
    if (this.hasLostService) this.startOver();
    const { byStatus, cancelledBy, options } = this.state;
    const isCancelled = (node: NodeState) => !isTeardown(node.job) || (this.isHurried && this.isOwed(node));
    const cancelled = cancelledBy ? [...byStatus.pending].filter(isCancelled) : [...this.barred];
    // Alone, since a cancelled node counts as a failure, and what follows depends on that.
    if (cancelled.length > 0) return cancelled.map((node) => ({ kind: "cancel", node }));
    const decisions = [...this.windDown(), ...(cancelledBy ? [] : this.lineUp(now))];
    // What held when a node got in line may not hold when its slot is free.
    const isStillFree = (node: NodeState) => {
      if (!this.isPending(node)) return false;
      const leave = this.leaveOf(node, now);
      if (leave.kind !== "start") this.keepWaiting(node, leave);
      return leave.kind === "start";
    };
    const withdrawn = cancelledBy ? new Set<NodeState>() : this.gatesToWithdraw();
    for (const node of withdrawn) decisions.push({ kind: "withdraw", node });
    const mayContinue = (node: NodeState) => questionOf(node)?.answer !== undefined && !withdrawn.has(node);
    // In a pause, the others keep their place.
    const lowestRank = cancelledBy ? UNDER_WAY_RANK : this.state.isPaused ? TEARDOWN_RANK : Infinity;
    for (const node of this.slots.grant((each) => isStillFree(each) || mayContinue(each), lowestRank)) {
      if (options.schedule === "phases" && this.enteredPhase !== this.readiness.phase && !isTeardown(node.job)) {
        this.enteredPhase = this.readiness.phase;
        decisions.push({ kind: "enter_phase", phase: this.enteredPhase });
      }
      decisions.push(this.isPending(node) ? { kind: "start", node } : { kind: "continue", node });
    }
    return decisions;
  }

  /** Puts in line for a slot the nodes whose turn has come, and skips those that are not to run. */
  private lineUp(now: number): Decision[] {
    const { byStatus, options } = this.state;
    const decisions: Decision[] = [];
    const leaveOut = (kind: "skip" | "pass", node: NodeState) => {
      decisions.push({ kind, node });
      this.readiness.end(node, kind === "skip" ? "stopped" : isDropped(node.job) ? undefined : "uncalled");
    };
    if (this.firstFailedPhase < Infinity && options.on_failure === "stop") {
      this.spared = this.handlerNeeds.now((node) => this.isStopped(node, this.firstFailedPhase));
      const isHeld = ({ job }: NodeState) => options.schedule === "phases" && job.phase > this.readiness.phase;
      for (const node of this.hasNewFailure ? byStatus.pending : this.handlerNeeds.candidates)
        if (this.isPending(node) && !isHeld(node) && this.isStopped(node)) leaveOut("skip", node);
    }
    this.hasNewFailure = false;
    this.wakeWaitingAt = Infinity;
    while ((this.sleepers.lowestKey ?? Infinity) <= now) {
      const node = this.sleepers.pop();
      if (node) this.readiness.reconsider(node);
    }
    for (const node of this.waiting) this.readiness.reconsider(node);
    this.waiting.clear();
    for (const node of this.readiness.takeReady()) {
      const leave = this.isPending(node) ? this.leaveOf(node, now) : undefined;
      const rank = node === this.returning ? returningRank(++this.turns) : this.readiness.rankOf(node);
      if (leave?.kind === "start") this.slots.join(node, rank);
      else if (leave?.kind === "wait") this.keepWaiting(node, leave);
      else if (leave) leaveOut(leave.kind, node);
    }
    this.returning = undefined;
    return decisions;
  }

  private leaveOf(node: NodeState, now: number): Leave {
    if (isTeardown(node.job)) return { kind: "start" };
    // A build must not write the files of a server that is still running from them.
    const leaving = this.state.options.watch ? this.winddown.comingDown().filter(({ job }) => job.work.service) : [];
    if (
      leaving.length > 0 &&
      !isSetUp(node.job.work) &&
      ancestorsOf(
        this.state.plan,
        leaving.map(({ job }) => job),
      ).has(node.job.id)
    )
      return { kind: "wait" };
    const inflow = this.readiness.inflowOf(node);
    if (!this.spared.has(node)) return mayStart(this.state, node, inflow, this.firstFailedPhase, now);
    if (inflow.lacks) return { kind: "skip" };
    return this.spared.get(node) === "perhaps" ? { kind: "wait" } : mayStart(this.state, node, {}, Infinity, now);
  }

  private keepWaiting(node: NodeState, leave: Leave): void {
    this.waiting.add(node);
    this.wakeWaitingAt = Math.min(this.wakeWaitingAt, leave.kind === "wait" ? (leave.until ?? Infinity) : 0);
  }

  /** Stops the services, and lines up the teardowns, of what nobody needs any more. */
  private windDown(): Decision[] {
    const decisions: Decision[] = [];
    const outdated = this.winddown.toMakeRoom();
    for (const node of new Set([...this.winddown.unused, ...outdated])) {
      const reason = this.reasonToRelease(node);
      if (reason) decisions.push({ kind: "release", node, reason });
    }
    const makingRoom = outdated.flatMap((node) => (liveAttempt(node) ? [] : (owedBy(this.state, node) ?? [])));
    for (const node of new Set([...this.winddown.due, ...makingRoom])) {
      if (node.progress.status !== "pending") continue;
      if (this.isOwed(node)) this.slots.join(node, TEARDOWN_RANK);
      else decisions.push({ kind: "pass", node });
    }
    this.winddown.due.clear();
    return decisions;
  }

  private isOwed(teardown: NodeState): boolean {
    const target = targetOf(this.state, teardown);
    return target !== undefined && owedBy(this.state, target) !== undefined;
  }

  private reasonToRelease(node: NodeState): "done" | "cancel" | "withdraw" | undefined {
    const { cancelledBy, options } = this.state;
    const attempt = liveAttempt(node);
    if (!attempt?.work.service || attempt.stopping || node.progress.status !== "running") return undefined;
    if (attempt.isReady && (attempt.again || this.winddown.isForOthers(node))) return "done";
    if (cancelledBy) return "cancel";
    if (attempt.again) return "withdraw";
    const hasRunStopped = options.on_failure === "stop" && this.firstFailedPhase < Infinity && !options.watch;
    if (!hasRunStopped || node.isDemanded || node.job.work.always || node.job.on) return undefined;
    return attempt.isReady ? "done" : "withdraw";
  }

  /** Nodes that had a service to use no longer have, and `Readiness` cannot take that back. */
  private startOver(): void {
    this.hasLostService = false;
    this.readiness = new Readiness(this.state);
    this.slots = new Slots(this.state);
    this.sleepers = new Heap();
    this.waiting.clear();
    this.winddown = new Winddown(this.state);
    this.noticeAll();
  }

  private noticeAll(): void {
    for (const node of this.state.nodes.values())
      if (node.attempts.at(-1)?.isLast || node.progress.status !== "pending") this.notice(node);
  }

  private notice(node: NodeState): void {
    this.slots.setHolding(node, holdsSlot(node));
    if (questionOf(node)?.answer !== undefined)
      this.slots.join(node, isTeardown(node.job) ? TEARDOWN_RANK : UNDER_WAY_RANK);
    if (node.progress.status === "pending" && !node.progress.heldBy) this.readiness.reconsider(node);
    this.barred[node.progress.status === "pending" && node.attempts.at(-1)?.isLast ? "add" : "delete"](node);
    if (hasEnded(node) || isServing(node)) this.readiness.end(node);
    this.winddown.notice(node);
    if (failsTheRun(node) && node.job.phase < this.firstFailedPhase) {
      this.firstFailedPhase = node.job.phase;
      this.hasNewFailure = true;
    }
  }

  private isPending(node: NodeState): boolean {
    return node.progress.status === "pending" && (isTeardown(node.job) || !this.readiness.hasEnded(node));
  }

  /** Whether a failure keeps this node's command from starting. */
  private isStopped(node: NodeState, failedPhase = this.spared.has(node) ? Infinity : this.firstFailedPhase): boolean {
    return isStopped(this.state, node, this.readiness.inflowOf(node), failedPhase);
  }

  /** Also one that a resume found outdated: its answer would start the old command. */
  private gatesToWithdraw(): Set<NodeState> {
    const isMoot = (node: NodeState) => this.isStopped(node) || node.attempts.at(-1)?.again;
    return new Set([...this.state.byStatus.waiting].filter((node) => questionOf(node)?.isGate && isMoot(node)));
  }
}

// Hands out slots and places in pools to the nodes that wait for them, most urgent first.

/** What was set up may cost money, so a teardown goes first, and even in a pause. */
const TEARDOWN_RANK = -2;
/** Work that is under way goes before work that is not. */
const UNDER_WAY_RANK = -1;
/** For a node that has just given its slot back. The last to do so is first, or two could take it from each other for ever. */
const returningRank = (turn: number) => UNDER_WAY_RANK + 0.25 / turn;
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
