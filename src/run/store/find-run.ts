// Finds stored runs, by id or as the latest.

import { existsSync, readdirSync } from "node:fs";
import { readLogPart } from "../../system/log-file.ts";
import { unlessMissing } from "../../system/system-error.ts";
import { TeaError } from "../../text/diagnostic.ts";
import { someOf } from "../../text/printable.ts";
import type { EventOf } from "../model/events.ts";
import { RUN_ID } from "../model/run-id.ts";
import type { Context } from "./context.ts";
import { type Journal, parseStart, readJournal } from "./journal-reader.ts";
import { RunFolder, runsFolder } from "./run-folder.ts";

const FIRST_LINE_BYTES = { usual: 1 << 10, most: 1 << 18 };

export interface StoredRun extends Journal {
  readonly folder: RunFolder;
}

function runIds(stateFolder: string): string[] {
  return (unlessMissing(() => readdirSync(runsFolder(stateFolder))) ?? []).filter((name) => RUN_ID.test(name));
}

export function runFolders(stateFolder: string): RunFolder[] {
  return runIds(stateFolder).map((id) => new RunFolder(stateFolder, id));
}

/** Undefined unless a run with exactly this id, which may come from a user's file, is stored. */
export function storedRunFolder({ stateFolder }: Context, id: string): RunFolder | undefined {
  const folder = new RunFolder(stateFolder, id);
  return RUN_ID.test(id) && existsSync(folder.journal) ? folder : undefined;
}

/** Reads only the first line. Undefined for a run that was killed before it wrote one. */
export function readStart({ journal }: RunFolder): EventOf<"start"> | undefined {
  let { bytes } = readLogPart(journal, 0, FIRST_LINE_BYTES.usual);
  if (!bytes.includes("\n")) ({ bytes } = readLogPart(journal, 0, FIRST_LINE_BYTES.most));
  const end = bytes.indexOf("\n");
  return end === -1 ? undefined : parseStart(journal, bytes.toString("utf8", 0, end));
}

/** A run that cannot be read counts from its last write: passing over it would quietly pick an older run. */
function startTime(folder: RunFolder): number | undefined {
  try {
    const start = readStart(folder);
    return start?.parent === null ? Date.parse(start.timestamp) : undefined;
  } catch (error) {
    if (!(error instanceof TeaError)) throw error;
    return readLogPart(folder.journal, 0).modifiedAt;
  }
}

function latestRun(stateFolder: string): RunFolder | undefined {
  let latest: { folder: RunFolder; at: number } | undefined;
  for (const folder of runFolders(stateFolder)) {
    const at = startTime(folder);
    if (at !== undefined && (!latest || at > latest.at)) latest = { folder, at };
  }
  return latest?.folder;
}

export function findRunFolder({ stateFolder }: Context, prefix: string | undefined): RunFolder {
  const ids = runIds(stateFolder);
  const noRuns = new TeaError(`There is no run in ${runsFolder(stateFolder)}`, {
    hint: "Start one with: tea run --from-dot PLAN. Runs are kept in the directory where they start, or in TEA_STATE_DIR.",
  });
  if (ids.length === 0) throw noRuns;
  if (prefix === undefined) {
    const latest = latestRun(stateFolder);
    if (!latest) throw noRuns;
    return latest;
  }
  const [only, ...others] = ids.filter((id) => id.startsWith(prefix.toLowerCase()));
  if (only === undefined)
    throw new TeaError(`No run starts with "${prefix}"`, { hint: `The runs are: ${someOf(ids, 10)}` });
  if (others.length > 0) {
    throw new TeaError(`"${prefix}" fits several runs`, { hint: `Name one of: ${someOf([only, ...others], 10)}` });
  }
  return new RunFolder(stateFolder, only);
}

export function loadRun(folder: RunFolder): StoredRun {
  const journal = readJournal(folder.journal);
  if (!journal) throw new TeaError(`Run ${folder.runId} was stopped before it began`, { hint: "Start it again." });
  return { folder, ...journal };
}
