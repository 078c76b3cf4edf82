// Lists what a `foreach` node runs for: each combination of its values, files and outputs.

import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { parse, stringify } from "lossless-json";
import { globFrom } from "../../system/files/glob.ts";
import { fileNameFor } from "../../system/files/replace-file.ts";
import { secretsIn } from "../../system/secret-variables.ts";
import { TeaError } from "../../text/diagnostic.ts";
import { escapeGlob, isExclusion } from "../../text/globs.ts";
import { PLACEHOLDER } from "../../text/shell/slots.ts";
import { splitWords } from "../../text/shell/words.ts";
import { isWrittenSince, readPromptFile } from "../attributes/prompt-file.ts";
import { backlogOf } from "../backlog/backlog.ts";
import { counted, quoted } from "../faults.ts";
import { oncePerPlan } from "../graph.ts";
import { scopeOf } from "../inner/scope.ts";
import { MAX_NODES } from "../limits.ts";
import { fillPlaceholders, isTooLong, type Scope } from "../placeholders/placeholders.ts";
import { type Job, jobsOf, type Plan } from "../plan.ts";
import { type Axis, axesIn, itemNamesIn } from "./axes.ts";
import { type Item, listingFolder, usesNames, withValues } from "./instances.ts";

export interface ListingPlace extends Scope {
  /** Where the run works. */
  readonly directory: string;
  readonly planFolder: string;
  /** The plan that a run has had so far. */
  readonly earlier?: Plan | undefined;
  readonly secretNames?: readonly string[];
  /** For a run on a branch of its own: its folder in the user's checkout, and when it began. */
  readonly checkout?:
    | { readonly directory: string; readonly since: number; readonly checkedOutAt?: number | undefined }
    | undefined;
}

const isWrittenByRun = (path: string, { checkout }: ListingPlace) => isWrittenSince(path, checkout?.since ?? 0);

function filled(text: string, job: Job, scope: Scope): string {
  const { script, fault } = fillPlaceholders(text, scopeOf(job, scope), job);
  if (fault) throw new TeaError(fault);
  return script;
}

