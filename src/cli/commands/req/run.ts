// tea req run

import { existsSync } from "node:fs";
import { join } from "node:path";
import { loadPlan } from "../../../plan/load-plan.ts";
import { earlierRun, requireImplementing } from "../../../requirement/run/earlier-run.ts";
import { isHeldByRun, RunLink, tasksDigest } from "../../../requirement/run/run-link.ts";
import { taskPlan } from "../../../requirement/run/task-plan.ts";
import { type Choice, findRequirement } from "../../../requirement/store/find.ts";
import { tasksOf } from "../../../requirement/store/history.ts";
import { loadRequirement, lockIn, type Requirement } from "../../../requirement/store/store.ts";
import { transition } from "../../../requirement/transition.ts";
import { resumeRun } from "../../../run/control/resume-run.ts";
import { givenInput } from "../../../run/control/run-settings.ts";
import { type StartRequest, startRun } from "../../../run/control/start-run.ts";
import type { RunOptions } from "../../../run/model/events.ts";
import { type Context, contextOf } from "../../../run/store/context.ts";
import type { ObservedRun } from "../../../run/store/observe.ts";
import { type Diagnostic, EXIT, TeaError } from "../../../text/diagnostic.ts";
import type { Mapping } from "../../../text/formats/exact-json.ts";
import { isTerminal } from "../../../view/style.ts";
import { type InputFlags, inputOfFlags } from "../../arguments/input-object.ts";
import { type ControlFlags, printWarnings, runSettingsOf } from "../../arguments/run-flags.ts";
import {
  optionNameOf,
  requireWorktreeFor,
  settingsIn,
  withNeededWorktree,
} from "../../definitions/attribute-options.ts";
import { AGENT_SETTINGS } from "../../definitions/task-commands.ts";
import { showRun } from "../../show-run.ts";
import { stderrMessages as messages } from "./messages.ts";

interface Flags extends InputFlags, Choice, ControlFlags {
  fresh?: boolean;
  into?: string;
  dryRun?: boolean;
  maxParallel?: number;
  schedule?: RunOptions["schedule"];
  timeout?: number;
  session: string;
  socket?: string;
}

type PlanToRun = Pick<StartRequest, "plan" | "input" | "planFile">;

async function planInFile(planFile: string, directory: string, input: Mapping, flags: Flags): Promise<PlanToRun> {
  const { plan, warnings } = await loadPlan(planFile, { input, directory, into: flags.into, missingWork: "error" });
  const unused = Object.entries(settingsIn(flags)).map(([name, value]) => ({
    message: `${optionNameOf(name)} has no effect, since the requirement has a plan.dot`,
    hint: `Write node [${name}=${JSON.stringify(value)}] at the top of ${planFile}.`,
  }));
  printWarnings([...unused, ...warnings], flags);
  return { planFile, input, plan };
}

/** Undefined when every task is ticked. */
function planOfTasks(requirement: Requirement, earlier: ObservedRun | undefined, flags: Flags): PlanToRun | undefined {
  const tasks = tasksOf(requirement);
  if (tasks.length === 0)
    throw new TeaError(`There is nothing to run: ${requirement.folder} has no plan.dot, and tasks.md has no tasks`);

  // What was given for the tasks last time holds until it is given anew.
  const [first] = earlier?.state.nodes.values() ?? [];
  const kept = Object.fromEntries(AGENT_SETTINGS.map((name) => [name, first?.job.work[name]]));
  const given = withNeededWorktree({ ...kept, ...settingsIn(flags) });
  const settings = flags.into === undefined ? given : { ...given, sandbox: given.sandbox ?? "worktree" };
  requireWorktreeFor(settingsIn(flags), settings.sandbox);
  if (tasks.every(({ isTicked }) => isTicked)) return undefined;
  const { warnings, ...planned } = taskPlan(requirement, tasks, settings);
  printWarnings(warnings, flags);
  return { planFile: undefined, ...planned };
}

function openRun(toRun: PlanToRun, earlier: ObservedRun | undefined, name: string, flags: Flags, context: Context) {
  const options = { max_parallel: flags.maxParallel, schedule: flags.schedule, timeout: flags.timeout };
  const settings = { ...runSettingsOf(flags), options };
  if (!earlier)
    return startRun(
      { ...toRun, ...settings, name, into: flags.into, session: flags.session, socketName: flags.socket },
      context,
    );
  // A task that succeeded and is unticked was unticked by a person, who wants it done again.
  const hasSucceeded = (id: string) => earlier.state.nodes.get(id)?.progress.status === "succeeded";
  const from = toRun.planFile ? [] : toRun.plan.nodes.map(({ id }) => id).filter(hasSucceeded);
  return resumeRun(earlier.folder, { ...settings, revised: toRun, from }, context);
}

export async function run(flags: Flags): Promise<number> {
  const location = findRequirement(flags);
  const added = (await inputOfFlags(flags)) ?? {};
  const context = contextOf({ directory: location.root });
  const other = await lockIn(location.folder, "run").take();
  if (other) throw new TeaError(`${location.record.id} is already being run, by pid ${other.pid}`);
  const requirement = loadRequirement(location);
  requireImplementing(requirement);
  const planFile = [join(location.folder, "plan.dot")].find(existsSync);
  const of = planFile ? "plan.dot" : "tasks.md";
  const earlier = flags.dryRun ? undefined : await earlierRun(requirement, of, flags.fresh, messages, context);
  const input = { ...(earlier && givenInput(earlier.state.options)), ...added };
  const toRun = planFile
    ? await planInFile(planFile, location.root, input, flags)
    : planOfTasks(requirement, earlier, flags);
  if (flags.dryRun) {
    const options = { max_parallel: flags.maxParallel, schedule: flags.schedule };
    if (toRun)
      await (await import("../dry-run.ts")).printDryRun({ ...toRun, options, into: flags.into }, context, false);
    else messages.tell("Every task is ticked.");
    return EXIT.success;
  }
  await transition(location, "back", { reason: "run again" }, messages, isHeldByRun);
  // A line printed under the live view would tear it.
  const held: (() => void)[] = [];
  const duringRun = isTerminal(process.stderr)
    ? {
        ...messages,
        tell: (line: string) => void held.push(() => messages.tell(line)),
        warn: (problem: Diagnostic) => void held.push(() => messages.warn(problem)),
      }
    : messages;
  let link: RunLink | undefined;
  const open = async (planToRun: PlanToRun) => {
    const opened = await openRun(planToRun, earlier, location.record.id, flags, context);
    const { state } = opened;
    const known = earlier ? loadRequirement(location).record.run : { tasks_digest: tasksDigest(tasksOf(location)) };
    link = new RunLink(location, { id: state.start.run_id, of, ...known }, state, duringRun);
    await link.begin().catch((error) => opened.leave().then(() => Promise.reject(error)));
    opened.subscribe(() => link?.notice());
    link.notice();
    return opened;
  };
  const code = toRun ? await showRun(() => open(toRun), flags) : EXIT.success;
  await link?.finish();
  for (const print of held) print();
  const left = tasksOf(location).filter(({ isTicked }) => !isTicked).length;
  if (code === EXIT.success && !flags.quiet && loadRequirement(location).record.status === "IMPLEMENTING")
    messages.tell(
      left === 0
        ? "Every task is ticked. Next: tea req advance"
        : `Still unticked in tasks.md, with no node that stands for it: ${left}`,
    );
  return code;
}
