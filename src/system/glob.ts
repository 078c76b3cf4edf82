// Finds the files that globs match.

import { relative, resolve } from "node:path";
import { escapePath, type GlobOptions, globSync } from "tinyglobby";
import { isExclusion } from "../text/globs.ts";
import { foldersUpFrom, isWithin } from "./paths.ts";

/** It searches from the highest folder that a glob reaches. Else tinyglobby takes `../**` for all but `folder` itself. */
export function globFrom(folder: string, globs: readonly string[], options: GlobOptions): string[] {
  const whole = globs.map((glob) => {
    const sign = isExclusion(glob) && !glob.startsWith("!(") ? "!" : "";
    return { sign, path: resolve(escapePath(folder), glob.slice(sign.length)) };
  });
  const root = foldersUpFrom(folder).find((each) => whole.every(({ path }) => isWithin(path, escapePath(each))));
  if (root === undefined || root === folder) return globSync(globs, { ...options, cwd: folder });
  const fromRoot = whole.map(({ sign, path }) => sign + (relative(escapePath(root), path) || "."));
  const found = globSync(fromRoot, { ...options, cwd: root });
  return options.absolute ? found : found.map((path) => relative(folder, resolve(root, path)) || ".");
}
