// tea run --dry-run

import { existsSync } from "node:fs";
import { withInstances } from "../../plan/foreach/instances.ts";
import { withBacklogsNow } from "../../plan/load-plan.ts";
import { withWorkflowCommands } from "../../plan/node-workflow.ts";
import { fillPlaceholders } from "../../plan/placeholders/placeholders.ts";
import { jobsOf } from "../../plan/plan.ts";
import { optionsOf } from "../../run/control/run-settings.ts";
import type { StartRequest } from "../../run/control/start-run.ts";
import type { Context } from "../../run/store/context.ts";
import { learnSecretsOfPlan } from "../../secrets/of-plan.ts";
import { parseMapping } from "../../text/formats/exact-json.ts";
import { maskedData } from "../../text/secrets.ts";
import { imaginedRun, type Prospect, timeEstimateOf } from "../../view/forecast.ts";
import { dryRunJson, dryRunLines, timeEstimateLines } from "../../view/listings/plan-view.ts";
import { idleSourcesLines, permissionLines } from "../../view/outline.ts";
import { paintFor, printLines } from "../../view/style.ts";

async function branchesOf(directory: string, branch: string): Promise<[string, string][]> {
  const { Git } = await import("../../task/worktree/git.ts");
  const top = await new Git(directory).ask("rev-parse", "--show-toplevel");
  return top ? [[top, branch]] : [];
}

async function outlooksOf(prospect: Prospect, { deselected = [], planFile }: StartRequest, context: Context) {
  const jobs = jobsOf(prospect.plan);
  if (jobs.every(({ work }) => work.sources === undefined && !work.once)) return undefined;
  const outlook = await import("../../view/outlook.ts");
  const place = { cwd: context.directory, plan_file: planFile ?? null };
  const outlooks = await outlook.outlooksOf(imaginedRun(prospect, deselected, place), context);
  printLines(
    process.stderr,
    jobs.flatMap((job) => idleSourcesLines(job, outlooks.get(job.id))),
  );
  return outlooks;
}

export async function printDryRun(request: StartRequest, context: Context, json: boolean | undefined) {
  const { stateFolder } = context;
  const plan = withBacklogsNow(request.plan, { input: request.input, directory: context.directory });
  const deselected = withInstances(plan, request.deselected ?? []);
  const chosen = optionsOf(request, plan, request.input);
  const into =
    request.into ??
    fillPlaceholders(plan.defaults?.into?.trim() ?? "", { input: parseMapping(chosen.input) }, { id: "", label: "" })
      .script;
  const options = {
    ...chosen,
    branches:
      into && jobsOf(plan).some(({ work }) => work.once) ? await branchesOf(context.directory, into) : undefined,
  };
  const input = parseMapping(options.input);
  learnSecretsOfPlan(plan, input, { cwd: context.directory, plan_file: request.planFile ?? null }, context.environment);
  const stored = existsSync(stateFolder) ? await import("../../run/store/history.ts") : undefined;
  const history = stored?.historyOf(plan, options, stored.readDurations(stateFolder, false));
  const prospect = { plan, options, history: new Map(history) };
  const outlooks = await outlooksOf(prospect, { ...request, deselected }, context);
  const upToDate = [...(outlooks ?? [])].flatMap(([id, { up_to_date }]) => (up_to_date ? id : []));
  const estimate = timeEstimateOf(prospect, [...deselected, ...upToDate]);
  const shown = options.workflow ? withWorkflowCommands(plan, options.workflow, input) : plan;
  const skipped = new Set(deselected);
  printLines(
    process.stdout,
    json
      ? [JSON.stringify(maskedData(dryRunJson(shown, skipped, estimate, outlooks)))]
      : [
          ...dryRunLines(shown, skipped, input, paintFor(process.stdout), outlooks),
          "",
          ...permissionLines(plan, ({ id }) => !skipped.has(id)),
          ...timeEstimateLines(estimate, options),
        ],
  );
}
