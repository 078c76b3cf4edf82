// Runs a task's commands in its directory, and tells the run which step it is at.

import { appendFileSync, writeFileSync } from "node:fs";
import { setTimeout as pause } from "node:timers/promises";
import type { NodeLink } from "../mailbox/node-link.ts";
import { CHILD_GRACE_SECONDS, type ChildOptions, runChild } from "../system/child.ts";
import type { Environment } from "../system/environment.ts";
import { shellWords } from "../system/find-program.ts";
import { readProcesses } from "../system/process-table.ts";
import { stopTree } from "../system/process-tree.ts";
import { SignalWitness } from "../system/signal-witness.ts";
import { StopSignals } from "../system/stop-signals.ts";
import { printable } from "../text/printable.ts";
import type { Progress } from "./progress.ts";
import { promptFor } from "./prompts.ts";
import { performerOf, type Task, TaskFailure, type WritingStep } from "./task.ts";

export const say = (text: string) => process.stderr.write(`${printable(text)}\n`);

/** How long a signal that the witness got may take to reach tea's handler. */
const SIGNAL_PATIENCE_MS = 5000;

export class Steps {
  /** The worktree, once there is one. */
  directory = process.cwd();
  /** What is different in the environment there. */
  variables: Environment = {};
  current = "start";
  readonly tag = `task-${process.pid}-${Date.now()}`;
  private witness = new SignalWitness();
  private stepPid: number | undefined;
  private readonly signals = new StopSignals(["SIGINT", "SIGTERM", "SIGHUP"]);
  private readonly stopRequest = new AbortController();
  private stopping: Promise<void> | undefined;

  constructor(
    private readonly task: Task,
    private readonly progress: Progress,
    readonly link: NodeLink | undefined,
  ) {
    this.signals.onStop((signal) => {
      this.stopRequest.abort(
        new TaskFailure(`Stopped by ${signal} in the step "${this.current}"`, { exitCode: this.signals.exitCode }),
      );
      this.stopping = stopTree(
        { tag: this.tag, root: this.stepPid },
        { seconds: CHILD_GRACE_SECONDS, killNow: this.signals.killNow },
      );
    });
  }

  get signal(): AbortSignal {
    return this.stopRequest.signal;
  }

  /** Throws once a stop has been asked for and carried out. What a stopped command exits with means nothing. */
  async checkStop(): Promise<void> {
    if (!this.signal.aborted && (await this.witness.wasSignalled())) {
      await pause(SIGNAL_PATIENCE_MS, undefined, { signal: this.signal }).catch(() => undefined);
      if (!this.signal.aborted) this.witness = new SignalWitness();
    }
    if (await this.signals.settled()) await this.stopping;
    this.signal.throwIfAborted();
  }

  /** Ends what a killed try left running, which would otherwise run beside this one. True when there was such a try. */
  async takeOver(): Promise<boolean> {
    const { running } = this.progress.record;
    if (running) {
      const [step] = running.step ? await readProcesses([running.step.pid]) : [];
      const root = step?.started === running.step?.started ? step?.pid : undefined;
      await stopTree({ tag: running.tag, root }, { seconds: CHILD_GRACE_SECONDS });
    }
    this.progress.save({ running: { tag: this.tag } });
    return running !== undefined;
  }

  close(): void {
    this.witness.dismiss();
  }

  /** What has been written to `$TEA_OUTPUT`. */
  outputs(): string {
    return this.link?.mailbox.read("output") ?? "";
  }

  enter(step: string): void {
    this.current = step;
    say(`\n=== ${step} ===`);
    this.link?.mailbox.append("steps", [step]);
  }

  /** Returns the exit code. Without a log, the command has the terminal to itself. */
  write(step: WritingStep, options: { log?: string; env?: Record<string, string> } = {}): Promise<number> {
    const { script = "", isAgent = false } = performerOf(this.task, step) ?? {};
    const input = isAgent ? promptFor(this.task, step, this.progress.record) : undefined;
    return this.run(step, script, isAgent ? undefined : this.task.shell, { ...options, input });
  }

  /** True when it passes. */
  async test(step: string): Promise<boolean> {
    const { progress, task } = this;
    this.enter(step);
    progress.save({ testRuns: progress.record.testRuns + 1 });
    const log = progress.path(`test-${progress.record.testRuns}.log`);
    const exitCode = await this.run("test", task.test ?? "", task.shell, { log });
    progress.save({ failure: exitCode === 0 ? undefined : { log, exitCode } });
    say(exitCode === 0 ? "The test passes." : `The test fails with exit code ${exitCode}.`);
    return exitCode === 0;
  }

  /** The tag is not enough, since macOS hides the environment of its own programs. */
  private async noteProcess(pid: number): Promise<void> {
    this.stepPid = pid;
    const [entry] = await readProcesses([pid]);
    if (entry) this.progress.save({ running: { tag: this.tag, step: { pid, started: entry.started } } });
  }

  private async run(
    step: string,
    script: string,
    shell: string | undefined,
    { log, env, input }: Pick<ChildOptions, "env" | "input"> & { log?: string },
  ): Promise<number> {
    await this.checkStop();
    const file = this.progress.path(step.replace(" ", "-"));
    writeFileSync(file, `${script}\n`, { mode: 0o600 });
    if (log) writeFileSync(log, "", { mode: 0o600 });
    const keep = (chunk: Buffer) => {
      if (log) appendFileSync(log, chunk);
      process.stdout.write(chunk);
    };
    // One pipe for both streams keeps their order.
    const words = [...(log ? ["/bin/sh", "-c", 'exec "$@" 2>&1', "sh"] : []), ...shellWords(shell), file];
    const variables = { ...this.variables, ...env, TEA_STEP: step, PWD: this.directory };
    let noted: Promise<void> | undefined;
    const ending = await runChild(words, {
      tag: this.tag,
      cwd: this.directory,
      env: variables,
      input,
      onOutput: log ? keep : undefined,
      onStart: (pid) => {
        noted = this.noteProcess(pid).catch(() => undefined);
      },
    });
    this.stepPid = undefined;
    await noted;
    await this.checkStop();
    if (ending.kind === "exited") return ending.code;
    throw new TaskFailure(`The step "${step}" cannot be started${"reason" in ending ? `: ${ending.reason}` : ""}`);
  }
}
