// What a dry run says of each node: that it is up to date, or why it would run.

import { canBeUpToDate, hasSources } from "../plan/plan.ts";
import { type EventOf, stamped } from "../run/model/events.ts";
import { applyEvent } from "../run/model/reducer.ts";
import type { RunState } from "../run/model/state.ts";
import { dependenciesOf } from "../run/results/basis.ts";
import { Checker, type Surroundings } from "../run/results/checker.ts";
import { reconcile } from "../run/results/reconcile.ts";
import { type Look, standingOf } from "../run/results/standing.ts";

export type Outlook = Pick<EventOf<"node_start">, "run_reason" | "idle_sources"> & { readonly up_to_date?: true };

/** What a new run would do. `state` has a plan of which nothing has run, and is used up. Nothing is written. */
export async function outlooksOf(state: RunState, around: Surroundings): Promise<Map<string, Outlook>> {
  const checker = new Checker(state, around, true);
  const looks = new Map<string, Look>();
  for await (const [node, look] of checker.lookAtAll(state.nodes.keys())) {
    looks.set(node.job.id, look);
    const standing = standingOf(state, node, look);
    if (standing.kind === "holds" && standing.success)
      applyEvent(
        state,
        stamped({ type: "node_up_to_date", node: node.job.id, ...standing.success, basis: look.basis }),
      );
  }
  const standings = reconcile(state, { kind: "dry run" }, looks);
  const outlooks = new Map<string, Outlook>();
  for (const [id, { job }] of state.nodes) {
    const standing = standings.get(id);
    if (standing?.kind === "holds") outlooks.set(id, { up_to_date: true });
    else if (standing?.kind === "undecided")
      outlooks.set(id, { run_reason: `${standing.after} may change something before it` });
    else if (standing?.kind !== "due") continue;
    else if (job.work.backlog !== undefined)
      outlooks.set(id, { run_reason: "it lists its backlog, which has no open item in the checkout now" });
    else if (job.work.once) outlooks.set(id, { run_reason: standing.detail ?? "the branch has no merge of it" });
    else if (!hasSources(job.work)) outlooks.set(id, { run_reason: "it has no sources" });
    else if (!looks.has(id)) outlooks.set(id, { run_reason: "its instances cannot be checked before they are listed" });
    else {
      // What runs before it may yet make the files.
      const isFirst = dependenciesOf(state, job).every((each) => standings.get(each.job.id)?.kind !== "due");
      const run_reason = canBeUpToDate(job.work) ? standing.detail : "it is a service";
      outlooks.set(id, { run_reason, idle_sources: isFirst ? checker.idleSources(job) : undefined });
    }
  }
  return outlooks;
}
