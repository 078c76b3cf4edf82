// The files that globs match, for a caller that must know when it may have missed one.

import { type readdirSync, statSync } from "node:fs";
import { basename, relative, resolve } from "node:path";
import { isExclusion, unescapedPath } from "../../text/pathspecs.ts";
import { filesBelow, folderReader } from "./folder-reader.ts";
import { globFrom } from "./glob.ts";

/** What a run or a commit changes by itself is nobody's source. */
const NEVER_MATCHED = /(?:^|\/)\.(?:git|tea)(?:\/|$)/;
/** A path with no wildcard, perhaps followed by "and all that is in it". */
const PLAIN_PATH = /^((?:[^*?[\]{}()!|\\]|\\.)+?)(?:\/|\/\*\*|\/\*\*\/\*)?$/;
/** tinyglobby does not look into the folders that a last `*` matches, and drops a last slash. */
function withContents(glob: string): string[] {
  if (isExclusion(glob)) return [glob];
  if (glob.endsWith("/")) return [`${glob}**/*`];
  return glob.endsWith("*") && !/(?:^|\/)\*\*$/.test(glob) ? [glob, `${glob}/**/*`] : [glob];
}

function kindOf(path: string): "file" | "folder" | undefined {
  try {
    const stats = statSync(path);
    return stats.isDirectory() ? "folder" : "file";
  } catch {
    return undefined;
  }
}

/** Sorted, and relative to `folder`. Hidden files count, and links are followed. `onDoubt` hears why some may be missing. */
export function filesMatching(
  globs: readonly string[],
  folder: string,
  stateFolder: string,
  onDoubt: (reason: string) => void = () => {},
): string[] {
  const [named, toSearch]: [string[][], string[]] = [[], []];
  const hasExclusions = globs.some(isExclusion);
  const read = folderReader(folder, onDoubt);
  // tinyglobby finds a plain path by listing its parent. With a path for each node, that takes quadratic time.
  for (const glob of globs) {
    const plain = PLAIN_PATH.exec(glob)?.[1];
    const path = plain && resolve(folder, unescapedPath(plain));
    const kind = path && kindOf(path);
    if (!path) toSearch.push(...withContents(glob));
    else if (kind && hasExclusions) toSearch.push(kind === "folder" ? `${plain}/**/*` : glob);
    else if (kind) named.push(kind === "folder" ? filesBelow(path, folder, read) : [relative(folder, path)]);
  }
  const fs = { readdirSync: read as unknown as typeof readdirSync };
  const found = toSearch.length > 0 ? globFrom(folder, toSearch, { dot: true, fs }) : [];
  const [stateName, inState] = [basename(stateFolder), `${stateFolder}/`];
  const isOwn = (file: string) =>
    NEVER_MATCHED.test(file) || (file.includes(stateName) && resolve(folder, file).startsWith(inState));
  return [...new Set(found.concat(...named))].filter((file) => !isOwn(file)).sort();
}

/** Those that match nothing. A misspelt glob would hide whatever happens to the files that were meant. */
export function idleGlobs(globs: readonly string[], folder: string, stateFolder: string): string[] {
  const exclusions = globs.filter(isExclusion);
  const isIdle = (glob: string) => filesMatching([glob, ...exclusions], folder, stateFolder).length === 0;
  return globs.filter((glob) => !isExclusion(glob) && isIdle(glob));
}
