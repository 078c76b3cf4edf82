// Removes the locks that a git left when it was killed in a fast-forward, and none that another git may hold.

import { readFileSync, rmSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { unlessMissing } from "../../system/system-error.ts";
import type { Git } from "./git.ts";

/** How soon after it was begun a merge has taken its first locks. */
const LOCKED_WITHIN_MS = 5000;

/** Only once that git is gone. `begunAt` is by the file system's clock. */
export async function removeLeftLocks(
  checkout: Git,
  { target, from, to }: Readonly<Record<"target" | "from" | "to", string>>,
  begunAt: number,
): Promise<void> {
  const words = ["ORIG_HEAD", "index", `refs/heads/${target}`, "HEAD"].flatMap((name) => [
    "--git-path",
    `${name}.lock`,
  ]);
  const paths = (await checkout.ask("rev-parse", ...words))?.split("\n") ?? [];
  const [original, index, branch, head] = paths.map((name) => {
    const path = resolve(checkout.directory, name);
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats || stats.mtimeMs < begunAt) return undefined;
    const content = unlessMissing(() => readFileSync(path, "latin1").trim());
    return { path, content, isEarly: stats.mtimeMs - begunAt < LOCKED_WITHIN_MS };
  });
  // After a slow checkout these two come late, but only this merge writes its commit there.
  const wasMovingBranch = branch?.content === to;
  // git lets go of the index before it moves the branch.
  const hasMoved = (await checkout.ask("rev-parse", "HEAD")) === to;
  const left = [
    original?.isEarly && (original.content === "" || original.content === from) && original,
    !hasMoved && index?.isEarly && index.content === "" && index,
    (wasMovingBranch || (branch?.isEarly && branch.content === "")) && branch,
    (wasMovingBranch || head?.isEarly) && head?.content === "" && head,
  ];
  for (const lock of left) if (lock) rmSync(lock.path, { force: true });
}
