// tea run --watch: one round after another, each for what has changed since the last.
//
// A round is a new run. While a service is up, though, the run stays and takes the round as a request, so that only the
// services which the change concerns start again.

import { once } from "node:events";
import { relative, resolve } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { nextChange } from "../changes/next-change.ts";
import { type Change, plannedId, WatchedFiles } from "../changes/watched-files.ts";
import { onlyServes } from "../facts/run-facts.ts";
import { dependentsOf, reachableFrom } from "../plan/graph.ts";
import { innerFilesOf, type Job, jobsOf } from "../plan/plan.ts";
import { leftOutByOnly } from "../plan/selection.ts";
import { isTeardown } from "../plan/teardowns.ts";
import type { ActiveRun } from "../run/control/active-run.ts";
import type { ControllerRequest } from "../run/control/requests.ts";
import { revisionNow } from "../run/control/resume-run.ts";
import { type StartRequest, startRun } from "../run/control/start-run.ts";
import { runScope } from "../run/model/lists.ts";
import { isDeselected, isSkippedFor, type RunState, selectedIn } from "../run/model/state.ts";
import type { Context } from "../run/store/context.ts";
import { RunIsLive } from "../sharing/live-runs.ts";
import { TeaError } from "../text/diagnostic.ts";
import { oneLine, someOf } from "../text/printable.ts";
import { printDiagnostics } from "../view/diagnostics.ts";
import { WATCHING } from "../view/progress/run-display.ts";
import { printLines } from "../view/style.ts";
import { type ControlFlags, printWarnings } from "./arguments/run-flags.ts";
import { catchSignals, showRun } from "./show-run.ts";

const MOST_FILES_NAMED = 3;
/** A person rarely saves during so many runs in a row. A node that writes its own sources always does. */
const MOST_RESTLESS_ROUNDS = 4;

const BUSY_POLL_MS = 1000;

const NO_SOURCES = {
  message: "No node has sources, so only a change of the plan starts another run",
  hint: 'Name what a node reads, as in sources="src/**".',
};

class Rounds {
  private readonly signals = catchSignals();
  private readonly stop = new AbortController();
  private readonly files: WatchedFiles;
  /** The nodes that the next run is for. Undefined is all. */
  private due: Set<string> | undefined;
  private last: RunState | undefined;
  /** How many runs in a row were followed by another without a rest. */
  private restless = 0;
  private readonly served = new Set<string>();
  /** The present run was cancelled only to make way for another. */
  private isRestart = false;

