// How long nodes took in earlier runs. The journals are the record; `cache/durations` only saves reading them again.

import { hash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Job, jobsOf, type Plan, textsOf } from "../../plan/plan.ts";
import { createIgnoredFolder } from "../../system/files/paths.ts";
import { readSealed, replaceFile, sealed } from "../../system/files/replace-file.ts";
import { unlessMissing } from "../../system/system-error.ts";
import { shortId } from "../model/commands.ts";
import type { RunOptions } from "../model/events.ts";
import { isUpToDate, type RunState } from "../model/state.ts";
import { median } from "../schedule/durations.ts";
import { soundStateOf } from "./journal-reader.ts";
import type { RunFolder } from "./run-folder.ts";
import { RunStore } from "./run-store.ts";

const SAMPLES = 5;
const MOST_NODES = 100_000;
const MOST_JOURNALS = 50;

interface Cache {
  /** The journals that were read had all been written by then. */
  readonly read_until: number;
  /** By node and command, least recently run first. */
  readonly samples: [key: string, [run: string, seconds: number][]][];
}

function keyOf({ id, label, work }: Job, { workflow }: RunOptions): string {
  const parts = [id, ...(workflow ? [workflow.file, label] : textsOf(work))];
  return hash("sha1", parts.join("\0"), "base64").slice(0, 12);
}

function successesIn(folder: RunFolder, known: RunState | undefined): [key: string, seconds: number][] {
  // Only a node that ran has a duration, and checking a journal is most of a run that has nothing to do.
  const hasAny = () => unlessMissing(() => readFileSync(folder.journal))?.includes('"node_complete"');
  const state = known?.start.run_id === folder.runId ? known : hasAny() && soundStateOf(folder);
  if (!state) return [];
  return [...state.byStatus.succeeded]
    .filter((node) => !isUpToDate(node))
    .map(({ job, attempts }) => [keyOf(job, state.options), attempts.at(-1)?.ended?.elapsed ?? 0]);
}

/** A run that has ended gives its state as `known`, so that the next need not read its journal before it can start. */
export function readDurations(stateFolder: string, updatesCache: boolean, known?: RunState) {
  const cacheFile = join(stateFolder, "cache/durations");
  const cache = readSealed<Cache>(cacheFile, "") ?? { read_until: 0, samples: [] };
  const samples = new Map(cache.samples);
  const unread = new RunStore(stateFolder)
    .folders()
    .map((folder) => ({ folder, at: statSync(folder.journal, { throwIfNoEntry: false })?.mtimeMs ?? 0 }))
    .filter(({ at }) => at > cache.read_until)
    .sort((a, b) => a.at - b.at)
    .slice(-MOST_JOURNALS);
  for (const { folder } of unread) {
    const run = shortId(folder.runId);
    for (const [key, seconds] of successesIn(folder, known)) {
      const earlier = (samples.get(key) ?? []).filter(([other]) => other !== run).slice(1 - SAMPLES);
      samples.delete(key);
      samples.set(key, [...earlier, [run, seconds]]);
    }
  }
  const read_until = unread.at(-1)?.at;
  if (updatesCache && read_until !== undefined) {
    const text = sealed("", { read_until, samples: [...samples].slice(-MOST_NODES) });
    createIgnoredFolder(dirname(cacheFile));
    replaceFile(cacheFile, text);
  }
  return samples;
}

/** The median seconds of each node's last successes, by id. */
export function historyOf(plan: Plan, options: RunOptions, samples: ReturnType<typeof readDurations>) {
  if (samples.size === 0) return [];
  return jobsOf(plan).flatMap((job): [string, number][] => {
    const seconds = median((samples.get(keyOf(job, options)) ?? []).map(([, each]) => each));
    return seconds === undefined ? [] : [[job.id, seconds]];
  });
}
