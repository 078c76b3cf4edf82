// A task's steps, with all that is done around each so that its result can be believed.

import { join, relative } from "node:path";
import type { TurnRequest } from "../agent/turn.ts";
import { hasAgent } from "../plan/attributes/task-settings.ts";
import { realPath } from "../system/files/paths.ts";
import { someOf } from "../text/printable.ts";
import { checksTestChanges } from "./approval.ts";
import { snapshot } from "./changes.ts";
import { GuardedFiles } from "./guarded-files.ts";
import { testChangesBetween } from "./older-tests.ts";
import { Steps } from "./steps.ts";
import { signatureOf } from "./worktree/folder.ts";
import { inputsOfSetup, prepareAnew } from "./worktree/prepare.ts";
import { noteStash, restoreStash } from "./worktree/stash.ts";

export class GuardedSteps extends Steps {
  override async supervised<T>(work: (child: TurnRequest["child"], onOutput: () => void) => Promise<T>): Promise<T> {
    const { worktree, progress } = this;
    if (!worktree) return notingChanges(this, () => super.supervised(work));
    // The setup may be what mends an install that leads back to the checkout.
    this.variables = this.current === "setup" ? worktree.searchPaths : worktree.leadHere(this.directory);
    await noteStash(worktree, progress);
    return super.supervised(work).finally(() => restoreStash(worktree, progress));
  }

  /** To move its own branch, git would have to write the folder of all tea's branches. A detached HEAD needs none. */
  override async offItsBranch<T>(turn: () => Promise<T>): Promise<T> {
    const { worktree, task } = this;
    if (!worktree || task.confine === false || (task.permissions ?? "edit") !== "edit") return turn();
    await worktree.git.run(["update-ref", "--no-deref", "HEAD", "HEAD"]);
    return turn().finally(() => worktree.commits.returnToOwnBranch());
  }

  /** The test runs code that the other steps wrote, so it too is held to `protect`. */
  override async test(step: string, moot?: AbortSignal): Promise<boolean> {
    const { worktree, task, progress } = this;
    const test = () => new GuardedFiles({ task, progress, steps: this }).during("test", () => super.test(step, moot));
    if (!worktree) return test();
    const tree = progress.record.trial?.tree ?? (await worktree.filesNow());
    const [context, { ignored }] = [{ task, progress, steps: this }, worktree];
    const changed = ignored.changedInOverlay();
    const afterFreshSetup = async () => {
      progress.save({ preparedFor: "" });
      ignored.clearOverlay(changed);
      const log = progress.path(`setup-${Date.now()}.log`);
      const exitCode = await prepareAnew(context, worktree, log);
      if (exitCode === 0) return test();
      progress.save({ failure: { log, exitCode } });
      progress.tell(`The setup fails on these files, so the test cannot run. The setup is: ${task.setup}`);
      return false;
    };
    const { preparedFor } = progress.record;
    const isStale = preparedFor !== undefined && preparedFor !== (await inputsOfSetup(context, worktree, tree));
    let [hasPassed, missed] = await ignored.without(isStale ? afterFreshSetup : test);
    // The setup may take long, so what steps did to its files is undone only to check a pass.
    const mustCheck = !isStale && hasPassed && changed.length > 0;
    if (mustCheck) [hasPassed, missed] = await ignored.without(afterFreshSetup);
    if (isStale || mustCheck || changed.length === 0) ignored.vouchForOverlay();
    if (!hasPassed && (isStale || mustCheck) && changed.length > 0)
      progress.tell(
        `The changes to ${someOf(changed, 10)} were undone, since copy and setup make that, and it is not merged. ` +
          "If the test needs them, have the setup make them.",
      );
    if (hasPassed) worktree.passed.add(tree);
    else if (missed.length > 0 && !moot?.aborted)
      progress.tell(
        `The test ran without ${someOf(missed, 10)}, since git ignores that and it would not be merged. ` +
          "If the test needs it, commit it with git add --force, or have the test or the setup make it.",
      );
    return hasPassed;
  }
}

// Without a worktree, other people use the folder too. So nothing is put back or tested twice there: when a plan changes
// during an agent's step, or an older test during its fix, a person has to approve that.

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

async function notingChanges<T>(steps: Steps, step: () => Promise<T>): Promise<T> {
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
