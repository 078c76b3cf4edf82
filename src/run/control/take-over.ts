// Becomes the controller of a run that already exists: to resume it, to cancel it, or to carry it on in the background.

import { truncateSync } from "node:fs";
import { hostname } from "node:os";
import { leftOutByOnly } from "../../plan/only.ts";
import type { Plan } from "../../plan/plan.ts";
import type { Owner } from "../../system/owner-lock.ts";
import { TeaError } from "../../text/diagnostic.ts";
import { requireTmux } from "../../tmux/server.ts";
import { findWrapper, readExit } from "../../tmux/window/attempt-files.ts";
import { cancelOrphans, requireExecutors } from "../attempt/cluster.ts";
import { inStateFolder, type OpenRun } from "../attempt/open-run.ts";
import { connect, RunResources, sessionOf } from "../attempt/resources.ts";
import { Supervisor, supervisionOf } from "../attempt/supervisor.ts";
import type { RunOptions } from "../model/events.ts";
import { isDeselected, liveAttempts, type RunState } from "../model/state.ts";
import { rerunsOf } from "../schedule/reruns.ts";
import { attemptFilesOf } from "../store/attempt-files.ts";
import { loadRun } from "../store/find-run.ts";
import { historyOf } from "../store/history.ts";
import { JournalWriter } from "../store/journal-writer.ts";
import { type RunFolder, shortId } from "../store/run-folder.ts";
import { dropRequests } from "./requests.ts";

export class RunIsControlled extends TeaError {
  constructor({ runId }: RunFolder, { pid, host }: Owner) {
    super(`Run ${runId} already has a controller: pid ${pid}${host === hostname() ? "" : ` on ${host}`}`, {
      hint: `Wait for it with tea status --wait --run ${shortId(runId)}, or stop it with tea cancel --run ${shortId(runId)}.`,
    });
  }
}

/** Nodes on another machine look lost from here, and would be started a second time. */
function requireSameHost(folder: RunFolder, state: RunState): void {
  const { host } = state.controller;
  if (host === hostname() || liveAttempts(state).every(({ attempt }) => folder.mailbox(attempt.window).exit())) return;
  throw new TeaError(`Run ${folder.runId} may still have nodes running on ${host}`, {
    hint: "Go on from that machine. If they are gone, add --force.",
  });
}

/** Opens no tmux session. `from` is the pid of a controller that is handing over. */
export async function takeOver(
  folder: RunFolder,
  { from, force }: { from?: number; force?: boolean | undefined } = {},
): Promise<OpenRun> {
  const owner = await inStateFolder(() => folder.lock.take(from));
  if (owner) throw new RunIsControlled(folder, owner);
  const { state, wholeBytes } = loadRun(folder);
  if (!force) requireSameHost(folder, state);
  return inStateFolder(() => {
    truncateSync(folder.journal, wholeBytes);
    if (from === undefined) dropRequests(folder);
    const session = sessionOf(folder.runId, { path: state.start.tmux.socket }, state.start.tmux.session);
    return { journal: new JournalWriter(folder.journal, state), resources: new RunResources(folder, state, session) };
  });
}

/** Records the end of each attempt that is not running any more, and ends whatever such an attempt left behind. */
export async function collectEnded(run: OpenRun): Promise<void> {
  const { journal, resources } = run;
  const supervision = { ...supervisionOf(run, undefined), mayRelaunch: () => true };
  const collect = liveAttempts(journal.state).map(async ({ node, attempt: record }) => {
    const attempt = attemptFilesOf(resources.folder, journal.state, record.window);
    const isRunning = !readExit(attempt) && !attempt.mailbox.revoke() && (await findWrapper(attempt)) !== undefined;
    if (!isRunning || record.stopping) await new Supervisor(supervision, node, record).adopt();
  });
  await Promise.all(collect);
}

export interface Resumption {
  readonly plan: Plan;
  readonly options: RunOptions;
  readonly from: readonly string[];
}

export function resumedPlan(state: RunState, { plan, options, from }: Resumption) {
  const deselected = leftOutByOnly(plan, options.only ?? []).filter((id) => !state.nodes.has(id));
  return { type: "plan", ...plan, options, deselected, rerun: rerunsOf(state, plan, options, from) } as const;
}

/** Makes a run that was taken over ready to go on. Without a resumption, its plan stays as it is. */
export async function reopen(run: OpenRun, resumption?: Resumption): Promise<OpenRun> {
  const { journal, resources } = run;
  if (resumption) {
    const leftOut = [...journal.state.nodes.values()].filter(isDeselected).map(({ job }) => job.id);
    requireExecutors(resumption.plan, resumption.options, leftOut);
    await cancelOrphans(resources.queue, journal.state);
  }
  await requireTmux();
  await connect(resources.session);
  try {
    await inStateFolder(async () => {
      journal.record({ type: "resume", controller: { pid: process.pid, host: hostname() } });
      resources.open();
      if (!resumption) return;
      await collectEnded(run);
      const history = historyOf(resumption.plan, resumption.options, { updatesCache: true });
      journal.record({ ...resumedPlan(journal.state, resumption), history });
    });
  } catch (error) {
    await resources.leave();
    throw error;
  }
  return run;
}
