// Where a task keeps its progress and its worktree: out of reach of `git clean`, with links to both in `.sandbox/`.

import {
  accessSync,
  constants,
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  realpathSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { createIgnoredFolder, isWithin } from "../system/files/paths.ts";
import { digest, type Task } from "./task.ts";
import { Git } from "./worktree/git.ts";

type Kind = "tasks" | "worktrees";

/** Unlike `/tmp`, it outlasts a restart. */
const LASTING_TEMP = "/var/tmp";

export function sandboxFolder(home: string, name: string): string {
  const path = join(home, ".sandbox", name);
  createIgnoredFolder(join(home, ".sandbox"));
  mkdirSync(path, { recursive: true });
  return path;
}

/** The folder, if it is in `.sandbox/` itself, as it is outside a repository and for a task of the first release. */
export function keptInSandbox(home: string, kind: Kind, key: string): string | undefined {
  const path = join(home, ".sandbox", kind, key);
  return lstatSync(path, { throwIfNoEntry: false })?.isDirectory() ? path : undefined;
}

export function unlinkFromSandbox(home: string, kind: Kind, key: string): void {
  if (!keptInSandbox(home, kind, key)) rmSync(join(home, ".sandbox", kind, key), { force: true });
}

export function linkFromSandbox(home: string, kind: Kind, key: string, folder: string): void {
  try {
    if (keptInSandbox(home, kind, key)) return;
    unlinkFromSandbox(home, kind, key);
    symlinkSync(folder, join(sandboxFolder(home, kind), key));
  } catch {
    // The link is only for people, and another node's `git clean` may be removing its folder just now.
  }
}

function nearestExisting(path: string): string {
  return existsSync(path) ? realpathSync(path) : nearestExisting(dirname(path));
}

function canCreate(path: string): boolean {
  try {
    accessSync(nearestExisting(path), constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/** For a task's key, the folder of its progress. The folder's name is unique in the repository. */
export async function progressFolders({ home, isBoundToHome }: Task): Promise<(key: string) => string> {
  const found = await new Git(home).ask("rev-parse", "--absolute-git-dir", "--git-common-dir", "--show-prefix");
  const [gitFolder, common = "", prefix = ""] = found?.split("\n") ?? [];
  if (!gitFolder || !canCreate(gitFolder)) return (key) => join(sandboxFolder(home, "tasks"), key);
  const checkout = realpathSync(resolve(home, common)) === realpathSync(gitFolder) ? "" : basename(gitFolder);
  const suffix = isBoundToHome && (checkout || prefix) ? `-${digest(checkout, prefix)}` : "";
  return (key) => keptInSandbox(home, "tasks", key) ?? join(gitFolder, "tea/tasks", key + suffix);
}

/** Never below the checkout: Node, Cargo and others look in the folders above, and would find the checkout's code. */
export function newWorktreeFolder(checkout: string, key: string): string {
  const { XDG_STATE_HOME: state = "" } = process.env;
  const usual = join(isAbsolute(state) ? state : join(homedir(), ".local/state"), "tea/worktrees");
  const parent = canCreate(usual) && !isWithin(nearestExisting(usual), checkout) ? usual : LASTING_TEMP;
  mkdirSync(parent, { recursive: true, mode: 0o700 });
  return realpathSync(mkdtempSync(join(parent, `${key}-`)));
}
