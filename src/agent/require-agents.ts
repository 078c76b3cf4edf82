// Refuses a run before it starts, if one of its agents could not be held.

import { local } from "../executor/executor.ts";
import { executorFor } from "../executor/executors.ts";
import { Spender, whyUncounted } from "../mailbox/ledger.ts";
import { hasAgent, mayBePreset, presetsOf, reviewerOf } from "../plan/attributes/task-settings.ts";
import { jobsOf, type Plan } from "../plan/plan.ts";
import type { Environment } from "../system/processes/environment.ts";
import { TeaError } from "../text/diagnostic.ts";
import { parseBudget } from "../text/usage.ts";
import { requireConfinement } from "./confinement.ts";

/** Throws for the first node that is to run, and whose agent no sandbox or no budget could hold. */
export function requireAgents(
  plan: Plan,
  options: { readonly budget?: string | undefined; readonly executor: Parameters<typeof executorFor>[1] },
  leftOut: readonly string[],
  environment: Environment,
) {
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
        : "Make its agent a preset. Or lift the run's budget with --budget none, and give each preset its own.";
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
