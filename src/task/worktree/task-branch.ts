// Deletes a task's branch, and clears away the locks that a git leaves when it is killed at work on one.

import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { type Git, GitKilled, LOCKED_WITHIN_MS, patiently } from "./git.ts";

const HELD_MS = { most: 2000, poll: 100 };
const OF_A_DELETION = ["packed-refs.lock", "packed-refs.new", "config.lock"];

/** A live git holds these for a moment only. */
async function removeIfItStays(lock: string): Promise<void> {
  for (let waitedMs = 0; existsSync(lock); waitedMs += HELD_MS.poll) {
    if (waitedMs >= HELD_MS.most) rmSync(lock, { force: true });
    else await pause(HELD_MS.poll);
  }
}

/** Only for the task that has the branch. A stop can leave this lock too. */
export const unlockBranch = (gitFolder: string, branch: string) =>
  removeIfItStays(join(gitFolder, `refs/heads/${branch}.lock`));

/** It is there while a branch is being deleted. */
const noteIn = (gitFolder: string) => join(gitFolder, "tea/deleting");
const writtenAt = (path: string) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Number.NaN;

/** These locks are the whole repository's, so only those go that are as old as the note. */
async function clearUpDeletion(gitFolder: string): Promise<void> {
  const note = noteIn(gitFolder);
  if (!existsSync(note)) return;
  for (const name of [...OF_A_DELETION, `refs/heads/${readFileSync(note, "utf8")}.lock`]) {
    const delay = writtenAt(join(gitFolder, name)) - writtenAt(note);
    if (delay >= 0 && delay < LOCKED_WITHIN_MS) await removeIfItStays(join(gitFolder, name));
  }
  rmSync(note);
}

/** One at a time in a repository. The branch may be gone already. */
export async function deleteBranch(repository: Git, gitFolder: string, branch: string): Promise<void> {
  const tryOnce = async () => {
    await clearUpDeletion(gitFolder);
    if (!(await repository.hasBranch(branch))) return;
    writeFileSync(noteIn(gitFolder), branch);
    await repository.run(["branch", "-D", branch]).catch((error) => {
      if (!(error instanceof GitKilled)) rmSync(noteIn(gitFolder));
      throw error;
    });
    rmSync(noteIn(gitFolder));
  };
  await patiently(tryOnce).catch((error) => (error instanceof GitKilled ? patiently(tryOnce) : Promise.reject(error)));
}
