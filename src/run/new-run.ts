// Sets a run up: its id, folders, tmux session and first events. Nothing is left behind when that fails.
import { rmSync } from "node:fs";
import { hostname } from "node:os";
import { join, resolve } from "node:path";
import { customAlphabet } from "nanoid";
import type { Plan } from "../plan/plan.ts";
import { reasonOf } from "../system/system-error.ts";
import { TeaError } from "../text/diagnostic.ts";
import { safeSessionName } from "../tmux/quoting.ts";
import { requireTmux } from "../tmux/server.ts";
import { TempFolder, tempFolderName } from "../tmux/temp-folder.ts";
import { JOURNAL_VERSION, type RunOptions } from "./events.ts";
import { JournalWriter, stamped } from "./journal-writer.ts";
import { RunFolder, stateFolder } from "./run-folder.ts";
import { initialState, type RunState } from "./state.ts";
import { openSession, Workplace } from "./workplace.ts";

export interface RunRequest {
  readonly plan: Plan;
  /** Undefined for standard input. */
  readonly planFile: string | undefined;
  readonly options: RunOptions;
  readonly deselected: string[];
  readonly session: string;
  readonly socketName: string | undefined;
  readonly tempRoot: string;
}

export interface OpenRun {
  readonly journal: JournalWriter;
  readonly workplace: Workplace;
}

const newRunId = customAlphabet("23456789abcdefghijkmnpqrstuvwxyz", 12);

function parentRun(): RunState["start"]["parent"] {
  const { TEA_RUN_ID: run_id, TEA_NODE: node } = process.env;
  return run_id && node !== undefined ? { run_id, node } : null;
}

function explained<T>(what: string, hint: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    throw new TeaError(`${what}: ${reasonOf(error)}`, { hint });
  }
}

export async function openNewRun(request: RunRequest): Promise<OpenRun> {
  await requireTmux();
  const runId = newRunId();
  const folder = new RunFolder(runId);
  const temp = new TempFolder(join(resolve(request.tempRoot), tempFolderName(runId)));
  const inStateFolder = <T>(action: () => T) =>
    explained(`Cannot keep the run in ${stateFolder()}`, "Set TEA_STATE_DIR to a folder that can be written.", action);
  const undo: (() => unknown)[] = [];
  try {
    explained(`Cannot use the temp folder ${request.tempRoot}`, "Name another with --dot-tmpdir.", () => temp.create());
    undo.push(() => temp.remove());
    inStateFolder(() => folder.create());
    undo.push(() => rmSync(folder.path, { recursive: true, force: true }));
    const sessionName = safeSessionName(request.session);
    const { session, socket } = await openSession(runId, { name: request.socketName }, sessionName);
    const start = stamped({
      type: "start",
      version: JOURNAL_VERSION,
      run_id: runId,
      plan_file: request.planFile === undefined ? null : resolve(request.planFile),
      cwd: process.cwd(),
      parent: parentRun(),
      controller: { pid: process.pid, host: hostname() },
      tmux: { socket, session: sessionName },
      temp_folder: temp.path,
    });
    const state = initialState(start);
    const workplace = new Workplace(folder, state, session);
    undo.push(() => workplace.clear());
    return inStateFolder(() => {
      const { plan, options, deselected } = request;
      const journal = new JournalWriter(folder.journal, state, [
        start,
        { type: "plan", nodes: plan.nodes, options, deselected },
      ]);
      workplace.open();
      return { journal, workplace };
    });
  } catch (error) {
    for (const step of undo.reverse()) await step();
    throw error;
  }
}
