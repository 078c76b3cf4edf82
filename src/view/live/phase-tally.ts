// How far each phase has come, kept up from the events so that no frame walks the plan.

import type { RunEvent } from "../../run/model/events.ts";
import { failsTheRun, hasEnded, type NodeState, nodeOf, type RunState, selectedIn } from "../../run/model/state.ts";

/** These may change any node. */
const SWEEPING: ReadonlySet<RunEvent["type"]> = new Set([
  "plan",
  "expand",
  "retry",
  "skip",
  "change",
  "refill",
] as const);

export class PhaseTally {
  count = 0;
  private readonly phases = new Map<number, Record<"all" | "done" | "failed" | "skipped", Set<NodeState>>>();

  /** By the id of a `foreach` node. */
  private readonly instances = new Map<string, Record<"all" | "succeeded" | "toCome", Set<NodeState>>>();

  constructor(private readonly state: RunState) {
    this.recount();
  }

  notice(event: RunEvent): void {
    if (SWEEPING.has(event.type)) this.recount();
    else if ("node" in event) this.place(nodeOf(this.state, event.node));
  }

  of(phase: number): { total: number; done: number; failed: number; skipped: number } {
    const { all, done, failed, skipped } = this.phases.get(phase) ?? {};
    return { total: all?.size ?? 0, done: done?.size ?? 0, failed: failed?.size ?? 0, skipped: skipped?.size ?? 0 };
  }

  /** How many of the instances beside this one have succeeded, itself included, and how many have yet to start. */
  instancesWith({ job }: NodeState): { total: number; succeeded: number; toCome: number } {
    const { all, succeeded, toCome } = (job.instance && this.instances.get(job.instance.of)) ?? {};
    return { total: all?.size ?? 0, succeeded: succeeded?.size ?? 0, toCome: toCome?.size ?? 0 };
  }

  private recount(): void {
    this.instances.clear();
    this.count = 0;
    this.phases.clear();
    for (const node of selectedIn(this.state)) this.place(node);
  }

  private place(node: NodeState): void {
    const { phase } = node.job;
    const tally = this.phases.get(phase) ?? { all: new Set(), done: new Set(), failed: new Set(), skipped: new Set() };
    this.phases.set(phase, tally);
    this.count = Math.max(this.count, phase);
    tally.all.add(node);
    tally.done[hasEnded(node) ? "add" : "delete"](node);
    tally.skipped[node.progress.status === "skipped" ? "add" : "delete"](node);
    tally.failed[failsTheRun(node) ? "add" : "delete"](node);
    if (!node.job.instance || node.job.instance.dropped) return;
    const group = this.instances.get(node.job.instance.of) ?? {
      all: new Set(),
      succeeded: new Set(),
      toCome: new Set(),
    };
    this.instances.set(node.job.instance.of, group);
    group.all.add(node);
    group.toCome[node.progress.status === "pending" && node.retried === 0 ? "add" : "delete"](node);
    group.succeeded[node.progress.status === "succeeded" ? "add" : "delete"](node);
  }
}
