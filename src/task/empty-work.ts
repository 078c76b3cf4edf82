// Notices an agent that changed nothing. Agents exit 0 when their edits are denied, and the old tests still pass.
// Also one that changed something, and should only have read.

import { presetNamed } from "../text/presets.ts";
import { someOf } from "../text/printable.ts";
import { say } from "./announce.ts";
import { isBookkeeping, snapshot } from "./changes.ts";
import type { TaskContext } from "./healing.ts";
import { performerOf, type Task, TaskFailure } from "./task.ts";
import type { Worktree } from "./worktree/worktree.ts";

const isAgents = (task: Task) => performerOf(task, "implement")?.isAgent === true && task.permissions !== "read";
const areNoWork = (paths: readonly string[]) => paths.every(isBookkeeping);

/** Undefined when git cannot tell. */
async function isUnchangedInPlace({ progress, steps }: TaskContext): Promise<boolean | undefined> {
  const { snapshot: before, unlisted } = progress.record;
  const now = await snapshot(steps.directory, progress);
  const paths = before && (await now?.git.changedPaths(before, now.tree).catch(() => undefined));
  return now && paths ? areNoWork(paths) && (unlisted ?? now.unlisted) === now.unlisted : undefined;
}

/** For a task without a worktree. */
export async function noteStart({ progress, steps }: TaskContext): Promise<void> {
  if (progress.record.snapshot) return;
  const start = await snapshot(steps.directory, progress);
  const base = await start?.git.ask("rev-parse", "--verify", "--quiet", "HEAD");
  progress.save({ snapshot: start?.tree, unlisted: start?.unlisted, base });
}

/** After a failure. If the agent has yet to do its work, what others change until the next try must not pass for it. */
export async function forgetIdleStart(context: TaskContext): Promise<void> {
  const { task, progress } = context;
  if (!isAgents(task) || progress.record.done.implement || !progress.record.snapshot) return;
  if (await isUnchangedInPlace(context)) progress.save({ snapshot: undefined });
}

/** Not every CLI has a sandbox that holds it to `read`. Without a worktree, a change may be somebody else's. */
export async function checkOnlyRead({ task }: TaskContext, worktree: Worktree): Promise<void> {
  const hasWriter = (["implement", "write test", "fix"] as const).some(
    (step) => performerOf(task, step)?.isAgent === false,
  );
  if (task.permissions !== "read" || !presetNamed(task.agent) || hasWriter) return;
  const paths = await worktree.git.changedPaths(await worktree.base(), await worktree.commits.stage());
  if (areNoWork(paths)) return;
  throw new TaskFailure(`A task with permissions=read changed ${someOf(paths, 5)}`, {
    isFinal: true,
    remedy: "Nothing was merged. Undo that in its worktree and go on, or set permissions=edit.",
  });
}

/** True when the task's agent changed nothing. Throws where it had to. */
export async function checkForChanges(context: TaskContext, worktree: Worktree | undefined): Promise<boolean> {
  const { task, progress } = context;
  if (!isAgents(task) || progress.record.hasChanged) return false;
  const isUnchanged = worktree
    ? areNoWork(await worktree.git.changedPaths(await worktree.base(), await worktree.commits.stage()))
    : await isUnchangedInPlace(context);
  const mustChange = (worktree !== undefined || task.mustChange) && !task.allow_empty;
  if (isUnchanged === undefined && mustChange) say("git cannot tell whether the agent changed anything.");
  if (!isUnchanged) progress.save({ hasChanged: true });
  else if (mustChange) {
    // The next try asks the agent again.
    progress.startOver();
    throw new TaskFailure("The agent changed nothing", {
      more: "Its output may show that its edits were denied or undone. If no change is a right result, set allow_empty.",
    });
  }
  return isUnchanged === true;
}
