// The variables that a node's `env` and `dotenv` give it.

import { dirname, resolve } from "node:path";
import { assignmentsIn, wordsIn } from "../../plan/attributes/word-lists.ts";
import type { VariableSources } from "../../plan/dotenv.ts";
import { dotenvPath, readDotenvs } from "../../plan/dotenv.ts";
import type { Job } from "../../plan/plan.ts";
import type { RunState } from "../model/state.ts";

export interface AddedVariables {
  /** Stronger than the caller's environment. */
  readonly env: Record<string, string>;
  /** Weaker than it. These are secrets, which nothing that lasts may hold. */
  readonly dotenv: Record<string, string>;
}

/** `fill` fills in placeholders. It throws a `TeaError` for a file that cannot be used. */
export function variableSources(
  { work, origin }: Job,
  start: RunState["start"],
  fill: (text: string) => string,
): VariableSources {
  const planFile = origin ? resolve(start.cwd, origin.file) : start.plan_file;
  const folders = [resolve(start.cwd, work.cwd ?? "."), planFile ? dirname(planFile) : start.cwd];
  return {
    env: Object.fromEntries((assignmentsIn(work.env ?? "") ?? []).map(([name, value]) => [name, fill(value)])),
    dotenvFiles: (wordsIn(work.dotenv ?? "") ?? []).map((name) => dotenvPath(fill(name), folders)),
  };
}

export function addedVariables(...parts: Parameters<typeof variableSources>): AddedVariables {
  const { env, dotenvFiles } = variableSources(...parts);
  return { env, dotenv: readDotenvs(dotenvFiles) };
}
