// What has become of a run's merges since it made them.

import { resolve } from "node:path";
import type { NodeState, RunState } from "../run/model/state.ts";
import { isOnce, onceMarkOf } from "../run/results/once.ts";
import { Git } from "../task/worktree/git.ts";
import { Merges, mergesOfRun } from "../task/worktree/once.ts";

/** For each of these tasks with `once`, the merges on its branch now. A merge may have been taken back since the run. */
export async function branchesNow(
  state: RunState,
  nodes: readonly NodeState[],
): Promise<Map<NodeState, Merges | undefined>> {
  const { into, branches = [] } = state.options;
  const read = (folder: string) =>
    into
      ? Merges.on(new Git(state.start.cwd), `refs/heads/${into.branch}`)
      : mergesOfRun(folder, branches, process.env);
  const [byNode, byFolder] = [new Map<NodeState, Merges | undefined>(), new Map<string, Merges | undefined>()];
  for (const node of nodes.filter(({ job }) => isOnce(job) && job.work.merge !== "never")) {
    const folder = resolve(state.start.cwd, node.job.work.cwd ?? ".");
    if (!byFolder.has(folder)) byFolder.set(folder, await read(folder).catch(() => undefined));
    byNode.set(node, byFolder.get(folder));
  }
  return byNode;
}

/** The tasks that have succeeded, and whose work the branch no longer has. */
export async function undoneIn(state: RunState): Promise<Set<NodeState>> {
  const branches = await branchesNow(state, [...state.byStatus.succeeded]);
  return new Set(
    [...branches].flatMap(([node, merges]) => (merges?.of(onceMarkOf(state, node.job)).merge ? [] : node)),
  );
}
