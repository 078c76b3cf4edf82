// All stored runs. A finished run is known from its journal's first and last line, so the list needs no cache.

import { existsSync } from "node:fs";
import { readLogPart } from "../../system/files/log-file.ts";
import { ifSound } from "../../system/system-error.ts";
import { TeaError } from "../../text/diagnostic.ts";
import { type Counts, type EventOf, eventShapes, type RunStatus } from "../model/events.ts";
import { countsOf } from "../model/verdict.ts";
import { newestFirst, readStart } from "./find-run.ts";
import { isLive, observeRun } from "./observe.ts";
import type { RunFolder } from "./run-folder.ts";
import { RunStore } from "./run-store.ts";

export type ListedRun = { readonly folder: RunFolder; readonly startedAt: number } & (
  | {
      readonly status: RunStatus;
      readonly start: EventOf<"start">;
      readonly end: EventOf<"complete"> | undefined;
      readonly counts: Counts;
      readonly deselected: number;
      readonly isLive: boolean;
    }
  | { readonly status: "unreadable"; readonly problem: string }
);

const LAST_LINE_BYTES = 512;
const lastLineIfEnd = ({ journal }: RunFolder) =>
  /\n(\{"type":"complete".*\})\n$/.exec(readLogPart(journal, -LAST_LINE_BYTES).bytes.toString())?.[1];

/** Reading the whole journal reports any damage. */
function endOf(folder: RunFolder): EventOf<"complete"> | undefined {
  const line = lastLineIfEnd(folder);
  return line === undefined ? undefined : ifSound(() => eventShapes().completeEvent.parse(JSON.parse(line)));
}

export const isRunOver = (folder: RunFolder) => !existsSync(folder.journal) || endOf(folder) !== undefined;

type Wanted = (start: EventOf<"start">) => boolean;

export async function listedRun(folder: RunFolder, isWanted: Wanted = () => true): Promise<ListedRun | undefined> {
  try {
    const start = readStart(folder);
    if (!start || !isWanted(start)) return undefined;
    const known = { folder, start, startedAt: Date.parse(start.timestamp) };
    const end = endOf(folder);
    if (end)
      return { ...known, status: end.status, end, counts: end.counts, deselected: end.deselected ?? 0, isLive: false };
    const run = await observeRun(folder);
    return {
      ...known,
      status: run.status,
      end: run.state.end,
      counts: countsOf(run.state),
      deselected: run.state.deselected,
      isLive: isLive(run),
    };
  } catch (error) {
    if (!(error instanceof TeaError)) throw error;
    const startedAt = readLogPart(folder.journal, 0).modifiedAt;
    return { folder, startedAt, status: "unreadable", problem: error.message };
  }
}

/** Newest first. */
export async function listRuns(store: RunStore, isWanted: Wanted = () => true): Promise<ListedRun[]> {
  const runs = await Promise.all(store.folders().map((folder) => listedRun(folder, isWanted)));
  return runs.filter((run) => run !== undefined).sort(newestFirst);
}

/** The live runs of the same state folder, newest first, without those inside a node. */
export async function liveRunsBeside({ stateFolder, runId }: RunFolder): Promise<ListedRun[]> {
  const open = new RunStore(stateFolder).folders().filter((folder) => folder.runId !== runId && !lastLineIfEnd(folder));
  const runs = await Promise.all(open.map((folder) => listedRun(folder, ({ parent }) => !parent)));
  return runs.flatMap((run) => (run && run.status !== "unreadable" && run.isLive ? run : [])).sort(newestFirst);
}
