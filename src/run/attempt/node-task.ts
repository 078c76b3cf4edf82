// What `tea task` is told in a node's window, and the branches that worktrees merge into.

import { resolve } from "node:path";
import type { Receipt, TaskKeys } from "../../mailbox/messages.ts";
import { ATTRIBUTES, TASK_SETTINGS, type TaskSettings } from "../../plan/attributes/table.ts";
import { variableSources } from "../../plan/dotenv.ts";
import { innerFilesOf, jobsOf, type Plan, runsTask } from "../../plan/plan.ts";
import type { Environment } from "../../system/processes/environment.ts";
import type { Task } from "../../task/task.ts";
import { branchAt } from "../../task/worktree/git.ts";
import { shellQuote } from "../../text/shell/words.ts";
import { shortId } from "../model/commands.ts";
import type { RunOptions } from "../model/events.ts";
import type { NodeState, RunState } from "../model/state.ts";
import type { RunFolder } from "../store/run-folder.ts";
import type { NodeTexts } from "./node-texts.ts";

/** Throws when a node cannot have its worktree. */
export async function branchesOf(
  plan: Plan,
  cwd: string,
  environment: Environment,
  known: RunOptions["branches"] = [],
): Promise<RunOptions["branches"]> {
  const sandboxed = jobsOf(plan).filter(({ work }) => runsTask(work) && work.sandbox === "worktree");
  const branches = new Map(known);
  for (const folder of new Set(sandboxed.map(({ work }) => resolve(cwd, work.cwd ?? "."))))
    branches.set(...(await branchAt(folder, known, environment)));
  return branches.size > 0 ? [...branches] : undefined;
}

/** A stop or a crash can come between the end of a task and its exit code. Without this, it would be merged twice. */
function unrecordedReceipt({ attempts }: NodeState, folder: RunFolder): Receipt | undefined {
  const sinceLastResult = attempts.slice(attempts.findLastIndex(({ ended }) => ended?.exit_code === 0) + 1);
  return sinceLastResult.map(({ window }) => folder.mailbox(window).read("receipt")).findLast(Boolean);
}

/** `workflow` takes the place of the node's command. */
export function taskOf(
  { start, options, limits, plan }: RunState,
  node: NodeState,
  texts: NodeTexts,
  workflow: readonly string[] | undefined,
  folder: RunFolder,
): Omit<Task, keyof TaskKeys> {
  const { id, work } = node.job;
  const filled = (name: keyof TaskSettings) => {
    const [value, kind] = [work[name], ATTRIBUTES[name].text];
    if (name === "command" && workflow) return workflow.map(shellQuote).join(" ");
    return kind && typeof value === "string" ? texts[kind](value) : value;
  };
  return {
    ...Object.fromEntries(TASK_SETTINGS.map((name) => [name, filled(name)])),
    shell: work.shell,
    name: id,
    home: start.cwd,
    identity: JSON.stringify([start.run_id, id]),
    // Only the run of a requirement has a name.
    mustChange: start.name !== undefined,
    receipt: unrecordedReceipt(node, folder),
    branches: options.branches,
    planFiles: [start.plan_file, options.workflow?.file, ...innerFilesOf(plan)].flatMap((file) =>
      file ? resolve(start.cwd, file) : [],
    ),
    added: variableSources(node.job, start, (text) => texts.plain(text)),
    limits: Object.fromEntries(limits),
    resume: `cd ${shellQuote(start.cwd)} && tea resume --run ${shortId(start.run_id)}`,
  };
}
