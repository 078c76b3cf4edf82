// What all the supervisors of one run share.

import type { NodeState } from "../model/state.ts";
import { Freshness } from "./freshness.ts";
import { NodeLaunches } from "./node-launch.ts";
import type { OpenRun } from "./open-run.ts";

export interface Supervision extends OpenRun {
  readonly launches: NodeLaunches;
  readonly freshness: Freshness;
  /** Aborts when the user will not wait for a grace period. */
  readonly killNow: AbortSignal | undefined;
  /** Whether a node whose window failed to open should get another. */
  mayRelaunch(node: NodeState): boolean;
  /** Makes a change that the scheduler must follow up. */
  step(change: () => void): void;
}

const MAX_RELAUNCHES = 2;

export function supervisionOf(run: OpenRun, killNow: AbortSignal | undefined): Supervision {
  const relaunches = new Map<NodeState, number>();
  const mayRelaunch = (node: NodeState) => {
    const count = relaunches.get(node) ?? 0;
    relaunches.set(node, count + 1);
    return count < MAX_RELAUNCHES;
  };
  const launches = new NodeLaunches(run.journal.state, run.resources.folder, run.resources.environment);
  const { folder, environment } = run.resources;
  const freshness = new Freshness(run.journal.state, { stateFolder: folder.stateFolder, environment });
  return { ...run, killNow, launches, freshness, mayRelaunch, step: (change) => change() };
}
