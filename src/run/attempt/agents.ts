// What a run does for its agents: it refuses those that could not be held, and tells each node of the budgets around it.

import { requireConfinement } from "../../agent/confinement.ts";
import { local } from "../../executor/executor.ts";
import { executorFor } from "../../executor/executors.ts";
import { Ledger, ledgersIn, Spender, whyUncounted, withLedgers } from "../../mailbox/ledger.ts";
import type { Mailbox } from "../../mailbox/mailbox.ts";
import { hasAgent, mayBePreset, presetsOf, reviewerOf } from "../../plan/attributes/task-settings.ts";
import { ancestorsOf, dependentsOf, reachableFrom } from "../../plan/graph.ts";
import { type Job, jobsOf, type Plan } from "../../plan/plan.ts";
import type { Environment } from "../../system/processes/environment.ts";
import { TeaError } from "../../text/diagnostic.ts";
import { parseBudget } from "../../text/usage.ts";
import type { RunOptions } from "../model/events.ts";
import { hasEnded, type RunState } from "../model/state.ts";
import type { RunFolder } from "../store/run-folder.ts";

const ledgerOf = ({ path }: RunFolder, sharers = 1) => ({ folder: `${path}/spending`, of: "run", sharers }) as const;

export const openLedger = (folder: RunFolder, { options, usage }: RunState) =>
  new Ledger(ledgerOf(folder)).open(options.budget, usage);

/** Throws for the first node that is to run, and whose agent no sandbox or no budget could hold. */
export function requireAgents(plan: Plan, options: RunOptions, leftOut: readonly string[], environment: Environment) {
  const ids = new Set(leftOut);
  const jobs = jobsOf(plan).filter(({ id, work }) => (hasAgent(work) || work.review) && !ids.has(id));
  const outer = jobs.length > 0 ? new Spender(environment).standings().map(({ budget }) => budget) : [];
  const budgets = [parseBudget(options.budget ?? "") ?? [], outer].flat();
  const seen = new Set<string>();
  for (const { id, work } of jobs) {
    const { permissions = "edit", confine, interactive: isScreen } = work;
    const presets = presetsOf(work);
    for (const preset of mayBePreset(work) || !hasAgent(work) ? presets : [undefined]) {
      const why = budgets.map((budget) => whyUncounted(preset, budget)).find(Boolean);
      const hint = preset
        ? 'Give it in tokens, as in "2M tokens".'
        : "Make its agent a preset, or give budget only to the presets.";
      if (why) throw new TeaError(`The run's budget cannot hold the agent of "${id}": ${why}`, { hint });
    }
    // Another machine finds that out for itself.
    const all = [...presets.map((preset) => ({ preset, permissions, confine, isScreen })), ...reviewerOf(work)];
    for (const rights of executorFor(work, options.executor) === local ? all : []) {
      if (!seen.has(JSON.stringify(rights))) requireConfinement(rights, environment, `"${id}" confine=false`);
      seen.add(JSON.stringify(rights));
    }
  }
}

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
