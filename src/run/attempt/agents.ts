// Tells each node of the budgets around it.

import { Ledger, ledgersIn, withLedgers } from "../../mailbox/ledger.ts";
import type { Mailbox } from "../../mailbox/mailbox.ts";
import { hasAgent } from "../../plan/attributes/task-settings.ts";
import { ancestorsOf, dependentsOf, reachableFrom } from "../../plan/graph.ts";
import type { Job } from "../../plan/plan.ts";
import type { Environment } from "../../system/processes/environment.ts";
import { hasEnded, type RunState } from "../model/state.ts";
import type { RunFolder } from "../store/run-folder.ts";

const ledgerOf = ({ path }: RunFolder, sharers = 1) => ({ folder: `${path}/spending`, of: "run", sharers }) as const;

export const openLedger = (folder: RunFolder, { options, usage }: RunState) =>
  new Ledger(ledgerOf(folder)).open(options.budget, usage);

/** How many nodes that may have an agent can run beside each other, this one included. */
function sharersOf({ plan, options, nodes }: RunState, job: Job): number {
  const maySpend = ({ work }: Job) =>
    options.workflow || hasAgent(work) || /\btea\b/.test(`${work.command} ${work.test}`);
  const inLine = new Set([job.id, ...ancestorsOf(plan, [job]), ...reachableFrom([job.id], dependentsOf(plan))]);
  const others = [...nodes.values()].filter(
    (node) =>
      !hasEnded(node) &&
      !inLine.has(node.job.id) &&
      maySpend(node.job) &&
      (options.schedule === "eager" || node.job.phase === job.phase),
  );
  return Math.min(others.length + 1, options.max_parallel || Infinity);
}

export function ledgersFor(state: RunState, job: Job, folder: RunFolder, mailbox: Mailbox, environment: Environment) {
  const hasBudget =
    state.options.budget !== undefined ||
    ledgersIn(environment).some((place) => new Ledger(place).mailbox.has("allowance"));
  const ofRun = ledgerOf(folder, hasBudget ? sharersOf(state, job) : 1);
  return withLedgers(environment, ofRun, { folder: mailbox.folder, of: "attempt" });
}
