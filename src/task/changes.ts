// What a task changed, new files included. It works on an index of its own, so the user's is never touched.

import { cpSync, existsSync, lstatSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { unlessMissing } from "../system/system-error.ts";
import type { TaskProgress } from "./progress.ts";
import { digest } from "./task.ts";
import { Git } from "./worktree/git.ts";
import { Overlay } from "./worktree/overlay.ts";

const TIMEOUT_MS = 20_000;
const LARGEST_NEW_FILE = 2 ** 20;
const MOST_NEW_FILES = 5000;
export const NOT_CODE = ["node_modules", ".venv", "__pycache__"].map((name) => `--exclude=${name}`);

/** tea writes a requirement's records during its run, and a ticked box is no work. */
export const isBookkeeping = (path: string) => /(?:^|\/)\.trae\/workflow\/(?!.*\/(?:spec|design)\.md$)/.test(path);

/** Outside a repository, one at `standIn` is used. */
export async function scratchGit(
  directory: string,
  standIn: string,
  indexFile: string,
  timeout = TIMEOUT_MS,
): Promise<Git> {
  const here = new Git(directory);
  const env = { GIT_INDEX_FILE: indexFile };
  rmSync(env.GIT_INDEX_FILE, { force: true });
  rmSync(`${env.GIT_INDEX_FILE}.lock`, { force: true });
  const [root, index] = (await here.ask("rev-parse", "--show-toplevel", "--git-path", "index"))?.split("\n") ?? [];
  if (root && index) {
    // By its time, git knows which files may have changed in the second in which it was written.
    unlessMissing(() => cpSync(resolve(directory, index), indexFile, { preserveTimestamps: true }));
    return new Git(root, { env, timeout });
  }
  if (!existsSync(join(standIn, "objects"))) await here.run(["init", "--quiet", "--bare", standIn]);
  return new Git(directory, {
    env: { ...env, GIT_DIR: standIn, GIT_WORK_TREE: directory },
    timeout,
  });
}

export const gitOfTask = (directory: string, progress: TaskProgress, { isPatient = false } = {}) =>
  scratchGit(directory, progress.path("git"), progress.path("index"), isPatient ? 0 : TIMEOUT_MS);

export async function writeDiff(git: Git, from: string, to: string, file: string): Promise<void> {
  await git.run(["diff-tree", "-p", "-M", "--ignore-submodules=none", `--output=${file}`, from, to]);
}

export interface Snapshot {
  /** The git that has the tree. Paths in the tree are relative to its directory. */
  readonly git: Git;
  readonly tree: string;
  /** A digest of what the tree leaves out: large new files, and edits inside submodules. */
  readonly unlisted: string;
}

export async function snapshotWith(git: Git): Promise<Snapshot> {
  const untracked = await git.list("ls-files", "--others", "--exclude-standard", ...NOT_CODE);
  await git.run(["add", "--update"]);
  const added: string[] = [];
  const left: unknown[] = [];
  for (const file of untracked) {
    const stats = lstatSync(join(git.directory, file), { throwIfNoEntry: false });
    // A record's draft comes and goes meanwhile, and would pass for a change, or make git fail.
    if (!stats || isBookkeeping(file)) continue;
    if (!stats.isDirectory() && stats.size <= LARGEST_NEW_FILE && added.length < MOST_NEW_FILES)
      added.push(`${file}\0`);
    else left.push([file, stats.size, stats.mtimeMs]);
  }
  await git.run(["update-index", "--add", "--remove", "-z", "--stdin"], added.join(""));
  const inSubmodules = await git.ask("diff-files", "-p", "--submodule=diff", "--ignore-submodules=none");
  return { git, tree: await git.run(["write-tree"]), unlisted: digest(left, inSubmodules) };
}

/** The files as they are now. Undefined when git cannot make a tree of them: a task does not need git. */
export function snapshot(directory: string, progress: TaskProgress): Promise<Snapshot | undefined> {
  return gitOfTask(directory, progress)
    .then(snapshotWith)
    .catch(() => undefined);
}

/** The path of a file with the diff. */
export async function diffSince(
  before: string,
  directory: string,
  progress: TaskProgress,
): Promise<string | undefined> {
  const file = progress.path("changes.diff");
  const write = async (git: Git) => {
    await snapshotWith(git);
    await new Overlay(git, progress.folder).unstage(before);
    await writeDiff(git, before, await git.run(["write-tree"]), file);
    return file;
  };
  return gitOfTask(directory, progress)
    .then(write)
    .catch(() => undefined);
}
