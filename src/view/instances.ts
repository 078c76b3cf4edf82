// Lets one name or row stand for the instances of a `foreach` node.

import type { NodeFacts } from "../facts/node-facts.ts";
import type { RunFacts } from "../facts/run-facts.ts";
import { groupsOf } from "../plan/foreach/instances.ts";
import type { Job } from "../plan/plan.ts";
import { teardownId } from "../plan/teardowns.ts";
import type { NodeState } from "../run/model/state.ts";
import { nodeName, oneLine } from "../text/printable.ts";

/** A display with room for every node lists up to this many instances one by one. */
const MOST_UNFOLDED = 8;

export const foldedName = (id: string, count: number) => `${oneLine(id)}[…] × ${count}`;

export function foldedNames(jobs: readonly Job[]): string[] {
  return [...groupsOf(jobs)].map(([id, [first, ...rest]]) =>
    first && rest.length === 0 ? nodeName(first) : foldedName(id, rest.length + 1),
  );
}

/** By id, the instances of the nodes that have too many to list, and their teardowns, with the name that they share. */
export function crowdsOf(jobs: readonly Job[]): Map<string, string> {
  const crowds = new Map<string, string>();
  for (const [id, members] of groupsOf(jobs))
    if (members.length > MOST_UNFOLDED) for (const member of members) crowds.set(member.id, id);
  for (const { id, tearsDown } of jobs) {
    const crowd = tearsDown && crowds.get(tearsDown);
    if (crowd) crowds.set(id, teardownId(crowd));
  }
  return crowds;
}

export interface Fold {
  readonly node: NodeState;
  readonly facts: NodeFacts;
  /** How many instances it stands for, itself included. */
  count: number;
}

/** The instances of one node that have the same status become one, unless they are under way or have failed. */
export function foldedNodes(
  run: RunFacts,
  nodes: readonly NodeState[],
  crowdOf = (job: Job) => job.instance?.of,
): Fold[] {
  const folds = new Map<string | NodeState, Fold>();
  for (const node of nodes) {
    const facts = run.of(node);
    const crowd = facts.canFold ? crowdOf(node.job) : undefined;
    const key = crowd === undefined ? node : `${facts.status} ${crowd}`;
    const fold = folds.get(key) ?? { node, facts, count: 0 };
    fold.count++;
    folds.set(key, fold);
  }
  return [...folds.values()];
}
