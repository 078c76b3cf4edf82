// A run that this process has started or resumed. No further node starts until `runToEnd`, so a display can come first.

import { randomUUID } from "node:crypto";
import { resolve } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { Notifier } from "../../facts/notifier.ts";
import { resultJson } from "../../facts/run-json.ts";
import type { Reply } from "../../mailbox/requests.ts";
import { forgetLiveRun } from "../../sharing/live-runs.ts";
import { writeOutput } from "../../system/files/write-output.ts";
import { thisTea } from "../../system/processes/find-program.ts";
import { readProcesses } from "../../system/processes/process-table.ts";
import { writeFault } from "../../system/system-error.ts";
import { EXIT, TeaError } from "../../text/diagnostic.ts";
import { jsonInPieces } from "../../text/formats/exact-json.ts";
import { plural } from "../../text/printable.ts";
import { addSecret, maskedData } from "../../text/secrets.ts";
import { type OpenRun, releaseRun } from "../attempt/resources.ts";
import { stopUnrecorded } from "../attempt/stopping.ts";
import { Supervision } from "../attempt/supervisor.ts";
import { commandFor, shortId } from "../model/commands.ts";
import type { EventOf, RunEvent } from "../model/events.ts";
import { liveAttempts, type RunState } from "../model/state.ts";
import type { Context } from "../store/context.ts";
import { readDurations } from "../store/history.ts";
import type { Listener } from "../store/journal-writer.ts";
import type { RunFolder } from "../store/run-folder.ts";
import { RunStore } from "../store/run-store.ts";
import { Controller } from "./controller.ts";
import type { ControllerRequest } from "./requests.ts";

type CancelledBy = EventOf<"cancel">["by"];

export class ActiveRun {
  readonly state: RunState;
  readonly folder: RunFolder;
  /** What was recorded while it was set up. */
  readonly opening: readonly RunEvent[];
  private controller: Controller | undefined;
  private cancelledBy: CancelledBy | undefined;

  /** `output` is the file for its result. */
  constructor(
    private readonly run: OpenRun,
    private readonly context: Context,
    private readonly output: string | undefined,
  ) {
    this.state = run.journal.state;
    this.folder = run.resources.folder;
    this.opening = run.journal.takeOpening();
    // Before any display. A node that is up to date, or is another run's, brings the secrets in its outputs along.
    run.journal.subscribe((event) => "masks" in event && event.masks && this.state.secrets.forEach(addSecret));
  }

  subscribe(listener: Listener): void {
    this.run.journal.subscribe(listener);
  }

  cancel(by: CancelledBy): void {
    this.cancelledBy ??= by;
    this.controller?.cancel(by);
  }

  /** As `sendRequest`, from the controller's own process. */
  async request(request: ControllerRequest): Promise<Reply | undefined> {
    return this.controller?.handle(request, randomUUID());
  }

  /** Rejects when the run cannot be recorded. `killNow` cuts the grace period of a stop short. */
  async runToEnd(killNow?: AbortSignal): Promise<void> {
    const { journal, resources } = this.run;
    const { signal } = this.context;
    const onAbort = () => this.cancel("request");
    const notifier = new Notifier(this.state, this.folder, this.context.environment);
    journal.subscribe((event) => notifier.notice(event));
    try {
      if (signal?.aborted) onAbort();
      signal?.addEventListener("abort", onAbort);
      const store = new RunStore(this.folder.stateFolder);
      // The node may have run `git clean`.
      journal.subscribe(({ type }) => type === "node_complete" && store.restoreLink(this.folder.runId));
      const controller = new Controller(journal, new Supervision(this.run, killNow));
      this.controller = controller;
      if (this.cancelledBy) controller.cancel(this.cancelledBy);
      await controller.run(this.folder);
    } catch (error) {
      journal.close();
      const live = liveAttempts(this.state).map(({ attempt }) => attempt);
      const doomed = live.filter(({ stopping }) => stopping ?? this.cancelledBy);
      await stopUnrecorded(this.folder, this.state, doomed, { environment: this.context.environment, killNow });
      await Promise.all([this.leave(), notifier.close()]);
      if (error instanceof TeaError && !resources.session.hasConnected) throw error;
      const running = plural(live.length - doomed.length, "node");
      const { message } = writeFault(error, `Cannot go on recording the run in ${this.folder.stateFolder}`, "");
      throw new TeaError(message, {
        hint: `Nothing more was started, and ${running} may still be running. Once that is mended: ${commandFor(this.state, "resume")}`,
        exitCode: EXIT.failure,
      });
    } finally {
      signal?.removeEventListener("abort", onAbort);
    }
    journal.close();
    // It only saves the next run time, so its failure is none.
    const keepDurations = async () =>
      this.state.windows.size > 0 && readDurations(this.folder.stateFolder, true, this.state);
    await Promise.all([resources.clear(), notifier.close(), keepDurations().catch(() => undefined)]);
    forgetLiveRun(this.folder.runId, this.context);
  }

  /** In place of `runToEnd`: a controller in the background does that. */
  detach(): Promise<void> {
    return detach(this.run, this.context.directory, this.output && resolve(this.output));
  }

  /** In place of `runToEnd`: the run stays as it is, for a resume. */
  leave(): Promise<void> {
    this.run.journal.close();
    return this.run.resources.leave();
  }

  async writeResult(): Promise<void> {
    if (this.output) await writeOutput(this.output, jsonInPieces(maskedData(resultJson(this.state, this.folder)), 2));
  }

  /** Last of all, since `tea status --wait` returns on it, and a script then reads the result's file. */
  release(): void {
    releaseRun(this.run);
  }
}

// Hands a run to a controller in a tmux window of its own, and returns once that one has it.

const POLL_MS = 10;

async function detach({ journal, resources }: OpenRun, cwd: string, output: string | undefined): Promise<void> {
  const { runId, lock, stateFolder } = resources.folder;
  journal.sync();
  journal.close();
  try {
    resources.mendTempFolder();
    const command = [...thisTea(), "take-over", runId, String(process.pid), ...(output ? ["--output", output] : [])];
    const pid = await resources.launcher.openView(`tea_view_${shortId(runId)}`, {
      cwd,
      steps: [{ kind: "run", command }],
      variables: { TEA_STATE_DIR: stateFolder },
    });
    for (;;) {
      // In the other order, a controller that took the run and finished it in between would seem not to have started.
      const isStarting = (await readProcesses([pid])).length > 0;
      if ((await lock.owner())?.pid !== process.pid) return;
      if (!isStarting) {
        throw new TeaError("The run's background controller did not start", {
          hint: `Go on with: tea resume --run ${shortId(runId)}`,
          exitCode: EXIT.failure,
        });
      }
      await pause(POLL_MS);
    }
  } finally {
    await resources.handOver();
  }
}
