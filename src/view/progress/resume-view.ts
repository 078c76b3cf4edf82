// Tells what a resume keeps and what it runs, and why.

import type { Rerun } from "../../run/model/events.ts";
import type { NodeState, RunState } from "../../run/model/state.ts";
import { isDeselected } from "../../run/model/state.ts";
import { nodeName, someOf } from "../../text/printable.ts";

const HEADINGS: Record<Rerun["reason"], string> = {
  failed: "Runs again, because it failed",
  cancelled: "Runs, because it was cancelled",
  lost: "Runs again, because its window was lost",
  changed: "Runs again, because its work changed",
  stale: "Runs again, because it is no longer up to date",
  order: "Runs again, because it has a new dependency",
  from: "Runs again, because of --from",
  needed: "Starts again, as a service or a set-up that is gone",
  dependency: "Runs again, because something before it runs",
  skipped: "Runs, because a failure had stopped it",
};

function headingOf(node: NodeState, reason: Rerun["reason"] | undefined): string {
  if ("attempt" in node.progress)
    return reason ? `Still running, and left to end. ${HEADINGS[reason]}` : "Still running, and adopted";
  if (reason) return HEADINGS[reason];
  return node.progress.status === "pending" ? "Runs, because it has not yet" : isDeselected(node) ? "Left out" : "Kept";
}

/** `state` has the new plan in it. */
export function resumeLines(state: RunState, rerun: readonly Rerun[], most: number): string[] {
  const reasons = new Map(rerun.map(({ node, reason }) => [node, reason]));
  const groups = new Map<string, string[]>();
  for (const node of state.nodes.values()) {
    const heading = headingOf(node, reasons.get(node.job.id));
    const names = groups.get(heading) ?? [];
    names.push(nodeName(node.job));
    groups.set(heading, names);
  }
  return [...groups].map(([heading, names]) => `  ${heading}: ${someOf(names, most)}`);
}
