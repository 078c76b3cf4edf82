// Finds the run and the node that a command names.

import { findJobs, findNamed } from "../../plan/find-node.ts";
import type { PlanNode } from "../../plan/plan.ts";
import { shortId } from "../../run/model/commands.ts";
import { hasEnded, isDeselected, liveAttempt, type NodeState, nodeOf, type RunState } from "../../run/model/state.ts";
import { contextOf } from "../../run/store/context.ts";
import { findRunFolder, loadRun, type StoredRun } from "../../run/store/find-run.ts";
import { listRuns, liveRunsBeside } from "../../run/store/list-runs.ts";
import { isLive, observeRun } from "../../run/store/observe.ts";
import type { RunFolder } from "../../run/store/run-folder.ts";
import { RunStore } from "../../run/store/run-store.ts";
import { orFault, TeaError } from "../../text/diagnostic.ts";
import { oneLine, someOf } from "../../text/printable.ts";
import { printLines } from "../../view/style.ts";
import { planName } from "../../view/wording.ts";

export interface RunFlag {
  run?: string | undefined;
}

const MOST_POINTED_TO = 5;

/**
 * Without `--run` it is the latest, as scripts expect, and a note names the live runs that it hides.
 * A command that has no use for an ended run `prefersLive`.
 */
export async function namedFolder({ run }: RunFlag, { prefersLive = false } = {}): Promise<RunFolder> {
  const latest = findRunFolder(contextOf(), run);
  const live = run === undefined ? await liveRunsBeside(latest) : [];
  const [newest] = live;
  if (prefersLive && newest && !isLive(await observeRun(latest))) return newest.folder;
  const notes = live.slice(0, MOST_POINTED_TO).flatMap((other) => {
    const { runId } = other.folder;
    return "start" in other
      ? `Run ${runId} of ${planName(other.start)} is still live. Name it with: --run ${shortId(runId)}`
      : [];
  });
  printLines(process.stderr, notes);
  return latest;
}

export async function namedRun(flags: RunFlag, choice?: { prefersLive: boolean }): Promise<StoredRun> {
  return loadRun(await namedFolder(flags, choice));
}

export function nodesIfAny(state: RunState, name: string): NodeState[] {
  const nodes = orFault(() => namedNodes(state, name));
  return nodes instanceof TeaError ? [] : nodes.filter((node) => !isDeselected(node));
}

/** Best first: it runs there, it is shared there, it is yet to run there, or it has ended there. */
function claimOf(node: NodeState): number {
  const attempt = liveAttempt(node);
  return attempt ? (attempt.shares ? 3 : 4) : hasEnded(node) ? 1 : 2;
}

/** Without `--run`, a command that names a node goes to the run in which that node is live. */
export async function runWithNode(flags: RunFlag, name: string): Promise<StoredRun> {
  const latest = findRunFolder(contextOf(), flags.run);
  const others = flags.run === undefined ? await liveRunsBeside(latest) : [];
  const runs = [latest, ...others.map(({ folder }) => folder)].map(loadRun);
  const scores = runs.map(({ state }) =>
    nodesIfAny(state, name).reduce((best, node) => Math.max(best, claimOf(node)), 0),
  );
  return runs[scores.indexOf(Math.max(...scores))] ?? loadRun(latest);
}

/** The newest run from this one back in which the node has really run. It may have been left out or up to date since. */
export async function lastRunOf(from: StoredRun, name: string): Promise<StoredRun | undefined> {
  const { plan_file, sequence } = from.state.start;
  const isKnown = !(orFault(() => namedNodes(from.state, name)) instanceof TeaError);
  const fits = (start: RunState["start"]) =>
    !start.parent && start.sequence <= sequence && (!isKnown || start.plan_file === plan_file);
  for (const { folder, status } of await listRuns(new RunStore(from.folder.stateFolder), fits)) {
    const run = status === "unreadable" ? undefined : loadRun(folder);
    if (run && nodesIfAny(run.state, name).some(({ attempts }) => attempts.length > 0)) return run;
  }
  return undefined;
}

/** Several for a whole `foreach` or `plan` node. */
export function namedNodes(state: RunState, name: string): NodeState[] {
  return findJobs(state.plan.nodes, name).map(({ id }) => nodeOf(state, id));
}

/** The node itself, also where it stands for several. */
export function namedWhole({ plan }: RunState, name: string): PlanNode {
  findJobs(plan.nodes, name);
  return findNamed(plan.nodes, name);
}

/** Of several, it is the only one that `fits`. */
export function namedNode(state: RunState, name: string, fits: (node: NodeState) => unknown = liveAttempt): NodeState {
  const all = namedNodes(state, name);
  const [node, other] = all.length > 1 ? all.filter(fits) : all;
  if (node && !other) return node;
  const ids = all.map(({ job }) => oneLine(job.id));
  throw new TeaError(`"${name}" stands for ${all.length} nodes`, { hint: `Name one of them: ${someOf(ids, 10)}` });
}
