// Finds the git checkout around a path without starting git, which would cost more than a whole `tea status`.

import { existsSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { foldersUpFrom } from "./paths.ts";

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
