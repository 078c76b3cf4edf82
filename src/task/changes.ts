// What a task changed, new files included. It works on an index of its own, so the user's is never touched.
import { copyFileSync, lstatSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { unlessMissing } from "../system/system-error.ts";
import type { Progress } from "./progress.ts";
import { Git } from "./worktree/git.ts";

const TIMEOUT_MS = 20_000;
const LARGEST_NEW_FILE = 2 ** 20;
const MOST_NEW_FILES = 5000;
const NOT_CODE = ["node_modules", ".venv", "__pycache__"].map((name) => `--exclude=${name}`);

/** Outside a repository, a scratch one in the task's folder stands in. */
async function scratchGit(directory: string, progress: Progress): Promise<Git> {
  const here = new Git(directory);
  const env = { GIT_INDEX_FILE: progress.path("index") };
  rmSync(env.GIT_INDEX_FILE, { force: true });
  rmSync(`${env.GIT_INDEX_FILE}.lock`, { force: true });
  const [root, index] = (await here.ask("rev-parse", "--show-toplevel", "--git-path", "index"))?.split("\n") ?? [];
  if (root && index) {
    unlessMissing(() => copyFileSync(resolve(directory, index), env.GIT_INDEX_FILE));
    return new Git(root, { env, timeout: TIMEOUT_MS });
  }
  await here.run(["init", "--quiet", "--bare", progress.path("git")]);
  return new Git(directory, {
    env: { ...env, GIT_DIR: progress.path("git"), GIT_WORK_TREE: directory },
    timeout: TIMEOUT_MS,
  });
}

async function treeOf(git: Git): Promise<string> {
  const untracked = (await git.run(["ls-files", "-z", "--others", "--exclude-standard", ...NOT_CODE])).split("\0");
  const isSmall = (file: string) => {
    const stats = lstatSync(join(git.directory, file), { throwIfNoEntry: false });
    return stats && !stats.isDirectory() && stats.size <= LARGEST_NEW_FILE;
  };
  await git.run(["add", "--update"]);
  const added = untracked.slice(0, MOST_NEW_FILES).filter(isSmall);
  await git.run(["update-index", "--add", "--remove", "-z", "--stdin"], added.map((file) => `${file}\0`).join(""));
  return git.run(["write-tree"]);
}

/** The id of a tree with the files as they are now. Undefined when git cannot make one: a task does not need it. */
export function snapshot(directory: string, progress: Progress): Promise<string | undefined> {
  return scratchGit(directory, progress)
    .then(treeOf)
    .catch(() => undefined);
}

/** The path of a file with the diff. */
export async function diffSince(before: string, directory: string, progress: Progress): Promise<string | undefined> {
  const file = progress.path("changes.diff");
  const write = async (git: Git) => {
    await git.run(["diff-tree", "-p", "-M", `--output=${file}`, before, await treeOf(git)]);
    return file;
  };
  return scratchGit(directory, progress)
    .then(write)
    .catch(() => undefined);
}
