// What is said of a run's agents and sources, before it starts and in its summary.

import { describePermissions } from "../agent/confinement.ts";
import { usageOf } from "../facts/node-facts.ts";
import { shortUsage } from "../facts/notes.ts";
import { hasAgent, mayBePreset, presetsOf, reviewerOf } from "../plan/attributes/task-settings.ts";
import { type Job, jobsOf, type Plan } from "../plan/plan.ts";
import type { RunState } from "../run/model/state.ts";
import { TELLS_COST } from "../text/presets.ts";
import { nodeName, oneLine, someOf } from "../text/printable.ts";
import { amountOf, formatUsage } from "../text/usage.ts";
import type { Outlook } from "./outlook.ts";

// What a run's agents may do, and what they have spent.

const MOST_NAMED = 8;

/** A line for each kind of agent that is to run. */
export function permissionLines(plan: Plan, isSelected: (job: Job) => boolean): string[] {
  const jobs = jobsOf(plan).filter(isSelected);
  const kinds = new Map<string, { describe: () => string; names: string[] }>();
  const add = (job: Job, kind: string, describe: () => string) => {
    const entry = kinds.get(kind) ?? { describe, names: [] };
    kinds.set(kind, entry);
    entry.names.push(nodeName(job));
  };
  for (const job of jobs.filter(({ work }) => hasAgent(work))) {
    const { permissions = "edit", confine, interactive: isScreen } = job.work;
    const presets = presetsOf(job.work);
    if (!mayBePreset(job.work))
      add(job, "a shell command", () => "may do whatever its own flags allow; tea does not confine it");
    else if (presets.length === 0) add(job, oneLine(job.work.agent ?? ""), () => "is known only when it starts");
    for (const preset of presets)
      add(job, `${preset}, ${permissions}${confine === false ? ", confine=false" : ""}`, () =>
        describePermissions({ preset, permissions, confine, isScreen }, process.env),
      );
  }
  const reviewers = new Map(
    jobs.flatMap(({ work }) =>
      reviewerOf(work).map((rights) => [`${rights.preset} ${rights.confine}`, rights] as const),
    ),
  );
  const ofReviewers = [...reviewers.values()].map((rights) => {
    const cost = TELLS_COST.includes(rights.preset)
      ? ""
      : "; it tells no cost, so only max_reviews or a budget in tokens limits it";
    return `  Reviewer (${rights.preset}): ${describePermissions(rights, process.env)}${cost}`;
  });
  return [...kinds]
    .map(([kind, { describe, names }]) => `  Agent of ${someOf(names, MOST_NAMED)} (${kind}): ${describe()}`)
    .concat(ofReviewers);
}

/** The run's total, and the nodes that spent most. */
export function usageLines({ usage, nodes, options }: RunState): string[] {
  if (!usage || amountOf(usage, "tokens") + amountOf(usage, "usd") === 0) return [];
  const spenders = [...nodes.values()].flatMap((node) => {
    const own = usageOf(node);
    return own && shortUsage(own) ? { name: nodeName(node.job), own } : [];
  });
  spenders.sort((a, b) => amountOf(b.own, "tokens") - amountOf(a.own, "tokens"));
  const isPartial = usage.cost_usd !== undefined && spenders.some(({ own }) => own.cost_usd === undefined);
  const each = someOf(
    spenders.map(({ name, own }) => `${name} ${shortUsage(own)}`),
    MOST_NAMED,
  );
  const budget = options.budget ? `, of a budget of ${oneLine(options.budget)}` : "";
  return [`Usage: ${isPartial ? "at least " : ""}${formatUsage(usage)}${budget} (${each})`];
}

// What displays say about nodes that are up to date, and about those that are not.

export function idleSourcesLines(job: Job, { idle_sources = [] }: Outlook = {}): string[] {
  return idle_sources.map((glob) => `Warning: in the sources of ${nodeName(job)}, "${oneLine(glob)}" matches nothing`);
}

export function sourceWarningLines({ nodes }: RunState): string[] {
  return [...nodes.values()].flatMap(({ job, attempts }) => idleSourcesLines(job, attempts.at(-1)));
}
