// The globs of a node's `sources` and `generates`, and the files that they match.

import { resolve } from "node:path";
import { escapePath, globSync } from "tinyglobby";
import { wordsIn } from "../../plan/attributes/word-lists.ts";
import { scopeOf } from "../../plan/inner/scope.ts";
import { fillPlaceholders, type Scope } from "../../plan/placeholders/placeholders.ts";
import type { Job } from "../../plan/plan.ts";
import { PLACEHOLDER } from "../../text/shell/slots.ts";

export interface NodeGlobs {
  /** Absolute. The globs start here. */
  readonly folder: string;
  /** As tinyglobby reads them: `!` excludes, and a folder stands for all that is in it. */
  readonly sources: readonly string[];
  readonly generates: readonly string[];
}

/** What a run or a commit changes by itself is nobody's source. */
const NEVER_MATCHED = ["**/.git", "**/.tea"];
/** The same, for paths that lead upwards, where `**` does not reach. */
const NEVER_MATCHED_ABOVE = /\/\.(?:git|tea)(?:\/|$)/;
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
  return { folder: resolve(directory, cwd), sources: list(sources), generates: list(generates) };
}

/** Sorted, and relative to `folder`. Hidden files count, and links are followed. */
export function filesMatching(globs: readonly string[], folder: string, stateFolder: string): string[] {
  return globSync(globs, { cwd: folder, dot: true, ignore: NEVER_MATCHED })
    .filter((file) => !NEVER_MATCHED_ABOVE.test(file) && !resolve(folder, file).startsWith(`${stateFolder}/`))
    .sort();
}
