// A run as it is now, also when no controller is there to record it. It reads mailboxes and writes nothing.

import type { Owner } from "../../system/files/owner-lock.ts";
import { findWrapper, hasProcesses, readExit } from "../../tmux/window/attempt-files.ts";
import { type NewEvent, type RunStatus, stamped } from "../model/events.ts";
import { applyEvent } from "../model/reducer.ts";
import { type Attempt, liveAttempt, liveAttempts, type NodeState, type RunState } from "../model/state.ts";
import type { Context } from "./context.ts";
import { findRunFolder, loadRun, type StoredRun } from "./find-run.ts";
import { takeMail } from "./mailbox-events.ts";
import { completionEvent } from "./outcome.ts";
import { attemptFilesOf, lastOutputAt, type RunFolder } from "./run-folder.ts";

export interface ObservedRun extends StoredRun {
  readonly status: RunStatus;
  readonly controller: Owner | undefined;
  /** The nodes whose window is lost, but whose command goes on. A resume or a cancel ends those. */
  readonly survivors?: readonly string[];
}

/** How a controller would record the end of an attempt. Nothing while it runs. */
async function endingOf(folder: RunFolder, state: RunState, node: NodeState, record: Attempt): Promise<NewEvent[]> {
  const attempt = attemptFilesOf(folder, state, record.window);
  // In the other order, an attempt that ends in between would have neither, and be taken for a lost one.
  const wrapper = await findWrapper(attempt);
  const exit = readExit(attempt);
  if (!exit && attempt.mailbox.claimedAt() === undefined) return [{ type: "node_unstarted", node: node.job.id }];
  if (!exit && wrapper !== undefined) return [];
  return [completionEvent(state, node, attempt, exit, exit?.at ?? lastOutputAt(record, folder))];
}

export async function observeRun(folder: RunFolder): Promise<ObservedRun> {
  // The lock first. Else a run that ends in between would have no verdict and no controller, and look interrupted.
  const controller = await folder.lock.owner();
  const run = loadRun(folder);
  const { state } = run;
  // No controller has recorded these, so they do not show that there was one.
  const observe = (event: NewEvent) => applyEvent(state, stamped(event), { isRecorded: false });
  for (const { node, attempt } of liveAttempts(state)) takeMail(node, attempt, folder.mailbox(attempt.window), observe);
  if (state.end || controller) return { ...run, status: state.end?.status ?? "running", controller };
  const endings = await Promise.all(
    liveAttempts(state).map(({ node, attempt }) => endingOf(folder, state, node, attempt)),
  );
  const survivors: string[] = [];
  for (const event of endings.flat()) {
    const attempt = "cause" in event && event.cause === "lost" && liveAttempt(state.nodes.get(event.node));
    if (attempt && (await hasProcesses(attemptFilesOf(folder, state, attempt.window)))) survivors.push(event.node);
  }
  for (const event of endings.flat()) observe(event);
  return { ...run, status: "interrupted", controller, survivors };
}

export function isLive({
  status,
  state,
  survivors = [],
}: Pick<ObservedRun, "status" | "state" | "survivors">): boolean {
  return status === "running" || liveAttempts(state).length + survivors.length > 0;
}

/** By a unique prefix of its id, or else the latest. */
export function readRun(context: Context, prefix: string | undefined): Promise<ObservedRun> {
  return observeRun(findRunFolder(context, prefix));
}
