// Finds the project's requirements, and the one that a command means.

import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { CORE_SCHEMA, load } from "js-yaml";
import * as z from "zod/mini";
import { readSourceFile } from "../../system/files/text-file.ts";
import { unlessMissing } from "../../system/system-error.ts";
import { TeaError } from "../../text/diagnostic.ts";
import { lazily } from "../../text/lazily.ts";
import { isFinished } from "../machine.ts";
import { isOnItsPath, recordShape } from "./record.ts";
import { type Location, loadRequirement, MAX_FILE_BYTES, type Requirement, STATE_FILE } from "./store.ts";

// Reads many requirements at once. The reader that knows each value's line is several times slower than this one.

const compiled = lazily(() => z.compile(recordShape));

/** Only for showing and choosing. A file that is not plainly sound goes to the other reader, which says what is wrong. */
export function readQuickly(location: Location): Requirement {
  const source = readSourceFile(join(location.folder, STATE_FILE), MAX_FILE_BYTES);
  try {
    const record = compiled().parse(load(source.text, { schema: CORE_SCHEMA }));
    if (isOnItsPath(record)) return { ...location, source, record };
  } catch {
    // Reported below.
  }
  return loadRequirement(location);
}

export interface Choice {
  readonly root?: string | undefined;
  readonly path?: string | undefined;
}

const MOST_LISTED = 20;
const MOST_READ_IN_FULL = 5;

export const workflowFolder = (root: string) => join(root, ".trae/workflow");

function nearestRoot(directory: string): string | undefined {
  if (existsSync(workflowFolder(directory))) return directory;
  return dirname(directory) === directory ? undefined : nearestRoot(dirname(directory));
}

/** Without `-r`: the nearest directory from here upward that has requirements, else this one. */
export function rootOf({ root }: Choice): string {
  if (root === undefined) return nearestRoot(process.cwd()) ?? process.cwd();
  if (!unlessMissing(() => statSync(root))?.isDirectory())
    throw new TeaError(`The project root ${root} is not a directory`);
  return resolve(root);
}

export function allLocations(root: string): Location[] {
  const names = unlessMissing(() => readdirSync(workflowFolder(root))) ?? [];
  const folders = names.sort().map((name) => join(workflowFolder(root), name));
  return folders.filter((folder) => existsSync(join(folder, STATE_FILE))).map((folder) => ({ root, folder }));
}

function chooseFrom(names: readonly string[]): string {
  if (names.length === 0) return "Start one with: tea req init NAME";
  const more = names.length > MOST_LISTED ? [`… and ${names.length - MOST_LISTED} more; see tea req list`] : [];
  return ["Name one with -p:", ...names.slice(-MOST_LISTED), ...more].join("\n");
}

function named(choice: Choice, path: string): Location {
  const root = rootOf(choice);
  const given = basename(path) === STATE_FILE ? dirname(path) : path;
  const folder = [".", root, workflowFolder(root)]
    .map((base) => resolve(base, given))
    .find((each) => existsSync(join(each, STATE_FILE)));
  if (folder) return { root: choice.root === undefined ? (nearestRoot(folder) ?? root) : root, folder };
  throw new TeaError(`There is no requirement at ${path}`, {
    hint: chooseFrom(allLocations(root).map((each) => basename(each.folder))),
  });
}

export function findRequirement(choice: Choice): Requirement {
  if (choice.path !== undefined) return loadRequirement(named(choice, choice.path));
  const root = rootOf(choice);
  const locations = allLocations(root);
  const all = locations.map(locations.length > MOST_READ_IN_FULL ? readQuickly : loadRequirement);
  const unfinished = all.filter(({ record }) => !isFinished(record.status));
  const candidates = unfinished.length > 0 ? unfinished : all;
  if (candidates.length === 1 && candidates[0])
    return locations.length > MOST_READ_IN_FULL ? loadRequirement(candidates[0]) : candidates[0];
  const problem =
    unfinished.length > 0
      ? `${unfinished.length} requirements are unfinished`
      : `There is no unfinished requirement in ${root}`;
  throw new TeaError(problem, {
    hint: chooseFrom(candidates.map(({ folder, record }) => `${basename(folder)}  ${record.status}`)),
  });
}
