// A run inside a node is a lease of that node: when the node is stopped, or is over, so is all that the run has set up.

import { existsSync } from "node:fs";
import type { Mailbox } from "../../mailbox/mailbox.ts";
import type { InnerRun } from "../../mailbox/messages.ts";
import type { Environment } from "../../system/processes/environment.ts";
import { thisTea } from "../../system/processes/find-program.ts";
import { runTool } from "../../system/processes/tool.ts";
import { orFault, TeaError } from "../../text/diagnostic.ts";
import { TempFolder } from "../../tmux/window/temp-folder.ts";
import { owedTeardowns } from "../model/leases.ts";
import type { Attempt, RunState } from "../model/state.ts";
import { loadRun, type StoredRun } from "./find-run.ts";
import type { RunFolder } from "./run-folder.ts";
import { RunStore } from "./run-store.ts";

export function* innerRunsIn(mailbox: Pick<Mailbox, "read">): Generator<InnerRun> {
  for (let number = 1; ; number++) {
    const run = mailbox.read(`inner-${number}`);
    if (!run) return;
    yield run;
  }
}

/** The runs that these attempts have started. */
export function innerFoldersOf(folder: RunFolder, attempts: readonly Attempt[]): RunFolder[] {
  const noted = attempts.flatMap(({ window }) => [...innerRunsIn(folder.mailbox(window))]);
  const folders = noted.map(({ runId, stateFolder = folder.stateFolder }) => new RunStore(stateFolder).folderOf(runId));
  return [...new Map(folders.map((each) => [each.runId, each])).values()].filter(({ journal }) => existsSync(journal));
}

/** The runs, at any depth, of the attempts that did not succeed. One that cannot be read throws, unless `passesOver`. */
function runsOfBroken(folder: RunFolder, { nodes }: Pick<RunState, "nodes">, passesOver = false): StoredRun[] {
  const all = [...nodes.values()].flatMap(({ attempts }) => attempts);
  const broken = all.filter(({ ended }) => ended?.status !== "succeeded");
  return innerFoldersOf(folder, broken)
    .map((inner) => (passesOver ? orFault(() => loadRun(inner)) : loadRun(inner)))
    .flatMap((run) => (run instanceof TeaError ? [] : [run, ...runsOfBroken(run.folder, run.state, passesOver)]));
}

/** Those of them that are left running or set up. */
export const runsLeftInside = (...parts: Parameters<typeof runsOfBroken>) =>
  runsOfBroken(...parts).filter(({ state }) => !state.end || owedTeardowns(state).length > 0);

/** A run may be killed just after its end. Nothing else would remove its copy of the environment. */
export async function removeInnerTempFolders(folder: RunFolder, state: RunState): Promise<void> {
  for (const run of runsOfBroken(folder, state, true))
    if (run.state.end && !(await run.folder.lock.owner())) new TempFolder(run.state.start.temp_folder).remove();
}

/** By the command, since without a controller it becomes one. */
export async function cancelRuns(folders: readonly RunFolder[], environment: Environment, giveUp?: AbortSignal) {
  for (const { runId, stateFolder } of folders) {
    if (giveUp?.aborted) return;
    const [program = "", ...words] = thisTea();
    const options = { environment: { ...environment, TEA_STATE_DIR: stateFolder } };
    const hurried = new Promise((done) => giveUp?.addEventListener("abort", done));
    await Promise.race([runTool(program, [...words, "cancel", "--run", runId], options), hurried]);
  }
}
