// Lets one name or row stand for the instances of a `foreach` node.

import { groupsOf } from "../plan/foreach/instances.ts";
import type { Job } from "../plan/plan.ts";
import type { NodeState } from "../run/model/state.ts";
import { isFinal } from "../run/model/state.ts";
import { nodeName, oneLine } from "../text/printable.ts";

export const foldedName = (id: string, count: number) => `${oneLine(id)}[…] × ${count}`;

export function foldedNames(jobs: readonly Job[]): string[] {
  return [...groupsOf(jobs)].map(([id, [first, ...rest]]) =>
    first && rest.length === 0 ? nodeName(first) : foldedName(id, rest.length + 1),
  );
}

export interface Fold {
  readonly node: NodeState;
  /** How many instances it stands for, itself included. */
  count: number;
}

/** The instances of one node that have the same status become one, unless they are under way or have failed. */
export function foldedNodes(nodes: readonly NodeState[]): Fold[] {
  const folds = new Map<string | NodeState, Fold>();
  for (const node of nodes) {
    const { job, progress, retried } = node;
    const isQuiet = progress.status === "pending" ? retried === 0 : isFinal(node) && progress.status !== "failed";
    const key = job.instance && isQuiet ? `${progress.status} ${job.instance.of}` : node;
    const fold = folds.get(key) ?? { node, count: 0 };
    fold.count++;
    folds.set(key, fold);
  }
  return [...folds.values()];
}
