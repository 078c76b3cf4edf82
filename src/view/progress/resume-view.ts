// Tells what a resume keeps and what it runs, and why.

import { isTeardown } from "../../plan/teardowns.ts";
import type { Rerun } from "../../run/model/events.ts";
import { hasEnded, isDeselected, isSkippedFor, type NodeState, type RunState, rerunOf } from "../../run/model/state.ts";
import { nodeName, oneLine, someOf } from "../../text/printable.ts";

const HEADINGS: Record<Rerun["reason"], string> = {
  failed: "Runs again, because it failed",
  cancelled: "Runs, because it was cancelled",
  lost: "Runs again, because its window was lost",
  changed: "Runs again, because its work changed",
  stale: "Runs again, because it is no longer up to date",
  order: "Runs again, because its dependencies changed",
  from: "Runs again, because of --from or a retry",
  needed: "Starts again, as a service or a set-up that is gone",
  refill: "Runs again, to fill a set-up",
  undecided: "Runs again only if something has changed by its turn",
  dependency: "Runs again, because something before it runs",
  skipped: "Runs, because a failure had stopped it",
};

function headingOf(node: NodeState): string {
  const reason = rerunOf(node)?.reason;
  if ("attempt" in node.progress)
    return reason ? `Still running, and left to end. ${HEADINGS[reason]}` : "Still running, and adopted";
  if (reason) return HEADINGS[reason];
  if (node.progress.status === "pending") return "Runs, because it has not yet";
  return isDeselected(node) || isSkippedFor(node, "user") ? "Left out" : "Kept";
}

/** `state` has the new plan in it. Under each heading, the nodes with the same cause share a line. */
export function resumeLines(state: RunState, most: number): string[] {
  const namesOf = (nodes: NodeState[]) =>
    someOf(
      nodes.map(({ job }) => nodeName(job)),
      most,
    );
  // A teardown that has ended follows its node, whatever becomes of that.
  const shown = [...state.nodes.values()].filter((node) => !(isTeardown(node.job) && hasEnded(node)));
  return [...groupedBy(shown, headingOf)].flatMap(([heading, nodes]) => {
    const causes = [...groupedBy(nodes, (node) => rerunOf(node)?.detail ?? "")].filter(([detail]) => detail);
    const lines = causes.slice(0, most).map(([detail, some]) => `    ${namesOf(some)}: ${oneLine(detail)}`);
    return [`  ${heading}: ${namesOf(nodes)}`, ...lines];
  });
}

function groupedBy(nodes: readonly NodeState[], keyOf: (node: NodeState) => string): Map<string, NodeState[]> {
  const groups = new Map<string, NodeState[]>();
  for (const node of nodes) if (!groups.get(keyOf(node))?.push(node)) groups.set(keyOf(node), [node]);
  return groups;
}
