// The globs of a node's `sources` and `generates`, and the files that they match.

import { type readdirSync, realpathSync, statSync } from "node:fs";
import { basename, relative, resolve } from "node:path";
import { escapePath } from "tinyglobby";
import { wordsIn } from "../../plan/attributes/word-lists.ts";
import { scopeOf } from "../../plan/inner/scope.ts";
import { fillPlaceholders, type Scope } from "../../plan/placeholders/placeholders.ts";
import { hasGenerates, type Job } from "../../plan/plan.ts";
import { globFrom } from "../../system/files/glob.ts";
import { isExclusion, unescapedPath } from "../../text/pathspecs.ts";
import { PLACEHOLDER } from "../../text/shell/slots.ts";
import { filesBelow, folderReader } from "./folder-reader.ts";

export interface NodeGlobs {
  /** Absolute. The globs start here. */
  readonly folder: string;
  /** As tinyglobby reads them: `!` excludes, and a folder stands for all that is in it. */
  readonly sources: readonly string[];
  readonly generates: readonly string[];
}

/** What a run or a commit changes by itself is nobody's source. */
const NEVER_MATCHED = /(?:^|\/)\.(?:git|tea)(?:\/|$)/;
const UPWARDS = /(?:^|[/{,!])\.\.(?:[/},]|$)/;
/** A path with no wildcard, perhaps followed by "and all that is in it". */
const PLAIN_PATH = /^((?:[^*?[\]{}()!|\\]|\\.)+?)(?:\/|\/\*\*|\/\*\*\/\*)?$/;
/** As in `app/(shop)`, which picomatch would read as a group that matches `app/shop`. */
const PLAIN_PARENTHESES = /(?<![?*+@!\\])\(([^()|]*)\)/g;

/** `directory` is where the run works. A placeholder's value is a name, not a glob; one that has no value yet is `*`. */
export function globsOf(job: Job, directory: string, scope: Scope): NodeGlobs {
  const fill = (placeholder: string) => {
    const { script, fault } = fillPlaceholders(placeholder, scopeOf(job, scope), job);
    return fault ? "*" : escapePath(script);
  };
  const list = (text = "") =>
    (wordsIn(text) ?? []).map((glob) => glob.replace(PLAIN_PARENTHESES, "\\($1\\)").replace(PLACEHOLDER, fill));
  const { cwd = ".", sources, generates } = job.work;
  const globs = { sources: list(sources), generates: list(generates) };
  return { folder: startOf(resolve(directory, cwd), [...globs.sources, ...globs.generates]), ...globs };
}

/** For a command that works in a link, `..` is the folder above the link's target. */
function startOf(folder: string, globs: readonly string[]): string {
  return globs.some((glob) => UPWARDS.test(glob)) && kindOf(folder) ? realpathSync(folder) : folder;
}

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

/** The first word of `generates` that matches nothing, as it is written. */
export function missingProduct(job: Job, directory: string, scope: Scope, stateFolder: string): string | undefined {
  if (!hasGenerates(job.work)) return undefined;
  const { generates, folder } = globsOf(job, directory, scope);
  const [idle] = idleGlobs(generates, folder, stateFolder);
  return idle === undefined ? undefined : wordsIn(job.work.generates ?? "")?.[generates.indexOf(idle)];
}

/** Those that match nothing. A misspelt glob would hide whatever happens to the files that were meant. */
export function idleGlobs(globs: readonly string[], folder: string, stateFolder: string): string[] {
  const exclusions = globs.filter(isExclusion);
  const isIdle = (glob: string) => filesMatching([glob, ...exclusions], folder, stateFolder).length === 0;
  return globs.filter((glob) => !isExclusion(glob) && isIdle(glob));
}
