// A worktree's folder, and the two links between it and its repository. `git worktree repair` is not used for them:
// in a copy of a project, it takes every worktree away from the original.

import { createHash, randomUUID } from "node:crypto";
import type { Stats } from "node:fs";
import {
  chmodSync,
  constants,
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { unlessMissing } from "../../system/system-error.ts";
import { type Git, patiently } from "./git.ts";

// Compares and copies single files without following a link.

export const statsOf = (path: string): Stats | undefined => unlessMissing(() => lstatSync(path));

export const contentOf = (path: string, stats: Stats) =>
  stats.isSymbolicLink() ? readlinkSync(path, "buffer") : readFileSync(path);

/** The same for two files that git takes for the same. Undefined for anything but a file or a link. */
export function signatureOf(path: string): string | undefined {
  const stats = statsOf(path);
  if (!stats?.isFile() && !stats?.isSymbolicLink()) return undefined;
  const kind = stats.isFile() ? (stats.mode & 0o100 ? "program" : "file") : "link";
  return `${kind}-${createHash("sha256").update(contentOf(path, stats)).digest("hex").slice(0, 32)}`;
}

/** Leaves nothing at `name`, and only real folders on the way there. Returns its path. */
export function makeRoom(root: string, name: string): string {
  let folder = root;
  for (const part of dirname(name).split("/")) {
    folder = join(folder, part);
    if (folder !== root && statsOf(folder)?.isDirectory() === false) rmSync(folder);
  }
  mkdirSync(folder, { recursive: true });
  rmSync(join(root, name), { recursive: true, force: true });
  return join(root, name);
}

export function copyEntry(from: string, root: string, name: string): void {
  copyFileOrLink(from, makeRoom(root, name));
}

export function copyFileOrLink(from: string, to: string): void {
  if (lstatSync(from).isSymbolicLink()) symlinkSync(readlinkSync(from), to);
  else copyFileSync(from, to, constants.COPYFILE_FICLONE);
}

/** The folder in which git keeps the worktree's index and HEAD, as the worktree has it. */
export function recordsOf(worktree: string): string | undefined {
  const link = /^gitdir: (.*)/.exec(unlessMissing(() => readFileSync(join(worktree, ".git"), "utf8")) ?? "")?.[1];
  return link && resolve(worktree, link);
}

/** True when the worktree belongs to a project of which this one is a copy. */
function isAnothers(worktree: string, gitFolder: string): boolean {
  const records = recordsOf(worktree);
  return !!records && existsSync(records) && realpathSync(join(records, "../..")) !== realpathSync(gitFolder);
}

/** Mends the links, which a rename of the project breaks. False when this is no worktree of the repository. */
export function relink(worktree: string, gitFolder: string): boolean {
  const noted = recordsOf(worktree);
  const records = noted && join(gitFolder, "worktrees", basename(noted));
  if (!records || !existsSync(records) || isAnothers(worktree, gitFolder)) return false;
  if (existsSync(noted)) return true;
  writeFileSync(join(records, "gitdir"), `${join(worktree, ".git")}\n`);
  writeFileSync(join(worktree, ".git"), `gitdir: ${records}\n`);
  return true;
}

export async function addWorktree(repository: Git, gitFolder: string, path: string, branch: string): Promise<void> {
  // git-crypt looks for its key in the worktree's own records, and needs it for the very first checkout.
  const keys = join(gitFolder, "git-crypt");
  const options = existsSync(keys) ? ["--no-checkout"] : [];
  await patiently(() => repository.run(["worktree", "add", "--quiet", ...options, path, branch]));
  const records = options.length > 0 && recordsOf(path);
  if (!records) return;
  symlinkSync("../../git-crypt", join(records, "git-crypt"));
  await repository.within(path).run(["checkout", "--quiet", "--force"]);
}

/** Follows no link. */
export function makeWritable(folder: string): void {
  chmodSync(folder, 0o700);
  for (const entry of readdirSync(folder, { withFileTypes: true }))
    if (entry.isDirectory()) makeWritable(join(folder, entry.name));
}

/** Removes the files and git's record of them, also where either is half gone. */
export function removeWorktree(worktree: string, gitFolder: string): void {
  const all = join(gitFolder, "worktrees");
  const isOurs = !isAnothers(worktree, gitFolder);
  for (const name of unlessMissing(() => readdirSync(all)) ?? []) {
    const link = unlessMissing(() => readFileSync(join(all, name, "gitdir"), "utf8"))?.trimEnd();
    if (!link || resolve(all, name, link) !== join(worktree, ".git")) continue;
    // In one step: after a kill, half of the records would pass for a worktree that no git can use.
    const removed = join(gitFolder, `tea-removed-${randomUUID()}`);
    renameSync(join(all, name), removed);
    rmSync(removed, { recursive: true });
  }
  if (isOurs) removeFolder(worktree);
}

export function removeFolder(folder: string): void {
  try {
    rmSync(folder, { recursive: true, force: true });
  } catch {
    // Go's module cache, for one, is read-only.
    makeWritable(folder);
    rmSync(folder, { recursive: true, force: true });
  }
}
