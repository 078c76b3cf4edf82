// Shares the room of a report out among the logs.

import { isUrgent } from "../../facts/node-facts.ts";
import type { NodeState, RunState } from "../../run/model/state.ts";

/** Bytes of log for each node: the failures come first, and the others share what is left. */
export function logBudget({ nodes }: RunState, total: number, most: number): (node: NodeState) => number {
  const all = [...nodes.values()];
  const logs = (some: readonly NodeState[]) => some.reduce((sum, { attempts }) => sum + attempts.length, 1);
  const share = (some: readonly NodeState[]) => 4 * Math.floor(Math.min(most, total / 2 / logs(some)) / 4);
  const [urgent, other] = [share(all.filter(isUrgent)), share(all)];
  return (node) => (isUrgent(node) ? urgent : other);
}
