// Brings a finished task's work back, one task at a time, and only as a tree that has passed its test.

import { oneLine, shorten } from "../../text/printable.ts";
import { say } from "../announce.ts";
import { heal, type TaskContext } from "../healing.ts";
import { canBeTold, headlineOf, TaskFailure, workOf } from "../task.ts";
import { resolveConflict } from "./conflict.ts";
import { patiently } from "./git.ts";
import { isApproved } from "./review.ts";
import type { Worktree } from "./worktree.ts";

const MOST_MOVES = 20;
/** Each other task that merges first can bring a new one. */
const MOST_CONFLICTS = 20;

/** False when the target has moved on. */
async function deliver({ task, steps, progress }: TaskContext, worktree: Worktree, from: string): Promise<boolean> {
  const to = await worktree.commits.head();
  progress.save({ merge: { from, to, work: workOf(task) } });
  await steps.checkStop();
  try {
    await patiently(() => worktree.deliver(from, to), steps.signal);
    return true;
  } catch (error) {
    if (!(error instanceof TaskFailure)) throw error;
    if ((await worktree.tip()) !== from) return false;
    throw new TaskFailure(`Its changes cannot be merged into ${worktree.target} as that is checked out`, error.details);
  }
}

/** False when the test fails on the merged tree. */
async function tryMerge(context: TaskContext, worktree: Worktree, message: string): Promise<boolean> {
  const { task, steps, progress } = context;
  const { git, commits } = worktree;
  // Other tasks wait for the lock, but a person may commit while the test runs.
  for (let moves = 0; moves < MOST_MOVES; moves++) {
    const tip = await worktree.tip();
    if (await git.isAncestor("HEAD", tip)) {
      const head = await commits.head();
      progress.save({ merge: { from: head, to: head, work: workOf(task) } });
      return true;
    }
    await steps.checkStop();
    if (await git.isAncestor(tip, "HEAD")) {
      await commits.keepFirstParents(tip, message);
      if (await deliver(context, worktree, tip)) return true;
      continue;
    }
    await commits.catchUp(tip, message);
    if (task.test !== undefined && !(await steps.test("test the merged tree"))) return false;
  }
  throw new TaskFailure(`${worktree.target} keeps moving`);
}

/** Leaves the work on a branch that is named after its commit, so that no later try moves it. */
async function keepBranch({ task, progress }: TaskContext, worktree: Worktree): Promise<void> {
  const to = await worktree.commits.head();
  const branch = `${worktree.branch}-${to.slice(0, 7)}`;
  const ref = `refs/heads/${branch}`;
  if (!(await worktree.git.isAncestor(to, ref))) await patiently(() => worktree.git.run(["branch", branch, to]));
  progress.save({ kept: { branch, from: await worktree.base(), to, work: workOf(task) } });
  say(`Nothing was merged. The work is on the branch ${branch}`);
}

export async function mergeBack(context: TaskContext, worktree: Worktree): Promise<void> {
  const { task, steps } = context;
  const usual = shorten([oneLine(task.name), headlineOf(task)].filter(Boolean).join(": "), 72);
  const message = task.message?.trim() || usual;
  const mergeMessage = `Merge ${message.split("\n", 1).join("")}`;
  for (let conflicts = 0; ; ) {
    steps.enter("merge");
    const wasRewritten = await worktree.commits.commit(message);
    if (wasRewritten && task.test !== undefined && !(await steps.test("test what the hooks changed"))) {
      await heal(context);
      continue;
    }
    if (task.merge === "never") return keepBranch(context, worktree);
    if (task.merge === "ask" && !(await isApproved(context, worktree))) continue;
    if (steps.current !== "merge") steps.enter("merge");
    try {
      if (await worktree.delivery.exclusively(() => tryMerge(context, worktree, mergeMessage), steps.signal)) break;
    } catch (error) {
      const isConflict = error instanceof TaskFailure && error.details.conflictsWith !== undefined;
      if (!isConflict || !canBeTold(task) || ++conflicts > MOST_CONFLICTS) throw error;
      await resolveConflict(context, worktree, mergeMessage);
      continue;
    }
    say(`The changes pass alone, but not together with what is on ${worktree.target} now.`);
    await heal(context);
  }
  say(`Merged into ${worktree.target}.`);
}
