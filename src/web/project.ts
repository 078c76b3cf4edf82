// The runs of the project that the server was started in, and their list.

import { statSync } from "node:fs";
import { basename, dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { ReportedRun } from "../facts/run-facts.ts";
import { activeSeconds } from "../facts/times.ts";
import { momentOf } from "../run/control/requests.ts";
import { RUN_ID } from "../run/model/events.ts";
import { failsTheRun, type RunState } from "../run/model/state.ts";
import { countsOf } from "../run/model/verdict.ts";
import type { Context } from "../run/store/context.ts";
import { nearestStore } from "../run/store/find-run.ts";
import { soundStateOf } from "../run/store/journal-reader.ts";
import { type ListedRun, listedRun } from "../run/store/list-runs.ts";
import { isLive } from "../run/store/observe.ts";
import type { RunFolder } from "../run/store/run-folder.ts";
import type { RunStore } from "../run/store/run-store.ts";
import { nodeName, oneLine } from "../text/printable.ts";
import { openQuestion } from "../view/page-data/run-view.ts";
import { planName } from "../view/wording.ts";
import { LiveRun } from "./live-run.ts";
import type { Call, ListEntry } from "./protocol.ts";
import { Refresher } from "./refresher.ts";

const MOST_FAILURES = 50;
const PACE = { gapMs: 100, everyMs: 2000 };

interface Known {
  readonly folder: RunFolder;
  /** Of its journal, when `entry` was made. */
  size?: number | undefined;
  entry?: ListEntry | undefined;
  /** While it is live, it is followed. */
  following?: { readonly live: LiveRun; readonly stop: () => void } | undefined;
}

function callsOf({ state }: ReportedRun): Call[] {
  return [...state.byStatus.waiting].flatMap((node) => {
    const question = openQuestion(state, node);
    const key = `${state.start.run_id} ${node.job.id} ${momentOf(node)} ${node.attempts.at(-1)?.pauses.length}`;
    return question && !question.isOptional
      ? { key, node: node.job.id, name: nodeName(node.job), text: question.text }
      : [];
  });
}

function entryOf(run: ListedRun, given?: RunState): ListEntry {
  const known = { id: run.folder.runId, verdict: run.status, startedAt: run.startedAt, calls: [], failures: [] };
  if (run.status === "unreadable") return { ...known, plan: "", succeeded: 0, failed: 0, total: 0, note: run.problem };
  const { start, end, counts } = run;
  // The last line of a journal names no node, and that of the first release has no time.
  const state =
    given ?? (counts.failed > 0 || (end && end.elapsed === undefined) ? soundStateOf(run.folder) : undefined);
  const failed = [...(state?.byStatus.failed ?? [])].sort((a, b) => Number(failsTheRun(b)) - Number(failsTheRun(a)));
  return {
    ...known,
    ...counts,
    total: counts.total - run.deselected,
    failures: failed.slice(0, MOST_FAILURES).map(({ job }) => nodeName(job)),
    plan: planName(start),
    seconds: end && (end.elapsed ?? (state && activeSeconds(state))),
    note: start.parent ? `inside ${start.parent.run_id}` : oneLine(start.asked?.join(" ") ?? ""),
  };
}

function entryOfLive(run: ReportedRun): ListEntry {
  const { folder, status, state } = run;
  const { start, end, isPaused } = state;
  const entry = entryOf(
    {
      folder,
      status,
      start,
      end,
      counts: countsOf(state),
      startedAt: Date.parse(start.timestamp),
      deselected: state.deselected,
      isLive: true,
    },
    state,
  );
  return { ...entry, note: isPaused && !end ? "paused" : entry.note, calls: callsOf(run) };
}

export class Project {
  readonly store: RunStore;
  readonly name: string;
  /** Newest first, after those that need a person. */
  list: readonly ListEntry[] | undefined;
  private readonly followed = new Map<string, LiveRun>();
  private readonly known = new Map<string, Known>();
  private readonly listeners = new Set<() => void>();
  private refresher: Refresher | undefined;

  constructor(readonly context: Context) {
    this.store = nearestStore(context);
    this.name = basename(context.isStateGiven ? context.directory : dirname(this.store.stateFolder));
  }

  /** The id may come from a request. */
  folderOf(id: string): RunFolder | undefined {
    return RUN_ID.test(id) && this.store.ids().includes(id) ? this.store.folderOf(id) : undefined;
  }

  follow(folder: RunFolder, listener: () => void): { live: LiveRun; stop: () => void } {
    const live = this.followed.get(folder.runId) ?? new LiveRun(folder);
    this.followed.set(folder.runId, live);
    const own = () => listener();
    live.listeners.add(own);
    const stop = () => {
      if (!live.listeners.delete(own) || live.listeners.size > 0) return;
      live.refresher.close();
      this.followed.delete(folder.runId);
    };
    return { live, stop };
  }

  /** After an action, which may have left nothing in the journal. */
  lookAgainAt(id: string): void {
    this.followed.get(id)?.lookAgain();
    this.refresher?.prompt();
  }

  /** Nothing is read while no page is open. Returns the function that ends it. */
  followList(listener: () => void): () => void {
    this.listeners.add(listener);
    this.refresher ??= new Refresher(() => this.look(), PACE);
    return () => {
      if (!this.listeners.delete(listener) || this.listeners.size > 0) return;
      this.refresher?.close();
      for (const { following } of this.known.values()) following?.stop();
      this.known.clear();
      this.refresher = this.list = undefined;
    };
  }

  private async look(): Promise<void> {
    const { store, refresher } = this;
    const ids = new Set(store.ids());
    for (const [id, { following }] of this.known) if (!ids.has(id) && this.known.delete(id)) following?.stop();
    for (const id of ids) if (!this.known.has(id)) this.known.set(id, { folder: store.folderOf(id) });
    // A run's folder is there a moment before its journal.
    const unborn = [...this.known.values()].filter(({ entry }) => !entry).slice(-20);
    refresher?.watch([store.runsFolder, ...unborn.map(({ folder }) => folder.path)]);
    let hasChanged = this.list?.length !== ids.size;
    for (const known of this.known.values()) hasChanged = (await this.update(known)) || hasChanged;
    if (!hasChanged || refresher !== this.refresher) return;
    const entries = [...this.known.values()].flatMap(({ entry }) => entry ?? []);
    entries.sort((a, b) => Number(b.calls.length > 0) - Number(a.calls.length > 0) || b.startedAt - a.startedAt);
    if (isDeepStrictEqual(entries, this.list)) return;
    this.list = entries;
    for (const listener of this.listeners) listener();
  }

  /** Whether its entry may have changed. */
  private async update(known: Known): Promise<boolean> {
    const { folder, following } = known;
    if (following) {
      const { run, problem } = following.live;
      if (run) known.entry = entryOfLive(run);
      if (problem === undefined && (!run || isLive(run))) return true;
      following.stop();
      known.following = known.size = undefined;
    }
    const size = statSync(folder.journal, { throwIfNoEntry: false })?.size ?? 0;
    if (size === known.size) return false;
    const run = await listedRun(folder);
    [known.size, known.entry] = [size, run && entryOf(run)];
    if (run && "isLive" in run && run.isLive && this.known.get(folder.runId) === known) {
      known.following = this.follow(folder, () => this.refresher?.prompt());
      this.refresher?.prompt();
    }
    return true;
  }
}
