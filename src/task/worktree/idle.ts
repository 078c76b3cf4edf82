// Removes the worktrees of tasks that have failed, or were stopped. Their work stays on their branches, and a later try
// of such a task starts from there.

import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { unlessMissing } from "../../system/system-error.ts";
import { TaskProgress } from "../progress.ts";
import { Git } from "./git.ts";
import { Worktree } from "./worktree.ts";

/** `spared` are the keys of tasks to leave alone. One that runs is left alone anyway. */
export async function removeIdleWorktrees(home: string, spared: ReadonlySet<string>, isDryRun: boolean | undefined) {
  const gitFolder = await new Git(home).ask("rev-parse", "--absolute-git-dir");
  const tasks = join(gitFolder ?? "", "tea/tasks");
  const removed: { path: string; branch: string }[] = [];
  for (const key of (gitFolder && unlessMissing(() => readdirSync(tasks))) || []) {
    const progress = spared.has(key) ? undefined : await TaskProgress.of(home, join(tasks, key));
    const path = progress?.record.worktree;
    if (!progress || !path || !existsSync(path)) continue;
    const worktree = await Worktree.of({ home }, progress, `clean-${process.pid}`);
    if (!isDryRun) await worktree.putAway();
    removed.push({ path, branch: worktree.branch });
  }
  return removed;
}
