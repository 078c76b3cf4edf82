// Finds the services and set-ups that start although a failure has stopped the run, because a handler needs them. Pure.

import { jobsIn } from "../../plan/find-node.ts";
import { needsOf, nodesById } from "../../plan/graph.ts";
import { isSetUp, plainNeedsOf } from "../../plan/plan.ts";
import { failsTheRun, isSkippedFor, liveAttempt, type NodeState, type RunState } from "../model/state.ts";

/** `perhaps` while a node whose failure the handler waits for still runs. */
export type Need = "surely" | "perhaps";

/** Other work never starts for a handler's sake: it may be the very deploy that the stop is to prevent. */
const isSupport = ({ job: { work } }: NodeState) => isSetUp(work);

export class HandlerNeeds {
  /** All that a handler could need. */
  readonly candidates: ReadonlySet<NodeState>;
  /** The nodes with an `on` edge that need any. */
  private readonly handlers: NodeState[];

  constructor(private readonly state: RunState) {
    const supportsOf = (node: NodeState) => this.before(node, isSupport).filter(isSupport);
    this.handlers = [...state.nodes.values()].filter((node) => node.job.on && supportsOf(node).length > 0);
    this.candidates = new Set(this.handlers.flatMap(supportsOf));
  }

  /** `isStopped` tells whether the failure would otherwise keep a node from starting. */
  now(isStopped: (node: NodeState) => boolean): Map<NodeState, Need> {
    const needs = new Map<NodeState, Need>();
    const isKeptBack = (node: NodeState) => node.progress.status === "pending" && isStopped(node);
    const isStoppedSetUp = (node: NodeState) => isSupport(node) && !node.job.on && isKeptBack(node);
    const blocks = (node: NodeState) =>
      failsTheRun(node) || isSkippedFor(node, "upstream") || (isKeptBack(node) && !isStoppedSetUp(node));
    for (const handler of this.handlers) {
      const need = handler.progress.status === "pending" && this.callFor(handler);
      if (!need) continue;
      const before = this.before(handler, isStoppedSetUp);
      if (before.some(blocks)) continue;
      for (const node of before.filter(isStoppedSetUp)) if (needs.get(node) !== "surely") needs.set(node, need);
    }
    return needs;
  }

  /** What it needs by edges without `on`, through markers and through the nodes for which `passes` holds. */
  private before({ job }: NodeState, passes: (node: NodeState) => boolean): NodeState[] {
    return this.jobsBehind(plainNeedsOf(job), (id) => {
      const node = this.state.nodes.get(id);
      return node ? (passes(node) ? plainNeedsOf(node.job) : []) : (needsOf(this.state.plan).get(id) ?? []);
    });
  }

  private callFor({ job }: NodeState): Need | undefined {
    const ids = job.on?.flatMap(([id, on]) => (on === "failure" ? id : [])) ?? [];
    if (ids.length === 0) return "surely";
    const tails = this.jobsBehind(ids, (id) => {
      const marker = nodesById(this.state.plan).get(id);
      if (!marker?.marker || marker.plan === undefined) return marker?.marker ? marker.needs : [];
      return jobsIn(this.state.plan.nodes, marker).map((inner) => inner.id);
    });
    if (tails.some((node) => node.progress.status === "failed" || failsTheRun(node))) return "surely";
    // A ready service would wait for the handler, and the handler for it.
    return tails.some((node) => liveAttempt(node) && !liveAttempt(node)?.isReady) ? "perhaps" : undefined;
  }

  private jobsBehind(first: readonly string[], next: (id: string) => readonly string[]): NodeState[] {
    const ids = new Set(first);
    for (const id of ids) for (const each of next(id)) ids.add(each);
    return [...ids].flatMap((id) => this.state.nodes.get(id) ?? []);
  }
}