  /** `prepare` reads the plan anew. */
  constructor(
    planFile: string,
    private readonly prepare: () => Promise<StartRequest>,
    private readonly context: Context,
    private readonly flags: ControlFlags,
  ) {
    this.files = new WatchedFiles(resolve(planFile), context);
    // A run outlives its terminal, but nobody is left to watch for.
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => this.stop.abort());
  }

  async untilStopped(): Promise<number> {
    for (;;) {
      const code = await this.round();
      if (code !== undefined) return code;
      if (this.isRestart) continue;
      this.breakLoop();
      const onIdle = () => {
        this.restless = 0;
        this.say(WATCHING);
      };
      const change = await nextChange(this.files, this.context, this.stop.signal, onIdle);
      if (!change) return this.signals.exitCode;
      this.take(change);
    }
  }

  /** Else a node that writes its own sources would run for ever, at whatever it costs. */
  private breakLoop(): boolean {
    const change = ++this.restless > MOST_RESTLESS_ROUNDS ? this.files.change() : undefined;
    if (!change?.nodes) return false;
    const message = `Each of the last ${this.restless} runs ended with changed sources, now ${this.namesOf(change)}`;
    const hint = "The next run waits for another change. If a node writes such a file, name it in its generates.";
    printDiagnostics([{ message, hint }], "warning", 1);
    this.due = this.due && new Set([...this.due, ...change.nodes]);
    this.files.noteAgain();
    return true;
  }

  /** An exit code ends the watch. */
  private async round(): Promise<number | undefined> {
    this.files.notePlans();
    this.isRestart = false;
    const ended = new AbortController();
    let serving: Promise<void> | undefined;
    const open = async () => {
      const run = await this.startWhenFree();
      serving = this.serve(run, ended.signal);
      // The fault is thrown once the run has ended.
      serving.catch(() => run.cancel("request"));
      return run;
    };
    try {
      const code = await showRun(open, this.flags, this.signals).finally(() => ended.abort());
      await serving;
      if (this.last?.cancelledBy && (!this.isRestart || this.stop.signal.aborted)) return code;
      this.due = this.isRestart ? undefined : new Set(this.unfinished());
    } catch (error) {
      if (error instanceof RunIsLive && this.last) return this.signals.exitCode;
      // A plan is often broken while it is edited.
      if (!(error instanceof TeaError) || !this.last?.end || serving) throw error;
      this.showFault(error);
      this.files.noteAgain();
      this.due = undefined;
    }
    return undefined;
  }

  private showFault(error: TeaError): void {
    printDiagnostics([error], "error", 1);
    if (error.place) this.files.addPlan(resolve(error.place.source.name));
  }

  /** A change that comes while the same nodes run in another terminal is tested when that run has ended. */
  private async startWhenFree(): Promise<ActiveRun> {
    for (let tries = 0; ; tries++) {
      try {
        return await this.start(await this.prepare());
      } catch (error) {
        if (!(error instanceof RunIsLive) || !this.last || this.stop.signal.aborted) throw error;
        if (tries === 0) this.say(`${error.message}. The change is tested after it.`);
        await pause(BUSY_POLL_MS);
      }
    }
  }

  private async start(request: StartRequest): Promise<ActiveRun> {
    const { plan, input, deselected = [], options } = request;
    const { files, last } = this;
    for (const file of innerFilesOf(plan)) files.addPlan(resolve(this.context.directory, file));
    const leftOut = new Set(deselected);
    const jobs = jobsOf(plan).filter(({ id }) => !leftOut.has(id));
    if (!last && jobs.every(({ work }) => work.sources === undefined)) printWarnings([NO_SOURCES], this.flags);
    // A run with services takes the later rounds too, so it must have every node that those may be for.
    const due = jobs.some(({ work }) => work.service) ? undefined : this.due;
    // The watch only selects: what may be affected, and all that it needs. Whether each of those runs is decided in its turn.
    const affected = [...reachableFrom(due ?? [], dependentsOf(plan))].filter((id) => !leftOut.has(id));
    const unaffected = affected.length > 0 ? leftOutByOnly(plan, affected) : due ? jobs.map(({ id }) => id) : [];
    const out = [...new Set([...deselected, ...unaffected])];
    const resting = new Set(out);
    // A node that does not run now keeps its stamps, so a change that has come since the last look is not lost.
    files.keepOnly(new Set(due ? jobs.flatMap(({ id }) => (resting.has(id) ? id : [])) : []));
    const values = { ...plan.defaults?.input, ...input };
    for (const job of jobs) if (!files.has(job.id)) files.note(job, { input: values });
    const run = await startRun(
      {
        ...request,
        deselected: out,
        options: { ...options, fresh: last ? undefined : options?.fresh, watch: { served: [...this.served] } },
      },
      this.context,
    );
    this.last = run.state;
    this.follow(run);
    return run;
  }

  /** What changes before a node starts, it sees itself. */
  private follow(run: ActiveRun): void {
    const { files } = this;
    const { state } = run;
    const generatedBefore = new Map<string, string[]>();
    run.subscribe((event) => {
      const template = event.type === "expand" && state.lists.get(event.of)?.template;
      if (template) files.note(template, runScope(state, template));
      const job = "node" in event && event.node !== undefined ? state.nodes.get(event.node)?.job : undefined;
      if (!job || isTeardown(job)) return;
      if (event.type === "node_ready") this.served.add(job.id);
      if (event.type === "node_start") files.note(job, runScope(state, job));
      else if (!generatedBefore.has(job.id)) files.noteIfOther(job, runScope(state, job));
      const before = generatedBefore.get(job.id);
      if (event.type === "node_start") generatedBefore.set(job.id, before ?? files.generatedBy(job.id));
      if (event.type === "node_complete" && before) files.acceptGenerated(job.id, before);
    });
  }

  /** Whenever nothing runs but services, it waits for a change and hands that to the run. */
  private async serve(run: ActiveRun, ended: AbortSignal): Promise<void> {
    let moved = new AbortController();
    let wasServing = false;
    run.subscribe(() => onlyServes(run.state) !== wasServing && moved.abort());
    ended.addEventListener("abort", () => moved.abort());
    while (!ended.aborted) {
      [moved, wasServing] = [new AbortController(), onlyServes(run.state)];
      const { signal } = moved;
      const rest = () => {
        this.restless = 0;
      };
      const change = wasServing
        ? await nextChange(this.files, this.context, signal, rest)
        : await once(signal, "abort").then(() => undefined);
      if (change && !signal.aborted) await this.handOver(run, change);
    }
  }

  private async handOver(run: ActiveRun, change: Change): Promise<void> {
    const { files, context } = this;
    const { state } = run;
    if (this.breakLoop()) return;
    this.due = new Set([...(this.due ?? []), ...(change.nodes ?? [])]);
    // Before anything is read, or a change that comes meanwhile would be lost.
    files.notePlans();
    files.noteAgain();
    try {
      const selection = change.nodes ? undefined : new Set((await this.prepare()).deselected);
      const revision = await revisionNow(state, {}, context);
      for (const file of innerFilesOf(revision)) files.addPlan(resolve(context.directory, file));
      const plan = { ...revision, options: { ...revision.options, fresh: undefined } };
      const keepsSelection = (job: Job) =>
        !state.nodes.has(job.id) || isDeselected(state.nodes.get(job.id)) === selection?.has(job.id);
      const request: ControllerRequest = { type: "change", plan, files: this.namesOf(change), nodes: [...this.due] };
      const reply = !selection || jobsOf(plan).every(keepsSelection) ? await run.request(request) : undefined;
      if (reply?.isAccepted) {
        this.due = new Set();
        for (const { job } of selectedIn(state))
          if (!isTeardown(job) && selection) files.noteIfOther(job, runScope(state, job));
      } else if (!state.cancelledBy) {
        this.say(`Everything starts anew: ${reply?.reason ?? "the plan now selects other nodes"}`);
        this.isRestart = true;
        run.cancel("request");
      }
    } catch (error) {
      if (!(error instanceof TeaError)) throw error;
      this.showFault(error);
    }
  }

  private unfinished(): string[] {
    return [...(this.last?.nodes.values() ?? [])].flatMap((node) => {
      const { status } = node.progress;
      const isDone =
        status === "succeeded" || isDeselected(node) || (status === "skipped" && !isSkippedFor(node, "upstream"));
      return isDone || isTeardown(node.job) ? [] : plannedId(node.job);
    });
  }

  private take(change: Change): void {
    this.due = change.nodes && this.due && new Set([...this.due, ...change.nodes]);
    this.say(`Changed: ${this.namesOf(change)}`);
  }

  private namesOf({ files }: Change): string {
    const names = files.map((path) => oneLine(relative(this.context.directory, path)));
    return someOf(names, MOST_FILES_NAMED);
  }

  private say(line: string): void {
    if (!this.flags.quiet) printLines(process.stderr, ["", line]);
  }
}

export function runOnChange(...parts: ConstructorParameters<typeof Rounds>): Promise<number> {
  return new Rounds(...parts).untilStopped();
}
