// One attempt of a node as tmux/ knows it: a window's name, and the files and processes that go with it.

import { promises as files } from "node:fs";
import { join } from "node:path";
import { type Exit, type Mailbox, readExitFile } from "../../mailbox/mailbox.ts";
import { isShownIn, type ProcessEntry, scanProcesses } from "../../system/processes/process-table.ts";
import { type Grace, isTreeAlive, stopTree, type Tree } from "../../system/processes/process-tree.ts";
import { nodeMarker } from "../panes.ts";

export interface AttemptFiles {
  readonly runId: string;
  /** Unique in the run. */
  readonly window: string;
  readonly mailbox: Mailbox;
  readonly log: string;
  readonly tempFolder: string;
}

type Named = Pick<AttemptFiles, "runId" | "window">;

export const tagOf = ({ runId, window }: AttemptFiles) => `${runId}:${window}`;
export const markerOf = ({ runId, window }: Named) => nodeMarker(runId, window);
export const exitFileName = ({ runId, window }: AttemptFiles) => `tea_dot_exit_${runId}_${window}`;
export const exitFileOf = (attempt: AttemptFiles) => join(attempt.tempFolder, exitFileName(attempt));

/** The temp folder may be deleted and the state folder may be full, so either copy will do. */
export function readExit(attempt: AttemptFiles): Exit | undefined {
  return readExitFile(exitFileOf(attempt)) ?? attempt.mailbox.exit();
}

export function isWrapperOf(attempt: Named, entry: ProcessEntry): boolean {
  if (entry.session !== entry.pid) return false;
  const line = entry.commandLine().replaceAll("\0", " ");
  return line.startsWith("/bin/sh ") && isShownIn(line, ` ${markerOf(attempt)} `);
}

function lostWrapperOf({ mailbox }: AttemptFiles): { pid: number; at: number } | undefined {
  const [pid, at] = [Number(mailbox.read("closed")), mailbox.writtenAt("closed")];
  return pid > 1 && at !== undefined ? { pid, at } : undefined;
}

/** Asks the system, not tmux: a server whose socket was deleted still runs its windows. */
export async function findWrapper(attempt: Named): Promise<number | undefined> {
  return (await scanProcesses()).find((entry) => isWrapperOf(attempt, entry))?.pid;
}

const treeOf = (attempt: AttemptFiles): Tree => ({
  tag: tagOf(attempt),
  isKeeper: (entry) => isWrapperOf(attempt, entry),
  lostKeeper: () => lostWrapperOf(attempt),
  keeperIsDone: () => readExit(attempt) !== undefined,
});

/** A command that ignores the hang-up goes on when its window, or the whole tmux server, is gone. */
export const hasProcesses = (attempt: AttemptFiles) => isTreeAlive(treeOf(attempt));

/**
 * Ends all that the attempt started, and tells whether anything had to be killed. The wrapper is left to write the exit
 * code. It stays until the rest is gone, or its hang-up would end a server that is still saving its data.
 */
export async function stopAttempt(attempt: AttemptFiles, grace: Grace): Promise<boolean> {
  // Neither a full disk nor a folder that is gone may keep a job running.
  await files.writeFile(attempt.mailbox.path("stopping"), "").catch(() => undefined);
  return stopTree(treeOf(attempt), grace).finally(() =>
    files.unlink(attempt.mailbox.path("stopping")).catch(() => undefined),
  );
}
