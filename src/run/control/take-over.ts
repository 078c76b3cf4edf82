// Becomes the controller of a run that already exists: to resume it, to cancel it, or to carry it on in the background.

import { truncateSync } from "node:fs";
import { dropRequests } from "../../mailbox/requests.ts";
import type { Owner } from "../../system/files/owner-lock.ts";
import { isThisMachine } from "../../system/machine.ts";
import { TeaError } from "../../text/diagnostic.ts";
import { findWrapper, readExit } from "../../tmux/window/attempt-files.ts";
import { type OpenRun, RunResources, sessionOf } from "../attempt/resources.ts";
import { Supervision } from "../attempt/supervisor.ts";
import { shortId } from "../model/commands.ts";
import { liveAttempts, type RunState } from "../model/state.ts";
import type { Context } from "../store/context.ts";
import { loadRun } from "../store/find-run.ts";
import { JournalWriter } from "../store/journal-writer.ts";
import { attemptFilesOf, type RunFolder } from "../store/run-folder.ts";
import { PATIENCE_MS } from "./revise.ts";

export class RunIsControlled extends TeaError {
  constructor({ runId }: RunFolder, { pid, host, isHere }: Owner) {
    super(`Run ${runId} already has a controller: pid ${pid}${isHere ? "" : ` on ${host}`}`, {
      hint: `Wait for it with tea status --wait --run ${shortId(runId)}, or stop it with tea cancel --run ${shortId(runId)}.`,
    });
  }
}

/** Nodes on another machine look lost from here, and would be started a second time. */
async function requireSameMachine(folder: RunFolder, state: RunState): Promise<void> {
  if (await isThisMachine(state.controller)) return;
  const unfinished = liveAttempts(state)
    .map(({ attempt }) => attemptFilesOf(folder, state, attempt.window))
    .filter(({ mailbox }) => !mailbox.exit());
  // An older journal has only the machine's name. A window that is found here settles it.
  if (unfinished.length === 0 || (await Promise.all(unfinished.map(findWrapper))).some(Boolean)) return;
  throw new TeaError(`Run ${folder.runId} may still have nodes running on ${state.controller.host}`, {
    hint: "Go on from that machine. If they are gone, add --force.",
  });
}

/** Opens no tmux session. `from` is the pid of a controller that is handing over. */
export async function takeOver(
  folder: RunFolder,
  { environment }: Context,
  { from, force }: { from?: number; force?: boolean | undefined } = {},
): Promise<OpenRun> {
  const owner = await folder.writing(() => folder.lock.take(from));
  if (owner) throw new RunIsControlled(folder, owner);
  try {
    const { state, wholeBytes } = loadRun(folder);
    if (!force) await requireSameMachine(folder, state);
    return await folder.writing(() => {
      // A line that is added after a torn one would turn that into damage.
      truncateSync(folder.journal, wholeBytes);
      if (from === undefined) dropRequests(folder);
      const { socket, session: name } = state.start.tmux;
      const session = sessionOf(folder.runId, { path: socket, environment }, name);
      const resources = new RunResources(folder, state, session, environment);
      return { journal: new JournalWriter(folder.journal, state), resources };
    });
  } catch (error) {
    folder.lock.release();
    throw error;
  }
}

/** Records the end of each attempt that is not running any more, and ends whatever such an attempt left behind. */
export async function collectEnded(run: OpenRun): Promise<void> {
  const { journal, resources } = run;
  const supervision = new Supervision(run);
  const collect = liveAttempts(journal.state).map(async ({ node, attempt: record }) => {
    const attempt = attemptFilesOf(resources.folder, journal.state, record.window);
    const isRunning = !readExit(attempt) && !attempt.mailbox.revoke() && (await findWrapper(attempt)) !== undefined;
    if (isRunning && !record.stopping) return;
    const supervisor = supervision.supervisorOf(node, record);
    // No request is heard meanwhile.
    setTimeout(() => supervisor.hurry.abort(), PATIENCE_MS).unref();
    await supervisor.adopt();
  });
  await Promise.all(collect);
}
