// Without a worktree, other people use the folder too. So nothing is put back or tested twice there: when a plan changes
// during an agent's step, or an older test during its fix, a person has to approve that.

import { join, relative } from "node:path";
import { hasAgent } from "../plan/attributes/task-settings.ts";
import { realPath } from "../system/files/paths.ts";
import { checksTestChanges } from "./approval.ts";
import { snapshot } from "./changes.ts";
import { testChangesBetween } from "./older-tests.ts";
import type { Steps } from "./steps.ts";
import { signatureOf } from "./worktree/files.ts";

const planSignature = (path: string) => signatureOf(realPath(path)) ?? "";

/** By absolute path, those that differ from the task's start and from the tree `since`. */
async function changedTests({ task, progress, directory }: Steps, since?: string): Promise<string[]> {
  const [start, now] = [progress.record.snapshot, await snapshot(directory, progress)];
  if (!start || !now) return [];
  const { git, tree } = now;
  const recent = new Set(await git.changedPaths(since ?? start, tree));
  const prefix = relative(realPath(git.directory), realPath(directory));
  const changes = await testChangesBetween(git, start, tree, task.test ?? "", prefix);
  return changes.flatMap(({ path }) => (recent.has(path) ? join(git.directory, path) : []));
}

export async function notingChanges<T>(steps: Steps, step: () => Promise<T>): Promise<T> {
  const { task, progress, current } = steps;
  if (!hasAgent(task)) return step();
  const plans = (task.planFiles ?? []).map((path) => [path, planSignature(path)] as const);
  const isFix = current.startsWith("fix") && task.fix === undefined && checksTestChanges(task);
  const before = isFix ? await snapshot(steps.directory, progress) : undefined;
  try {
    return await step();
  } finally {
    const changed = plans.filter(([path, signature]) => planSignature(path) !== signature);
    for (const path of before ? await changedTests(steps, before.tree) : []) changed.push([path, ""]);
    if (changed.length > 0)
      progress.save({ unapproved: { ...Object.fromEntries(changed), ...progress.record.unapproved } });
  }
}

/** Without those that are back as they were. */
export async function unapprovedChanges(steps: Steps): Promise<string[]> {
  const { task, progress, directory } = steps;
  const noted = Object.entries(progress.record.unapproved ?? {});
  const tests = noted.length > 0 && checksTestChanges(task) ? await changedTests(steps) : [];
  const isOpen = (path: string, before: string) =>
    task.planFiles?.includes(path) ? planSignature(path) !== before : tests.includes(path);
  return noted.flatMap(([path, before]) => (isOpen(path, before) ? relative(directory, path) : []));
}
