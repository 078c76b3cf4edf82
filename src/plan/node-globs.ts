// The globs of a node's `sources` and `generates`.

import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { idleGlobs } from "../system/files/glob.ts";
import { escapeGlob } from "../text/globs.ts";
import { PLACEHOLDER } from "../text/shell/slots.ts";
import { wordsIn } from "./attributes/word-lists.ts";
import { scopeOf } from "./inner/scope.ts";
import { fillPlaceholders, type Scope } from "./placeholders/placeholders.ts";
import { hasGenerates, type Job } from "./plan.ts";

export interface NodeGlobs {
  /** Absolute. The globs start here. */
  readonly folder: string;
  /** `!` excludes, and a folder stands for all that is in it. */
  readonly sources: readonly string[];
  readonly generates: readonly string[];
}

const UPWARDS = /(?:^|[/{,!])\.\.(?:[/},]|$)/;

/** `directory` is where the run works. A placeholder's value is a name, not a glob; one that has no value yet is `*`. */
export function globsOf(job: Job, directory: string, scope: Scope): NodeGlobs {
  const fill = (placeholder: string) => {
    const { script, fault } = fillPlaceholders(placeholder, scopeOf(job, scope), job);
    return fault ? "*" : escapeGlob(script);
  };
  const list = (text = "") => (wordsIn(text) ?? []).map((glob) => glob.replace(PLACEHOLDER, fill));
  const { cwd = ".", sources, generates } = job.work;
  const globs = { sources: list(sources), generates: list(generates) };
  return { folder: startOf(resolve(directory, cwd), [...globs.sources, ...globs.generates]), ...globs };
}

/** For a command that works in a link, `..` is the folder above the link's target. */
function startOf(folder: string, globs: readonly string[]): string {
  return globs.some((glob) => UPWARDS.test(glob)) && existsSync(folder) ? realpathSync(folder) : folder;
}

/** The first word of `generates` that matches nothing, as it is written. */
export function missingProduct(job: Job, directory: string, scope: Scope, stateFolder: string): string | undefined {
  if (!hasGenerates(job.work)) return undefined;
  const { generates, folder } = globsOf(job, directory, scope);
  const [idle] = idleGlobs(generates, folder, stateFolder);
  return idle === undefined ? undefined : wordsIn(job.work.generates ?? "")?.[generates.indexOf(idle)];
}
