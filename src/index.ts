// What other programs may import. Each export is a promise to them, so there are few.

import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { resultJson } from "./facts/run-json.ts";
import { checkedContext, checkOptions, checkRunId, settingsOf } from "./library/options.ts";
import { asJson, handleOf } from "./library/run-handle.ts";
import type {
  Context,
  LoadOptions,
  Plan,
  ResumeOptions,
  Run,
  RunResult,
  StartOptions,
  Warning,
} from "./library/types.ts";
import { loadPlan as loadCheckedPlan } from "./plan/load-plan.ts";
import { unfilledFor } from "./plan/placeholders/values.ts";
import { selectionOf } from "./plan/selection.ts";
import { resumeRun as resumeActiveRun } from "./run/control/resume-run.ts";
import { type StartRequest, startRun as startActiveRun } from "./run/control/start-run.ts";
import { findRunFolder } from "./run/store/find-run.ts";
import { readRun as readObservedRun } from "./run/store/observe.ts";
import { type Diagnostic, lineAndColumn, TeaError } from "./text/diagnostic.ts";
import { formatJson, parseMapping } from "./text/formats/exact-json.ts";

export type * from "./library/types.ts";

/** What a caller's plan stands for. It stays inside, so that its shape is no promise. */
const loaded = new WeakMap<Plan, Pick<StartRequest, "plan" | "input" | "planFile"> & { warnings: Diagnostic[] }>();

/** Reads and checks a DOT file. It rejects with the first fault. */
export async function loadPlan(file: string | URL, options: LoadOptions = {}, context: Context = {}): Promise<Plan> {
  checkOptions("loadPlan", options);
  const path = file instanceof URL ? fileURLToPath(file) : file;
  if (typeof path !== "string") throw new TeaError("loadPlan takes the path of a DOT file first");
  const { directory } = checkedContext(context);
  const planFile = resolve(directory, path);
  const input = parseMapping(formatJson(options.input ?? {}));
  const { plan, warnings } = await loadCheckedPlan(planFile, { input, directory, missingWork: "error" }).catch(
    withLine,
  );
  const shown: Plan = {
    file: planFile,
    nodes: plan.nodes.map((node) => {
      const { id, label, needs } = node;
      return { id, label, needs: [...needs], phase: node.marker ? null : node.phase };
    }),
    warnings: warnings.map(asWarning),
  };
  loaded.set(shown, { plan, input, planFile, warnings });
  return shown;
}

/** Resolves once the run is set up. It goes on in the background of this process. */
export async function startRun(plan: Plan, options: StartOptions = {}, context: Context = {}): Promise<Run> {
  checkOptions("startRun", options);
  const checked = loaded.get(plan);
  if (!checked) throw new TeaError("startRun needs a plan that loadPlan returned");
  const { only, deselected, warnings } = selectionOf(checked.plan, { names: options.only ?? [], skip: options.skip });
  const [unfilled] = unfilledFor(checked.plan, deselected, checked.input, checked.warnings);
  if (unfilled) withLine(new TeaError(unfilled.message, unfilled));
  const settings = settingsOf(options);
  const place = { session: options.session, socketName: options.socket };
  const request = { ...checked, ...settings, ...place, deselected, options: { ...settings.options, only } };
  return handleOf(await startActiveRun(request, checkedContext(context)), [
    ...plan.warnings,
    ...warnings.map(asWarning),
  ]);
}

/** As `tea resume`. `id` is a unique prefix of a run's id; without one, it is the latest run. */
export async function resumeRun(id?: string, options: ResumeOptions = {}, context: Context = {}): Promise<Run> {
  checkRunId("resumeRun", id);
  checkOptions("resumeRun", options);
  const where = checkedContext(context);
  const warnings: Warning[] = [];
  const onWarnings = (found: readonly Diagnostic[]) => warnings.push(...found.map(asWarning));
  const request = { ...settingsOf(options), from: options.from, skip: options.skip, input: options.input, onWarnings };
  return handleOf(await resumeActiveRun(findRunFolder(where, id), request, where).catch(withLine), warnings);
}

/** As `tea status --json`: the run as it is now, whoever controls it. */
export async function readRun(id?: string, context: Context = {}): Promise<RunResult> {
  checkRunId("readRun", id);
  const { state, folder, status } = await readObservedRun(checkedContext(context), id);
  return asJson(resultJson(state, folder, status));
}

function asWarning({ message, hint, place }: Diagnostic): Warning {
  return { message, hint, line: place && lineAndColumn(place).line };
}

/** A caller has only the message, so the place goes into that. */
function withLine(error: unknown): never {
  if (!(error instanceof TeaError) || !error.place) throw error;
  const { line, column } = lineAndColumn(error.place);
  const { message, hint, exitCode } = error;
  throw new TeaError(`${error.place.source.name}:${line}:${column}: ${message}`, { hint, exitCode });
}
