// A node's globs within a run, and which of them match nothing.

import type { Scope } from "../../plan/placeholders/placeholders.ts";
import type { Job } from "../../plan/plan.ts";
import { isOnlyAGate } from "../../plan/plan.ts";
import { parseMapping } from "../../text/formats/exact-json.ts";
import { isExclusion } from "../../text/pathspecs.ts";
import { outputsFor } from "../model/lists.ts";
import type { RunState } from "../model/state.ts";
import { filesMatching, globsOf, type NodeGlobs } from "./node-globs.ts";

/** Only such a node can be up to date. */
export const hasSources = ({ work }: Job) => work.sources !== undefined && !isOnlyAGate(work);
export const hasGenerates = ({ work }: Job) => work.generates !== undefined && !isOnlyAGate(work);

export function scopeOf(state: RunState, reader: Job, input = parseMapping(state.options.input)): Scope {
  return { input, outputsOf: (id) => outputsFor(state, reader, id) };
}

export function generatesNothing(state: RunState, job: Job, stateFolder = `${state.start.cwd}/.tea`): boolean {
  if (!hasGenerates(job)) return false;
  const { generates, folder } = globsOf(job, state.start.cwd, scopeOf(state, job));
  return filesMatching(generates, folder, stateFolder).length === 0;
}

/** A misspelt glob would let the node pass for up to date, whatever happens to the files that were meant. */
export function idleSources({ sources, folder }: NodeGlobs, stateFolder: string): string[] {
  const exclusions = sources.filter(isExclusion);
  return sources.filter(
    (glob) => !isExclusion(glob) && filesMatching([glob, ...exclusions], folder, stateFolder).length === 0,
  );
}
