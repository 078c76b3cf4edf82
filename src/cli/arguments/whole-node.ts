// Carries a command out for each job of a whole `plan` or `foreach` node.

import { dependentsOf, reachableFrom } from "../../plan/graph.ts";
import { refusalOf } from "../../run/control/requests/requests.ts";
import { hasBegun, type NodeState, type RunState } from "../../run/model/state.ts";
import { EXIT } from "../../text/diagnostic.ts";

/** Those that have not begun come first, or the end of one would let the next start. */
export function lastFirst(nodes: readonly NodeState[]): NodeState[] {
  return [...nodes].reverse().sort((a, b) => Number(hasBegun(a)) - Number(hasBegun(b)) || b.job.phase - a.job.phase);
}

/** With none that can be skipped, or one that runs, it is the one whose refusal says why. */
export function toSkip(state: RunState, nodes: readonly NodeState[]): NodeState[] {
  const running = nodes.find(({ progress }) => progress.status === "running" || progress.status === "queued");
  if (running) return [running];
  const open = nodes.filter(({ job }) => !refusalOf(state, { type: "skip", node: job.id }));
  return open.length > 0 ? lastFirst(open) : nodes.slice(0, 1);
}

/** A retry takes its descendants along, so they are not named again. */
export function toRetry(state: RunState, nodes: readonly NodeState[]): NodeState[] {
  const open = nodes.filter(({ job }) => !refusalOf(state, { type: "retry", node: job.id }));
  const dependents = dependentsOf(state.plan);
  const after = reachableFrom(
    open.flatMap(({ job }) => dependents.get(job.id) ?? []),
    dependents,
  );
  return open.length > 0 ? open.filter(({ job }) => !after.has(job.id)) : nodes.slice(0, 1);
}

export async function forEachNode(nodes: readonly NodeState[], act: (id: string) => Promise<number>): Promise<number> {
  for (const { job } of nodes) {
    const code = await act(job.id);
    if (code !== EXIT.success) return code;
  }
  return EXIT.success;
}