function valuesInList(name: string, job: Job, scope: Scope): string[] {
  const written = `{{ ${name} }}`;
  const text = filled(written, job, scope).trim();
  if (text === written)
    throw new TeaError(`${written} has no value`, { hint: `Give it one with --set ${name}=VALUE.` });
  if (!/^[[{]/.test(text)) return text.split(/\s+/).filter(Boolean);
  const list = arrayIn(text);
  // Taken as words, a torn array would start work on its fragments.
  if (!list) throw new TeaError(`${written} starts as JSON does, but is not a JSON array`);
  return list;
}

/** Each item as text. A number stays as it is written, so that 3.10 is not 3.1. */
function arrayIn(text: string): string[] | undefined {
  try {
    JSON.parse(text);
  } catch {
    return undefined;
  }
  const list = parse(text, undefined, { onDuplicateKey: ({ newValue }) => newValue });
  return Array.isArray(list)
    ? list.map((each) => (typeof each === "string" ? each : (stringify(each) ?? "")))
    : undefined;
}

/** A glob that ends in a slash stands for folders. */
function filesOf(globs: readonly string[], job: Job, around: ListingPlace): string[] {
  const patterns = globs.map((glob) => glob.replace(PLACEHOLDER, (each) => escapeGlob(filled(each, job, around))));
  const wanted = patterns.filter((glob) => !isExclusion(glob));
  const listIn = (directory: string) =>
    wanted.flatMap((glob) => globFrom(resolve(directory, listingFolder(job)), [glob, ...patterns.filter(isExclusion)]));
  const own = listIn(around.directory);
  const isWritten = (path: string) => isWrittenByRun(resolve(around.directory, listingFolder(job), path), around);
  const isBacklog = around.checkout && job.work.prompt_file !== undefined && !own.some(isWritten);
  const inCheckout = isBacklog ? listIn(around.checkout.directory) : [];
  const found = inCheckout.length > 0 ? inCheckout : own;
  if (found.length === 0 && !job.work.allow_empty)
    throw new TeaError(`${quoted(patterns.join(" "))} matches no file; allow_empty=true would allow that`);
  return found;
}

function valuesOf({ name, parts }: Axis, job: Job, around: ListingPlace): string[] {
  const globs = parts.flatMap((part) => ("globs" in part ? part.globs : []));
  const values = [
    ...parts.flatMap((part) =>
      "list" in part ? valuesInList(part.list, job, around) : "text" in part ? filled(part.text, job, around) : [],
    ),
    ...(globs.length > 0 ? filesOf(globs, job, around) : []),
  ];
  if (values.some((value) => value.includes("\0") || isTooLong(value)))
    throw new TeaError(`A value of ${quoted(name)} holds a NUL character, or is too long for a variable`);
  return [...new Set(values)];
}

const SHORTEST_SECRET = 8;

const instancesIn = oncePerPlan(
  (nodes) =>
    new Map(jobsOf({ nodes }).map(({ instance }) => [JSON.stringify([instance?.of, instance?.values]), instance])),
);

/** Those of the whole plan, since instances of several nodes may have the same item. */
export const secretNamesIn = oncePerPlan((nodes) => [
  ...new Set(jobsOf({ nodes }).flatMap(({ work }) => (work.secrets ? (splitWords(work.secrets) ?? []) : []))),
]);

/** An id goes into windows, branches, commits and reports, so it has a digest in place of a secret. */
function namedItem(values: Item["values"], { id }: Job, { earlier, secretNames }: ListingPlace): Item {
  const isSecret = ([name, value]: Item["values"][number]) => secretsIn({ [name]: value }, secretNames).length > 0;
  const nameOf = (pair: Item["values"][number]) =>
    isSecret(pair) ? `secret-${fileNameFor(pair[1]).slice(0, 8)}` : pair[1];
  // A run keeps the ids that it has, or its finished instances would run again.
  const known = earlier && instancesIn(earlier).get(JSON.stringify([id, values]));
  const [short] = values.find(([name, value]) => secretNames?.includes(name) && value.length < SHORTEST_SECRET) ?? [];
  if (short !== undefined && !known)
    throw new TeaError(`A value of ${quoted(short)} is a secret that is short enough to be guessed from its id`, {
      hint: `Give each ${SHORTEST_SECRET} characters or more, or list names and let the command look each secret up.`,
    });
  const names = known ? known.names : values.some(isSecret) && values.map(nameOf);
  return names ? { values, names } : { values };
}

/** With the prompt, where the name of the node's `prompt_file` depends on the values. */
export function itemOf(values: Item["values"], job: Job, around: ListingPlace): Item {
  const { prompt_file: file, cwd = ".", foreach } = job.work;
  const item = namedItem(values, job, around);
  if (file === undefined || !usesNames(file, itemNamesIn(foreach))) return item;
  const name = filled(file.trim(), job, { input: { ...around.input, ...Object.fromEntries(values) } });
  const inFolder = resolve(around.directory, withValues(cwd, values), name);
  const planFolder = job.origin
    ? resolve((around.checkout ?? around).directory, dirname(job.origin.file))
    : around.planFolder;
  const { checkout } = around;
  const first =
    checkout && !isWrittenByRun(inFolder, around)
      ? resolve(checkout.directory, withValues(cwd, values), name)
      : inFolder;
  return { ...item, prompt: readPromptFile([first, inFolder, resolve(planFolder, name)].find(existsSync) ?? inFolder) };
}

function withinRoom<T extends { length: number }>(items: T, room: number): T {
  if (items.length <= room) return items;
  throw new TeaError(
    `${counted(items.length)} instances would take the plan past its limit of ${counted(MAX_NODES)} nodes`,
  );
}

/** `room` is how many nodes the plan can still take. It throws a `TeaError` that says why there is no list. */
export function itemsOf(job: Job, around: ListingPlace, room: number): Item[] {
  if (job.work.backlog !== undefined) return withinRoom(backlogOf(job, around).items, room);
  const lists = (axesIn(job.work.foreach ?? "") ?? []).map((axis) => [axis.name, valuesOf(axis, job, around)] as const);
  const count = lists.reduce((product, [, values]) => product * values.length, 1);
  withinRoom({ length: count }, room);
  if (!count) return [];
  let combinations: Item["values"][] = [[]];
  for (const [name, values] of lists)
    combinations = combinations.flatMap((start) => values.map((value): Item["values"] => [...start, [name, value]]));
  return combinations.map((values) => itemOf(values, job, around));
}
