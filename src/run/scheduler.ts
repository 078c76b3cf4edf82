// Decides what happens next: state in, decisions out. It holds no process and reads no clock.
import type { RunEvent } from "./events.ts";
import { isFinal, type NodeState, nodeOf, type RunState } from "./state.ts";

export type Decision =
  | { readonly kind: "enter_phase"; readonly phase: number }
  | { readonly kind: "start" | "skip" | "cancel"; readonly node: NodeState };

export class Scheduler {
  private readonly phases: NodeState[][] = [];
  private phase = 0;
  /** What is left of the current phase, last step first. */
  private queue: NodeState[] = [];

  constructor(private readonly state: RunState) {
    for (const node of state.nodes.values()) {
      const phase = this.phases[node.job.phase - 1] ?? [];
      phase.push(node);
      this.phases[node.job.phase - 1] = phase;
    }
  }

  /** Call it with each event, once the state has taken it in. */
  observe(event: RunEvent): void {
    const node = "node" in event ? nodeOf(this.state, event.node) : undefined;
    if (node?.progress.status === "pending" && node.job.phase === this.phase) this.queue.push(node);
  }

  /** The caller must carry these out before it asks again. */
  decide(): Decision[] {
    const { byStatus, options, cancelledBy } = this.state;
    const forAllPending = (kind: "skip" | "cancel") => [...byStatus.pending].map((node) => ({ kind, node }));
    if (cancelledBy) return forAllPending("cancel");
    const decisions: Decision[] = [];
    this.queue =
      this.queue.length > 0 && byStatus.cancelled.size > 0 ? this.queue.filter((node) => !isFinal(node)) : this.queue;
    while (this.queue.length === 0 && this.phase < this.phases.length) {
      const current = this.phases[this.phase - 1] ?? [];
      if (!current.every(isFinal)) break;
      const hasFailed = current.some(({ progress }) => progress.status === "failed" || progress.status === "cancelled");
      if (options.on_failure === "stop" && hasFailed) return forAllPending("skip");
      this.queue = (this.phases[this.phase++] ?? []).filter((node) => byStatus.pending.has(node)).reverse();
      if (this.queue.length > 0) decisions.push({ kind: "enter_phase", phase: this.phase });
    }
    for (let free = options.max_parallel - byStatus.running.size; free > 0; free--) {
      const node = this.queue.pop();
      if (!node) break;
      decisions.push({ kind: "start", node });
    }
    return decisions;
  }
}
