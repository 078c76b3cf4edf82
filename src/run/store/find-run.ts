// Finds stored runs, by id or as the latest.

import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { readLogPart } from "../../system/files/log-file.ts";
import { foldersUpFrom } from "../../system/files/paths.ts";
import { unlessMissing } from "../../system/system-error.ts";
import { orFault, TeaError } from "../../text/diagnostic.ts";
import { someOf } from "../../text/printable.ts";
import { type EventOf, RUN_ID } from "../model/events.ts";
import type { Context } from "./context.ts";
import { type Journal, parseStart, readJournal } from "./journal-reader.ts";
import type { RunFolder } from "./run-folder.ts";
import { RunStore } from "./run-store.ts";
import { learnSecretsOfRun } from "./secrets.ts";

const FIRST_LINE_BYTES = { usual: 1 << 10, most: 1 << 18 };

export interface StoredRun extends Journal {
  readonly folder: RunFolder;
}

/** Those that have runs, nearest first: up to the root of the checkout, and never another user's. */
function* storesAround({ directory, stateFolder, isStateGiven }: Context): Generator<RunStore> {
  for (const folder of isStateGiven ? [directory] : foldersUpFrom(directory)) {
    const store = new RunStore(folder === directory ? stateFolder : join(folder, ".tea"));
    const owner = folder === directory ? undefined : unlessMissing(() => statSync(store.stateFolder).uid);
    if ((owner === undefined || owner === process.getuid?.()) && store.ids().length > 0) yield store;
    if (existsSync(join(folder, ".git"))) return;
  }
}

export function nearestStore(context: Context): RunStore {
  const [store = new RunStore(context.stateFolder)] = storesAround(context);
  return store;
}

/** Undefined unless a run with exactly this id, which may come from a user's file, is stored. */
export function storedRunFolder({ stateFolder }: Pick<Context, "stateFolder">, id: string): RunFolder | undefined {
  const folder = RUN_ID.test(id) ? new RunStore(stateFolder).folderOf(id) : undefined;
  return folder && existsSync(folder.journal) ? folder : undefined;
}

/** Undefined for a run that was killed before it wrote one. */
function firstLineOf({ journal }: RunFolder): string | undefined {
  let { bytes } = readLogPart(journal, 0, FIRST_LINE_BYTES.usual);
  if (!bytes.includes("\n")) ({ bytes } = readLogPart(journal, 0, FIRST_LINE_BYTES.most));
  const end = bytes.indexOf("\n");
  return end === -1 ? undefined : bytes.toString("utf8", 0, end);
}

export function readStart(folder: RunFolder): EventOf<"start"> | undefined {
  // A window opens only after that line is written. So with one, the line has been lost, as a power cut can do.
  const hasBegun = () => existsSync(folder.wrapper) && existsSync(folder.journal);
  const line = firstLineOf(folder) ?? (hasBegun() ? (firstLineOf(folder) ?? "") : undefined);
  return line === undefined ? undefined : parseStart(folder.journal, line);
}

/** What orders runs. One that cannot be read has only the time of its last write. */
export interface Age {
  readonly start?: EventOf<"start">;
  readonly startedAt: number;
}

export function newestFirst(one: Age, other: Age): number {
  return (one.start && other.start && other.start.sequence - one.start.sequence) || other.startedAt - one.startedAt;
}

/** Passing over a run that cannot be read would quietly pick an older one. */
function agesIn(store: RunStore): (Age & { folder: RunFolder })[] {
  return store.folders().flatMap((folder) => {
    const start = orFault(() => readStart(folder));
    if (start instanceof TeaError) return { folder, startedAt: readLogPart(folder.journal, 0).modifiedAt };
    return start ? { folder, start, startedAt: Date.parse(start.timestamp) } : [];
  });
}

/** Every start reads this of every stored run, so the rest of the line is not checked. */
const sequenceOf = (folder: RunFolder) =>
  Number(/"sequence":\s*(\d{1,15})\b/.exec(firstLineOf(folder) ?? "")?.[1] ?? 0);

export const nextSequence = (store: RunStore) => Math.max(0, ...store.folders().map(sequenceOf)) + 1;

const latestRun = (store: RunStore) =>
  agesIn(store)
    .filter(({ start }) => !start?.parent)
    .sort(newestFirst)[0]?.folder;

export function findRunFolder(context: Context, prefix: string | undefined): RunFolder {
  const all: string[] = [];
  for (const store of storesAround(context)) {
    const ids = prefix === undefined ? [] : store.ids();
    const fitting = ids.filter((id) => id.startsWith(prefix?.toLowerCase() ?? ""));
    if (fitting.length > 1)
      throw new TeaError(`"${prefix}" fits several runs`, { hint: `Name one of: ${someOf(fitting, 10)}` });
    const found = prefix === undefined ? latestRun(store) : fitting[0] && store.folderOf(fitting[0]);
    if (found) return found;
    all.push(...ids);
  }
  if (all.length > 0)
    throw new TeaError(`No run starts with "${prefix}"`, { hint: `The runs are: ${someOf(all, 10)}` });
  throw new TeaError(`There is no run in ${context.stateFolder}/runs`, {
    hint: "Start one with: tea run PLAN. Runs are kept in the directory where they start, or in TEA_STATE_DIR.",
  });
}

export function loadRun(folder: RunFolder): StoredRun {
  const journal = readJournal(folder.journal) ?? (readStart(folder) && readJournal(folder.journal));
  if (!journal) throw new TeaError(`Run ${folder.runId} was stopped before it began`, { hint: "Start it again." });
  learnSecretsOfRun(folder, journal.state);
  return { folder, ...journal };
}
