// Notices an agent that changed nothing. Agents exit 0 when their edits are denied, and the old tests still pass.
// Also one that changed something, and should only have read.

import { presetNamed } from "../text/presets.ts";
import { someOf } from "../text/printable.ts";
import { isBookkeeping, snapshot } from "./changes.ts";
import type { TaskContext } from "./steps.ts";
import { mustChangeFiles, performerOf, say, type Task, TaskFailure } from "./task.ts";
import type { Worktree } from "./worktree/worktree.ts";

const isAgents = (task: Task) => performerOf(task, "implement")?.isAgent === true && task.permissions !== "read";
const areNoWork = (paths: readonly string[]) => paths.every(isBookkeeping);

/** Undefined when git cannot tell. */
async function isUnchangedInPlace({ progress, steps }: TaskContext, since?: string): Promise<boolean | undefined> {
  const { snapshot: start, unlisted } = progress.record;
  const before = since ?? start;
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
    isPermanent: true,
    remedy: "Nothing was merged. Undo that in its worktree and go on, or set permissions=edit.",
  });
}

async function isUnchanged(context: TaskContext, since?: string): Promise<boolean | undefined> {
  const { worktree } = context.steps;
  if (!worktree) return isUnchangedInPlace(context, since);
  return areNoWork(await worktree.git.changedPaths(since ?? (await worktree.base()), await worktree.filesNow()));
}

const mustChange = ({ task, steps }: TaskContext) => (steps.worktree || task.mustChange) && mustChangeFiles(task);

const changedNothing = () =>
  new TaskFailure("The agent changed nothing", {
    more: "Its output may show that its edits were denied or undone. If no change is a right result, set allow_empty.",
  });

/** With `tdd`, the tests are no implementation. */
export async function noteTests({ progress, steps }: TaskContext): Promise<void> {
  if (progress.record.hasImplemented) return;
  progress.save({
    afterTests: await (steps.worktree?.filesNow() ?? snapshot(steps.directory, progress).then((now) => now?.tree)),
  });
}

/** At once, since a test that the agent writes next would pass for its work. */
export async function judgeImplementation(context: TaskContext): Promise<void> {
  const { task, progress } = context;
  const { wasIdle, hasChanged, afterTests, done } = progress.record;
  if (!isAgents(task) || wasIdle !== undefined || hasChanged) return;
  const isIdle = await isUnchanged(context, afterTests);
  if (isIdle === undefined && mustChange(context)) say("git cannot tell whether the agent changed anything.");
  if (!isIdle || !mustChange(context)) return progress.save({ wasIdle: isIdle === true });
  // The next try asks the agent again.
  const { implement: _, ...others } = done;
  progress.save({ done: others });
  throw changedNothing();
}

/** At the end. True when the task's agent changed nothing. Throws where it had to, and has undone its work since. */
export async function checkForChanges(context: TaskContext): Promise<boolean> {
  const { task, progress } = context;
  const { hasChanged, wasIdle, fixes } = progress.record;
  const onlyWroteTests = wasIdle === true && fixes.length === 0;
  if (!isAgents(task) || hasChanged) return onlyWroteTests;
  if (!(await isUnchanged(context))) {
    progress.save({ hasChanged: true });
    return onlyWroteTests;
  }
  if (!mustChange(context)) return true;
  progress.startOver();
  throw changedNothing();
}
