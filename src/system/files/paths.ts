// Paths and folders.

import {
  accessSync,
  appendFileSync,
  constants,
  existsSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  statSync,
} from "node:fs";
import { basename, dirname, join, resolve } from "node:path";

// Compares and walks absolute paths.

/** The path itself first. */
export function foldersUpFrom(path: string): string[] {
  return dirname(path) === path ? [path] : [path, ...foldersUpFrom(dirname(path))];
}

/** A folder is within itself. */
export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith("/") ? folder : `${folder}/`);
}

/** Without links, as far as it exists. */
export function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return dirname(path) === path ? path : join(realPath(dirname(path)), basename(path));
  }
}

/** Makes it, for this user alone, if it is missing. */
export function requireWritableFolder(path: string): void {
  mkdirSync(path, { recursive: true, mode: 0o700 });
  accessSync(path, constants.W_OK | constants.X_OK);
}

// A folder of tea's own in a user's project, which git does not see.

export function createIgnoredFolder(path: string): void {
  mkdirSync(path, { recursive: true });
  const file = join(path, ".gitignore");
  // A kill or a full disk may have left it empty. It is never cut short, since git may be reading it.
  if (!statSync(file, { throwIfNoEntry: false })?.size) appendFileSync(file, "*\n");
}

// Finds the git checkout around a path without starting git, which would cost more than a whole `tea status`.

export interface Checkout {
  readonly root: string;
  /** Its own: for a linked worktree or a submodule, the folder that its `.git` file names. */
  readonly gitFolder: string;
}

export function checkoutAround(path: string): Checkout | undefined {
  for (const root of foldersUpFrom(path)) {
    const dotGit = join(root, ".git");
    if (!existsSync(dotGit)) continue;
    const named = statSync(dotGit).isFile() && /^gitdir: (.+?)\r?$/m.exec(readFileSync(dotGit, "utf8"))?.[1];
    const gitFolder = named ? resolve(root, named) : dotGit;
    if (existsSync(join(gitFolder, "HEAD"))) return { root, gitFolder };
  }
  return undefined;
}
