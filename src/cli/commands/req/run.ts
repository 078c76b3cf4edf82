// tea req run

import { existsSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import type { TaskSettings } from "../../../plan/attributes/table.ts";
import type { Plan } from "../../../plan/plan.ts";
import { earlierRun, requireImplementing } from "../../../requirement/earlier-run.ts";
import { type Choice, findRequirement } from "../../../requirement/find.ts";
import { tasksOf } from "../../../requirement/history.ts";
import { isHeldByRun, RunLink, tasksDigest } from "../../../requirement/run-link.ts";
import { loadRequirement, lockIn, type Requirement } from "../../../requirement/store.ts";
import { taskPlan } from "../../../requirement/task-plan.ts";
import { transition } from "../../../requirement/transition.ts";
import { branchesOf } from "../../../run/attempt/node-task.ts";
import type { OpenRun } from "../../../run/attempt/open-run.ts";
import { openNewRun } from "../../../run/control/start-run.ts";
import { reopen, takeOver } from "../../../run/control/take-over.ts";
import type { RunOptions } from "../../../run/model/events.ts";
import { DEFAULT_OPTIONS } from "../../../run/model/state.ts";
import { checkResumable } from "../../../run/schedule/reruns.ts";
import type { ObservedRun } from "../../../run/store/observe.ts";
import { EXIT, TeaError } from "../../../text/diagnostic.ts";
import { formatJson, type Mapping, parseMapping } from "../../../text/exact-json.ts";
import { isTerminal } from "../../../view/style.ts";
import { askOptions } from "../../arguments/ask-mode.ts";
import { readInputObject } from "../../arguments/input-object.ts";
import { loadPlan } from "../../arguments/plan-file.ts";
import { type ControlFlags, control } from "../../show-run.ts";
import { stderrMessages as messages } from "./messages.ts";

interface Flags extends Choice, ControlFlags, Pick<TaskSettings, "agent" | "strategy" | "sandbox"> {
  maxFixes?: number;
  fresh?: boolean;
  dotMaxParallel?: number;
  dotSchedule?: RunOptions["schedule"];
  dotTimeout?: number;
  dotInput?: string;
  dotSession: string;
  dotSocket?: string;
}

interface Work {
  readonly plan: Plan;
  readonly input: Mapping;
  readonly planFile: string | undefined;
}

async function workOf(
  requirement: Requirement,
  planFile: string | undefined,
  input: Mapping,
  flags: Flags,
): Promise<Work | undefined> {
  if (planFile)
    return { planFile, input, plan: await loadPlan(planFile, { input, missingWork: "error" }, flags.quiet) };
  const tasks = tasksOf(requirement);
  if (tasks.length === 0)
    throw new TeaError(`There is nothing to run: ${requirement.folder} has no plan.dot, and tasks.md has no tasks`);
  const open = tasks.filter(({ isTicked }) => !isTicked);
  const { agent, strategy, sandbox, maxFixes: max_fixes } = flags;
  return open.length === 0
    ? undefined
    : { planFile, ...taskPlan(requirement, open, { agent, strategy, sandbox, max_fixes }) };
}

async function openRun(
  { plan, input, planFile }: Work,
  earlier: ObservedRun | undefined,
  name: string,
  flags: Flags,
): Promise<OpenRun> {
  const old = earlier?.state.options ?? DEFAULT_OPTIONS;
  const options = {
    ...old,
    ...askOptions(flags, earlier?.state),
    input: formatJson(input),
    max_parallel: flags.dotMaxParallel ?? old.max_parallel,
    schedule: flags.dotSchedule ?? old.schedule,
    timeout: flags.dotTimeout ?? old.timeout,
  };
  const place = { session: flags.dotSession, socketName: flags.dotSocket, tempRoot: tmpdir() };
  if (!earlier) return openNewRun({ plan, planFile, name, options, deselected: [], force: false, ...place });
  const { state, folder } = earlier;
  // A task that succeeded and is unticked was unticked by a person, who wants it done again.
  const from = planFile
    ? []
    : plan.nodes.flatMap(({ id }) => (state.nodes.get(id)?.progress.status === "succeeded" ? id : []));
  checkResumable(state, plan, from);
  const branches = await branchesOf(plan, state.start.cwd, old.branches);
  return reopen(await takeOver(folder), { plan, options: { ...options, branches }, from });
}

export async function run(given: Flags): Promise<number> {
  const location = findRequirement(given);
  const added = await readInputObject("--dot-input", given.dotInput);
  const output = given.output && resolve(given.output);
  process.chdir(location.root);
  const other = await lockIn(location.folder, "run").take();
  if (other) throw new TeaError(`${location.record.id} is already being run, by pid ${other.pid}`);
  const requirement = loadRequirement(location);
  requireImplementing(requirement);
  const planFile = [join(location.folder, "plan.dot")].find(existsSync);
  const of = planFile ? "plan.dot" : "tasks.md";
  const earlier = await earlierRun(requirement, of, given.fresh, messages);
  // What was given for the tasks last time holds until it is given anew.
  const kept = planFile ? undefined : [...(earlier?.state.nodes.values() ?? [])][0]?.job.work;
  const flags = {
    agent: kept?.agent,
    strategy: kept?.strategy,
    sandbox: kept?.sandbox,
    maxFixes: kept?.max_fixes,
    ...given,
    output,
  };
  const work = await workOf(
    requirement,
    planFile,
    { ...parseMapping(earlier?.state.options.input ?? "{}"), ...added },
    flags,
  );
  await transition(location, "back", { reason: "run again" }, messages, isHeldByRun);
  // A line printed under the live view would tear it.
  const held: string[] = [];
  const duringRun = isTerminal(process.stderr)
    ? { ...messages, tell: (line: string) => void held.push(line) }
    : messages;
  let link: RunLink | undefined;
  const open = async (toRun: Work) => {
    const opened = await openRun(toRun, earlier, location.record.id, flags);
    const { journal } = opened;
    const known = earlier ? loadRequirement(location).record.run : { tasks_digest: tasksDigest(tasksOf(location)) };
    link = new RunLink(location, { id: journal.state.start.run_id, of, ...known }, journal.state, duringRun);
    // Before any node starts, so that a crash leaves the requirement knowing its run.
    await link.recordProgress().catch((error) => opened.resources.leave().then(() => Promise.reject(error)));
    journal.subscribe(() => link?.notice());
    link.notice();
    return opened;
  };
  const code = work ? await control(() => open(work), flags) : EXIT.success;
  await link?.finish();
  for (const line of held) messages.tell(line);
  const left = tasksOf(location).filter(({ isTicked }) => !isTicked).length;
  if (code === EXIT.success && !flags.quiet && loadRequirement(location).record.status === "IMPLEMENTING")
    messages.tell(
      left === 0
        ? "Every task is ticked. Next: tea req advance"
        : `Still unticked in tasks.md, with no node that stands for it: ${left}`,
    );
  return code;
}
