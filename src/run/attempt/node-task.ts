// What `tea task` is told in a node's window, and the branches that worktrees merge into.
import { resolve } from "node:path";
import { jobsOf, type Plan, runsTask } from "../../plan/plan.ts";
import type { Task } from "../../task/task.ts";
import { branchAt } from "../../task/worktree/git.ts";
import { shellQuote } from "../../text/shell-words.ts";
import type { RunOptions } from "../model/events.ts";
import type { NodeState, RunState } from "../model/state.ts";
import { shortId } from "../store/run-folder.ts";
import type { NodeTexts } from "./node-texts.ts";

/** Throws when a node cannot have its worktree. */
export async function branchesOf(
  plan: Plan,
  cwd: string,
  known: RunOptions["branches"] = [],
): Promise<RunOptions["branches"]> {
  const sandboxed = jobsOf(plan).filter(({ work }) => runsTask(work) && work.sandbox === "worktree");
  const branches = new Map(known);
  for (const folder of new Set(sandboxed.map(({ work }) => resolve(cwd, work.cwd ?? "."))))
    branches.set(...(await branchAt(folder, known)));
  return branches.size > 0 ? [...branches] : undefined;
}

/** `workflow` takes the place of the node's command. */
export function taskOf(
  { start, options }: RunState,
  node: NodeState,
  texts: NodeTexts,
  workflow: readonly string[] | undefined,
): Task {
  const { id, work } = node.job;
  const { strategy, max_fixes, sandbox, shell } = work;
  const bound = (text: string | undefined) => text && texts.shell(text);
  const steps = {
    command: workflow ? workflow.map(shellQuote).join(" ") : bound(work.command),
    write_test: bound(work.write_test),
  };
  // Taken here, so that it holds the values of those two steps alone.
  const version = JSON.stringify([node.restarts, texts.variables, options.workflow]);
  return {
    strategy,
    max_fixes,
    sandbox,
    shell,
    ...steps,
    version,
    test: bound(work.test),
    fix: bound(work.fix),
    agent: bound(work.agent),
    prompt: work.prompt && texts.plain(work.prompt),
    basis: node.upstreamReruns,
    name: id,
    home: start.cwd,
    identity: JSON.stringify([start.run_id, id]),
    branches: options.branches,
    resume: `cd ${shellQuote(start.cwd)} && tea resume --run ${shortId(start.run_id)}`,
  };
}
