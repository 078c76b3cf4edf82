// A run that is started inside a node belongs to that node. The node's next attempt carries it on, and starts no second.

import { existsSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { Mailbox } from "../../mailbox/mailbox.ts";
import { readLogPart } from "../../system/files/log-file.ts";
import { readProcesses } from "../../system/processes/process-table.ts";
import { digest } from "../../task/task.ts";
import type { Context } from "../store/context.ts";
import { loadRun, storedRunFolder } from "../store/find-run.ts";
import { innerRunsIn } from "../store/inner-runs.ts";
import type { RunFolder } from "../store/run-folder.ts";

/** A `tea run` without a variable among its words, in the body of a shell's loop. */
const IN_A_LOOP = /\bdo\s(?:(?!\bdone\b)[\s\S])*?\btea run\b[^\n;&|$`]*[\n;&|]/;
const SCRIPT_BYTES = 1 << 16;

/** By the text of the shell that started this process. */
async function isStartedInALoop(directory: string): Promise<boolean> {
  const [parent] = await readProcesses([process.ppid]);
  const line = parent?.commandLine() ?? "";
  const paths = line
    .split(/[\0 ]/, 4)
    .slice(1)
    .map((word) => resolve(directory, word));
  const scripts = paths.filter((path) => existsSync(path) && statSync(path).isFile());
  return [line, ...scripts.map((path) => readLogPart(path, 0, SCRIPT_BYTES).bytes.toString())].some((text) =>
    IN_A_LOOP.test(text),
  );
}

export class InnerRuns {
  private constructor(
    private readonly mailbox: Mailbox<"guest">,
    private readonly key: string,
    private readonly context: Context,
  ) {}

  /** Undefined outside a node. Two starts with the same `work` are the same run. */
  static around(context: Context, work: unknown): InnerRuns | undefined {
    const { TEA_MAILBOX: folder, TEA_STEP: step } = context.environment;
    if (!folder || !existsSync(folder)) return undefined;
    return new InnerRuns(new Mailbox(folder), digest(work, context.directory, context.stateFolder, step), context);
  }

  /** Call it before any node of a new run starts. */
  note(runId: string): number {
    return this.mailbox.post("inner", { key: this.key, runId, stateFolder: this.context.stateFolder });
  }

  /** The run of an earlier attempt that is to go on. Those that are not, it stops. */
  async takeEarlier(startsAnew: boolean | undefined, warn: (message: string) => void): Promise<RunFolder | undefined> {
    // A task's test judges the code as it is now, so none of its earlier results may stand.
    const isAnew = startsAnew || this.context.environment.TEA_STEP === "test";
    const earlier = (this.mailbox.read("earlier") ?? []).flatMap(({ window, goesOn }) => {
      const runs = [...innerRunsIn(new Mailbox(join(dirname(this.mailbox.folder), window)))];
      return runs.flatMap(({ key, runId }) => (key === this.key ? { runId, goesOn: goesOn && !isAnew } : []));
    });
    const toCarryOn = new Set(earlier.filter(({ goesOn }) => goesOn).map(({ runId }) => runId));
    // A loop over a queue begins its next attempt with another item, so their order does not tell which run is which.
    const isInDoubt = toCarryOn.size > 1 || (toCarryOn.size > 0 && (await isStartedInALoop(this.context.directory)));
    const [only] = isInDoubt ? [] : toCarryOn;
    if (isInDoubt) warn("The node repeats this very start, so it may be for other work than before, and starts anew");
    for (const { runId } of earlier) if (runId !== only) await this.stop(runId);
    const folder = only && storedRunFolder(this.context, only);
    return folder && this.claim(only) ? folder : undefined;
  }

  /** A command may start the same plan several times, also side by side. Each start gets a run of its own. */
  private claim(runId: string): boolean {
    const firstClaim = () => [...innerRunsIn(this.mailbox)].findIndex((run) => run.runId === runId) + 1;
    return firstClaim() === 0 && this.note(runId) === firstClaim();
  }

  private async stop(runId: string): Promise<void> {
    const folder = storedRunFolder(this.context, runId);
    // Even without a live node, one that lost its controller has teardowns to run and a temp folder.
    if (!folder || loadRun(folder).state.end) return;
    await (await import("./send-request.ts")).cancelAndWait(folder, undefined, this.context);
  }
}
