// Finds the dotenv files that would fail their node, before anything runs.

import { existsSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { type Diagnostic, type Place, TeaError } from "../text/diagnostic.ts";
import { wordsIn } from "./attributes/word-lists.ts";
import { dotenvPath, readDotenv } from "./dotenv.ts";
import { quoted } from "./faults.ts";
import { writtenId } from "./foreach/instances.ts";
import { needsOf, reachableFrom } from "./graph.ts";
import { scopeOf } from "./inner/scope.ts";
import { fillPlaceholders } from "./placeholders/placeholders.ts";
import { type Job, jobsOf, type Plan, shellTextsOf } from "./plan.ts";
import type { ReadOptions } from "./read-plan.ts";

const HINT = "Name a file of NAME=value lines. If an earlier node writes it, name it in that node's command too.";

function mayBeWrittenBefore(job: Job, name: string, folder: string, plan: Plan): boolean {
  if (job.needs.length > 0 && !existsSync(folder)) return true;
  const ancestors = reachableFrom(job.needs, needsOf(plan));
  return jobsOf(plan).some(
    ({ id, work }) => ancestors.has(id) && shellTextsOf(work).some((text) => text.includes(basename(name))),
  );
}

/** `places` has each node's `dotenv`, by its id. A file is reported once. */
export function dotenvFaults(plan: Plan, places: ReadonlyMap<string, Place>, options: ReadOptions): Diagnostic[] {
  const leftOut = new Set(options.leftOut?.(plan));
  const ids = new Set(plan.nodes.map(({ id }) => id));
  const scope = {
    input: { ...plan.defaults?.input, ...options.input },
    outputsOf: (id: string) => (ids.has(id) ? new Map<string, string>() : undefined),
  };
  const faults: Diagnostic[] = [];
  const seen = new Set<string>();
  for (const job of jobsOf(plan)) {
    const place = places.get(writtenId(job));
    // A name may depend on values that are not listed yet.
    if (!place || leftOut.has(job.id) || job.work.foreach !== undefined) continue;
    const folder = resolve(options.directory ?? ".", job.work.cwd ?? ".");
    for (const word of wordsIn(job.work.dotenv ?? "") ?? []) {
      const { script: name, fault: needsOutput } = fillPlaceholders(word, scopeOf(job, scope), job);
      const path = dotenvPath(name, [folder, dirname(place.source.name)]);
      if (needsOutput || seen.has(path) || (!existsSync(path) && mayBeWrittenBefore(job, name, folder, plan))) continue;
      seen.add(path);
      try {
        readDotenv(path);
      } catch (error) {
        if (!(error instanceof TeaError)) throw error;
        const message = `The dotenv of ${quoted(job.id)} cannot be used. ${error.message}`;
        faults.push({ message, place, hint: error.hint ?? HINT });
      }
    }
  }
  return faults;
}
