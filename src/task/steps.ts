// Runs a task's commands in its directory, and tells the run which step it is at.

import { appendFileSync, writeFileSync } from "node:fs";
import type { NodeLink } from "../mailbox/node-link.ts";
import { CHILD_GRACE_SECONDS, type ChildOptions, runChild } from "../system/child.ts";
import { shellWords } from "../system/find-program.ts";
import { stopTree } from "../system/process-tree.ts";
import { StopSignals } from "../system/stop-signals.ts";
import { printable } from "../text/printable.ts";
import type { Progress } from "./progress.ts";
import { promptFor } from "./prompts.ts";
import { performerOf, type Task, TaskFailure, type WritingStep } from "./task.ts";

export const say = (text: string) => process.stderr.write(`${printable(text)}\n`);

export class Steps {
  /** The worktree, once there is one. */
  directory = process.cwd();
  current = "start";
  private readonly tag = `task-${process.pid}-${Date.now()}`;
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
      this.stopping = stopTree({ tag: this.tag }, { seconds: CHILD_GRACE_SECONDS, killNow: this.signals.killNow });
    });
  }

  get signal(): AbortSignal {
    return this.stopRequest.signal;
  }

  /** Throws once a stop has been asked for and carried out. What a stopped command exits with means nothing. */
  async checkStop(): Promise<void> {
    if (await this.signals.settled()) await this.stopping;
    this.signal.throwIfAborted();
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
    const variables = { ...env, TEA_STEP: step, PWD: this.directory };
    const ending = await runChild(words, {
      tag: this.tag,
      cwd: this.directory,
      env: variables,
      input,
      onOutput: log ? keep : undefined,
    });
    await this.checkStop();
    if (ending.kind === "exited") return ending.code;
    throw new TaskFailure(`The step "${step}" cannot be started${"reason" in ending ? `: ${ending.reason}` : ""}`);
  }
}
