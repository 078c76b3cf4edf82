// Brings a finished task's work back, one task at a time, and only as a tree that has passed its test.
import { oneLine, shorten } from "../../text/printable.ts";
import { heal, type TaskContext } from "../healing.ts";
import { say } from "../steps.ts";
import { headlineOf, TaskFailure } from "../task.ts";
import type { Worktree } from "./worktree.ts";

const MOST_MOVES = 20;

/** False when the test fails on the merged tree. */
async function tryMerge({ task, steps }: TaskContext, worktree: Worktree, title: string): Promise<boolean> {
  // Other tasks wait for the lock, but a person may commit while the test runs.
  for (let moves = 0; moves < MOST_MOVES; moves++) {
    const tip = await worktree.tip();
    if (await worktree.isIn(tip)) return true;
    await steps.checkStop();
    if (await worktree.has(tip)) {
      await worktree.deliver().catch((error) => {
        const details = error instanceof TaskFailure ? error.details : {};
        throw new TaskFailure(`Its changes cannot be merged into ${worktree.target} as that is checked out`, details);
      });
      return true;
    }
    await worktree.catchUp(tip, `Merge ${title}`);
    if (task.test !== undefined && !(await steps.test("test the merged tree"))) return false;
  }
  throw new TaskFailure(`${worktree.target} keeps moving`);
}

export async function mergeBack(context: TaskContext, worktree: Worktree): Promise<void> {
  const { task, steps, progress } = context;
  const title = shorten([oneLine(task.name), headlineOf(task)].filter(Boolean).join(": "), 72);
  for (;;) {
    steps.enter("merge");
    const wasRewritten = await worktree.commit(title);
    if (wasRewritten && task.test !== undefined && !(await steps.test("test what the hooks changed"))) {
      await heal(context);
      continue;
    }
    if (await worktree.mergeLock.hold(() => tryMerge(context, worktree, title), steps.signal)) break;
    say(`The changes pass alone, but not together with what is on ${worktree.target} now.`);
    await heal(context);
  }
  progress.save({ isMerged: true });
  say(`Merged into ${worktree.target}.`);
}
