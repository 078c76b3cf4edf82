// Repositories inside a worktree. A commit holds only a pointer to one, so what is in it alone goes with the worktree.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { unlessMissing } from "../../system/system-error.ts";
import { TaskFailure } from "../task.ts";
import { Git } from "./git.ts";

async function submodulesOf(git: Git): Promise<{ name: string; commit: string; path: string; isThere: boolean }[]> {
  return (await git.list("ls-files", "--stage")).flatMap((entry) => {
    const [, commit, name] = /^160000 (\S+) \d\t(.*)$/s.exec(entry) ?? [];
    if (commit === undefined || name === undefined) return [];
    const path = join(git.directory, name);
    return { name, commit, path, isThere: existsSync(join(path, ".git")) };
  });
}

async function isKeptElsewhere(inner: Git): Promise<boolean> {
  return (
    !!(await inner.ask("for-each-ref", "--contains", "HEAD", "refs/remotes", "refs/tags")) &&
    !!(await inner.ask("remote")) &&
    (await inner.ask("status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none")) === ""
  );
}

/** Stages each pointer, which `git add` may be set to pass over. Throws when one does not hold all the work. */
export async function stageSubmodules(git: Git): Promise<void> {
  for (const { name, path, isThere } of await submodulesOf(git)) {
    const isSafe = isThere ? await isKeptElsewhere(new Git(path)) : !unlessMissing(() => readdirSync(path))?.length;
    if (!isSafe)
      throw new TaskFailure(`The repository ${name} inside the worktree has work that a merge would lose`, {
        isPermanent: true,
        more: "Commit and push it there, or make it an ordinary folder.",
      });
    if (isThere) await git.run(["update-index", "--", name]);
  }
}

/** After a merge. Else the test would see a submodule's old commit, and the next commit would move it back there. */
export async function updateSubmodules(git: Git): Promise<void> {
  for (const { name, commit, path, isThere } of await submodulesOf(git))
    if (isThere && (await new Git(path).ask("rev-parse", "HEAD")) !== commit)
      await git.run(["submodule", "--quiet", "update", "--checkout", "--recursive", "--", name]);
}
