// Says why a node with an `on` edge did not run after a failure. Its user counts on it, and "skipped" is easy to miss.

import { failsTheRun, isSkippedFor, type NodeState, type RunState } from "../../run/model/state.ts";
import { leavesOf } from "../../run/schedule/may-start.ts";
import { nodeName, plural } from "../../text/printable.ts";

const MOST_LINES = 10;

export function unrunHandlerLines(state: RunState): string[] {
  const handlers = [...state.byStatus.skipped].filter((node) => node.job.on && isSkippedFor(node, "upstream"));
  if (handlers.length === 0) return [];
  const leaves = leavesOf(state, () => false);
  const linesOf = (node: NodeState) => {
    const [{ job }, leave] = [node, leaves.get(node)];
    const cause = leave?.kind === "skip" && leave.lacks;
    if (!cause) return [];
    const fate = failsTheRun(cause) ? "did not succeed" : "a failure kept from starting";
    return `Did not run: ${nodeName(job)} (it also needs ${nodeName(cause.job)}, which ${fate})`;
  };
  const lines = handlers.flatMap(linesOf);
  const more = lines.length - MOST_LINES;
  return more > 0 ? [...lines.slice(0, MOST_LINES), `… and ${plural(more, "other such node")}`] : lines;
}
