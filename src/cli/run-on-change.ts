// tea run --watch: one run after another, each for what has changed since the last.

import { relative, resolve } from "node:path";
import { nextChange } from "../changes/next-change.ts";
import { type Change, plannedId, WatchedFiles } from "../changes/watched-files.ts";
import { dependentsOf, reachableFrom } from "../plan/graph.ts";
import { jobsOf } from "../plan/plan.ts";
import { leftOutByOnly } from "../plan/selection.ts";
import { isTeardown } from "../plan/teardowns.ts";
import type { ActiveRun } from "../run/control/active-run.ts";
import { type StartRequest, startRun } from "../run/control/start-run.ts";
import { isServing } from "../run/model/leases.ts";
import { runScope } from "../run/model/lists.ts";
import { isDeselected, isSkippedFor, type RunState } from "../run/model/state.ts";
import type { Context } from "../run/store/context.ts";
import { TeaError } from "../text/diagnostic.ts";
import { oneLine, someOf } from "../text/printable.ts";
import { printDiagnostics } from "../view/diagnostics.ts";
import { printLines } from "../view/style.ts";
import type { ControlFlags } from "./arguments/run-flags.ts";
import { printWarnings } from "./arguments/warnings.ts";
import { catchSignals, showRun } from "./show-run.ts";

const MOST_FILES_NAMED = 3;
/** A person rarely saves during so many runs in a row. A node that writes its own sources always does. */
const MOST_RESTLESS_ROUNDS = 4;

const NO_SOURCES = {
  message: "No node has sources, so only a change of the plan starts another run",
  hint: 'Name what a node reads, as in sources="src/**".',
};

function onlyServes({ byStatus }: RunState): boolean {
  const { running, pending, waiting, queued } = byStatus;
  if (running.size === 0 || waiting.size + queued.size > 0) return false;
  for (const node of running) if (!isServing(node)) return false;
  for (const { job } of pending) if (!isTeardown(job)) return false;
  return true;
}

class Rounds {
  private readonly signals = catchSignals();
  private readonly stop = new AbortController();
  private readonly files: WatchedFiles;
  /** The nodes that the next run is for. Undefined is all. */
  private due: Set<string> | undefined;
  private last: RunState | undefined;
  /** How many runs in a row were followed by another without a rest. */
  private restless = 0;
  /** The wait for a change while only services are left, which would never end by themselves. */
  private serving: { readonly stop: AbortController; readonly hasStoppedRun: Promise<boolean> } | undefined;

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
      this.breakLoop();
      const onIdle = () => {
        this.restless = 0;
        this.say("Watching for changes. Ctrl-C stops.");
      };
      const change = await nextChange(this.files, this.context, this.stop.signal, onIdle);
      if (!change) return this.signals.exitCode;
      this.take(change);
    }
  }

  /** Else a node that writes its own sources would run for ever, at whatever it costs. */
  private breakLoop(): void {
    const change = ++this.restless > MOST_RESTLESS_ROUNDS ? this.files.change() : undefined;
    if (!change?.nodes) return;
    const message = `Each of the last ${this.restless} runs ended with changed sources, now ${this.namesOf(change)}`;
    const hint = "The next run waits for another change. If a node writes such a file, name it in its generates.";
    printDiagnostics([{ message, hint }], "warning", 1);
    this.due = this.due && new Set([...this.due, ...change.nodes]);
    this.files.noteAgain();
  }

  /** An exit code ends the watch. */
  private async round(): Promise<number | undefined> {
    this.files.notePlans();
    try {
      const request = await this.prepare();
      const code = await showRun(() => this.start(request), this.flags, this.signals).finally(() =>
        this.serving?.stop.abort(),
      );
      const isRestart = await this.serving?.hasStoppedRun;
      this.serving = undefined;
      if (isRestart) this.restless = 0;
      if (this.last?.cancelledBy && !isRestart) return code;
      this.due = new Set(this.unfinished());
    } catch (error) {
      // A plan is often broken while it is edited.
      if (!(error instanceof TeaError) || !this.last?.end || this.serving) throw error;
      printDiagnostics([error], "error", 1);
      if (error.place) this.files.addPlan(resolve(error.place.source.name));
      this.files.noteAgain();
      this.due = undefined;
    }
    return undefined;
  }

  private async start(request: StartRequest): Promise<ActiveRun> {
    const { plan, input, deselected = [], options } = request;
    const { files, due, last } = this;
    for (const node of plan.nodes)
      if (node.marker && node.plan) files.addPlan(resolve(this.context.directory, node.plan));
    const leftOut = new Set(deselected);
    const jobs = jobsOf(plan).filter(({ id }) => !leftOut.has(id));
    if (!last && jobs.every(({ work }) => work.sources === undefined)) printWarnings([NO_SOURCES], this.flags);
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
      { ...request, deselected: out, options: { ...options, fresh: last ? undefined : options?.fresh } },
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
      if (event.type === "node_start") files.note(job, runScope(state, job));
      else if (!generatedBefore.has(job.id)) files.noteIfOther(job, runScope(state, job));
      const before = generatedBefore.get(job.id);
      if (event.type === "node_start") generatedBefore.set(job.id, before ?? files.generatedBy(job.id));
      if (event.type === "node_complete" && before) files.acceptGenerated(job.id, before);
    });
    run.subscribe(() => {
      if (!this.serving && onlyServes(run.state)) this.stopOnChange(run);
    });
  }

  private stopOnChange(run: ActiveRun): void {
    const stop = new AbortController();
    const stopRun = (change: Change | undefined) => {
      if (!change || run.state.cancelledBy) return false;
      run.cancel("request");
      return true;
    };
    const hasStoppedRun = nextChange(this.files, this.context, stop.signal).then(stopRun);
    // The fault is thrown once the run has ended.
    hasStoppedRun.catch(() => run.cancel("request"));
    this.serving = { stop, hasStoppedRun };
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
