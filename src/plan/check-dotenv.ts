// Finds the dotenv files that would fail their node, before anything runs.

import { existsSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { type Diagnostic, type Findings, orFault, type Place, TeaError } from "../text/diagnostic.ts";
import { assignmentsIn } from "./attributes/word-lists.ts";
import { dotenvNamesIn, dotenvPaths, readDotenvs } from "./dotenv.ts";
import { quoted } from "./faults.ts";
import { writtenId } from "./foreach/instances.ts";
import { needsOf, reachableFrom } from "./graph.ts";
import { scopeOf } from "./inner/scope.ts";
import { fillPlaceholders } from "./placeholders/placeholders.ts";
import { type Job, jobsOf, type Plan, type ReadOptions, shellTextsOf } from "./plan.ts";

const HINT =
  "Name a file of NAME=value lines, with a ? after it if it may be missing. If an earlier node writes it, name it in that node's command too.";

function mayBeWrittenBefore(job: Job, name: string, folder: string, plan: Plan): boolean {
  if (job.needs.length > 0 && !existsSync(folder)) return true;
  const ancestors = reachableFrom(job.needs, needsOf(plan));
  return jobsOf(plan).some(
    ({ id, work }) => ancestors.has(id) && shellTextsOf(work).some((text) => text.includes(basename(name))),
  );
}

/** `places` has each node's `dotenv`, by its id. A file is reported once. */
export function dotenvFaults(plan: Plan, places: ReadonlyMap<string, Place>, options: ReadOptions): Findings {
  const leftOut = new Set(options.leftOut?.(plan));
  const ids = new Set(plan.nodes.map(({ id }) => id));
  const scope = {
    input: { ...plan.defaults?.input, ...options.input },
    outputsOf: (id: string) => (ids.has(id) ? new Map<string, string>() : undefined),
  };
  const [errors, warnings]: [Diagnostic[], Diagnostic[]] = [[], []];
  const seen = new Set<string>();
  const isNew = (text: string) => !seen.has(text) && seen.add(text);
  for (const job of jobsOf(plan)) {
    const place = places.get(writtenId(job));
    // A name may depend on values that are not listed yet.
    if (!place || leftOut.has(job.id) || job.work.foreach !== undefined) continue;
    const folder = resolve(options.directory ?? ".", job.work.cwd ?? ".");
    let isWhole = true;
    const paths = dotenvNamesIn(job.work.dotenv).flatMap(({ name: written, isOptional }) => {
      const { script: name, fault: needsOutput } = fillPlaceholders(written, scopeOf(job, scope), job);
      const found = dotenvPaths(name, isOptional, [folder, dirname(place.source.name)]);
      const isLater = needsOutput || (!found.every(existsSync) && mayBeWrittenBefore(job, name, folder, plan));
      isWhole &&= !isLater;
      return isLater ? [] : found;
    });
    const env = Object.fromEntries(assignmentsIn(job.work.env ?? "") ?? []);
    if (!isNew(JSON.stringify([paths, Object.keys(env)]))) continue;
    const warn = (message: string) => {
      const hint = "It is taken as empty. Set it above that line, or put the value in single quotes.";
      if (isWhole && isNew(message)) warnings.push({ message, place, hint });
    };
    const isSound = !(orFault(() => readDotenvs(paths, { ...process.env, ...env }, warn)) instanceof TeaError);
    const faults = (isSound ? [] : paths)
      .map((path) => orFault(() => readDotenvs([path], {})))
      .filter((read) => read instanceof TeaError);
    for (const { message, hint = HINT } of faults.filter(({ message }) => isNew(message)))
      errors.push({ message: `The dotenv of ${quoted(job.id)} cannot be used. ${message}`, place, hint });
  }
  return { errors, warnings };
}
