// A task's steps, with all that is done around each so that its result can be believed.

import type { TurnRequest } from "../agent/turn.ts";
import { someOf } from "../text/printable.ts";
import { GuardedFiles } from "./guarded-files.ts";
import { Steps } from "./steps.ts";
import { notingChanges } from "./unapproved.ts";
import { prepare } from "./worktree/prepare.ts";
import { noteStash, restoreStash } from "./worktree/stash.ts";
import type { Worktree } from "./worktree/worktree.ts";

export class GuardedSteps extends Steps {
  /** Once it is open. */
  worktree: Worktree | undefined;

  override async supervised<T>(work: (child: TurnRequest["child"], onOutput: () => void) => Promise<T>): Promise<T> {
    const { worktree, progress } = this;
    if (!worktree) return notingChanges(this, () => super.supervised(work));
    // The setup may be what mends an install that leads back to the checkout.
    this.variables = this.current === "setup" ? worktree.searchPaths : worktree.leadHere(this.directory);
    await noteStash(worktree, progress);
    return super.supervised(work).finally(() => restoreStash(worktree, progress));
  }

  /** The test runs code that the other steps wrote, so it too is held to `protect`. */
  override async test(step: string, moot?: AbortSignal): Promise<boolean> {
    const { worktree, task, progress } = this;
    const test = () => new GuardedFiles({ task, progress, steps: this }).during("test", () => super.test(step, moot));
    if (!worktree) return test();
    const tree = progress.record.trial?.tree ?? (await worktree.filesNow());
    const { ignored } = worktree;
    const written = ignored.writtenInOverlay();
    let [hasPassed, missed] = await ignored.without(test);
    // The setup may take long, so only a pass is checked against a fresh one.
    const mustPrepareAgain = hasPassed && written.length > 0;
    if (mustPrepareAgain) {
      [hasPassed, missed] = await ignored.without(async () => {
        progress.save({ prepared: undefined });
        ignored.clearOverlay(written);
        await prepare({ task, progress, steps: this }, worktree);
        return test();
      });
      missed.push(...written);
    }
    if (mustPrepareAgain || written.length === 0) ignored.vouchForOverlay();
    if (hasPassed) worktree.passed.add(tree);
    else if (missed.length > 0 && !moot?.aborted)
      progress.tell(
        `The test ran without ${someOf(missed, 10)}, since git ignores that and it would not be merged. ` +
          "If the test needs it, commit it with git add --force, or have the test or the setup make it.",
      );
    return hasPassed;
  }
}
