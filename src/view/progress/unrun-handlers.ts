// Says why a node with an `on` edge did not run after a failure. Its user counts on it, and "skipped" is easy to miss.

import { needsOf, reachableFrom } from "../../plan/graph.ts";
import { failsTheRun, isSkippedFor, type NodeState, type RunState } from "../../run/model/state.ts";
import { nodeName, plural } from "../../text/printable.ts";

const MOST_LINES = 10;

export function unrunHandlerLines(state: RunState): string[] {
  const handlers = [...state.byStatus.skipped].filter((node) => node.job.on && isSkippedFor(node, "upstream"));
  if (handlers.length === 0) return [];
  const throughMarkers = needsOf({ nodes: state.plan.nodes.filter(({ marker }) => marker) });
  const linesOf = ({ job }: NodeState) => {
    const conditional = new Set(job.on?.map(([id]) => id));
    const plain = job.needs.filter((id) => !conditional.has(id));
    const needs = [...reachableFrom(plain, throughMarkers)].flatMap((id) => state.nodes.get(id) ?? []);
    const cause = needs.find(failsTheRun) ?? needs.find((node) => isSkippedFor(node, "upstream"));
    if (!cause) return [];
    const fate = failsTheRun(cause) ? "did not succeed" : "a failure kept from starting";
    return `Did not run: ${nodeName(job)} (it also needs ${nodeName(cause.job)}, which ${fate})`;
  };
  const lines = handlers.flatMap(linesOf);
  const more = lines.length - MOST_LINES;
  return more > 0 ? [...lines.slice(0, MOST_LINES), `… and ${plural(more, "other such node")}`] : lines;
}
