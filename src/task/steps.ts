// Runs a task's commands in its directory, and tells the run which step it is at.

import { appendFileSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import type { TurnRequest } from "../agent/turn.ts";
import { type AskMode, ask } from "../mailbox/ask.ts";
import { logFileOf } from "../mailbox/mailbox.ts";
import type { Question, TaskFacts } from "../mailbox/messages.ts";
import type { NodeLink } from "../mailbox/node-link.ts";
import { hasAgent } from "../plan/attributes/task-settings.ts";
import { followSecretsIn, maskOnDisk } from "../secrets/logs.ts";
import { CHILD_GRACE_SECONDS, runChild } from "../system/processes/child.ts";
import type { Environment } from "../system/processes/environment.ts";
import { closedPipeRemedy, strictShellWords } from "../system/processes/find-program.ts";
import { readProcesses } from "../system/processes/process-table.ts";
import { stopTree } from "../system/processes/process-tree.ts";
import { SignalWitness } from "../system/processes/signal-witness.ts";
import { StopSignals } from "../system/processes/stop-signals.ts";
import { EXIT } from "../text/diagnostic.ts";
import { LONGEST_TIMER_MS } from "../text/duration.ts";
import { Conversation } from "./agent/conversation.ts";
import type { StepOptions } from "./agent/host.ts";
import { Inbox } from "./agent/inbox.ts";
import { Spending } from "./agent/spending.ts";
import { snapshot } from "./changes.ts";
import type { TaskProgress } from "./progress.ts";
import { followUpPrompt, promptFor } from "./prompts.ts";
import { canBeTold, performerOf, say, type Task, TaskFailure, type WritingStep } from "./task.ts";
import type { Worktree } from "./worktree/worktree.ts";

/** How long a signal that the witness got may take to reach tea's handler. */
const SIGNAL_PATIENCE_MS = 5000;

export class Steps {
  /** Once it is open. */
  worktree: Worktree | undefined;
  /** In the worktree, once there is one. */
  directory = process.cwd();
  /** What is different in the environment there. */
  variables: Environment = {};
  current = "start";
  readonly tag = `task-${process.pid}-${Date.now()}`;
  /** Ends the present test, whose result nobody needs any more. */
  private moot: AbortSignal | undefined;
  private witness = new SignalWitness();
  private stepPid: number | undefined;
  private readonly signals = new StopSignals(["SIGINT", "SIGTERM", "SIGHUP"]);
  private readonly stopRequest = new AbortController();
  private stopping: Promise<unknown> | undefined;
  stepVariables: Environment = {};
  /** What a person said with the answer `handoff`. */
  handoffNote: string | undefined;
  readonly inbox: Inbox;
  private readonly spending: Spending | undefined;
  private readonly conversation: Conversation | undefined;

  constructor(
    readonly task: Task,
    readonly progress: TaskProgress,
    readonly link: NodeLink | undefined,
    private readonly askMode: AskMode | undefined,
  ) {
    if (link) followSecretsIn(logFileOf(link.mailbox));
    this.inbox = new Inbox(progress, hasAgent(task) ? link : undefined);
    this.spending = hasAgent(task) || task.review !== undefined ? new Spending(this) : undefined;
    this.conversation = this.spending && hasAgent(task) ? new Conversation(this, this.spending) : undefined;
    this.signals.onStop((signal) => {
      this.stopRequest.abort(
        new TaskFailure(`Stopped by ${signal} in the step "${this.current}"`, { exitCode: this.signals.exitCode }),
      );
      this.stopping = stopTree(
        { tag: this.tag, root: this.stepPid },
        { seconds: task.stopSeconds ?? CHILD_GRACE_SECONDS, killNow: this.signals.killNow },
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
    this.inbox.stop();
  }

  /** What has been written to `$TEA_OUTPUT`. */
  outputs(): string {
    return this.link?.mailbox.read("output") ?? "";
  }

  addOutput(key: string, value: string): void {
    // A step's last line may lack its end.
    this.link?.mailbox.append("output", `${/[^\n]$/.test(this.outputs()) ? "\n" : ""}${key}=${value}\n`);
  }

  enter(step: string): void {
    this.current = step;
    say(`\n=== ${step} ===`);
    this.link?.record?.append("steps", [step]);
    this.tellFacts();
  }

  tellFacts(more: TaskFacts = {}): void {
    const { review, notices, words, mergeKey } = this.progress.record;
    const { verdict = "reject", rounds = 0, findings = "", usage, earlier = [] } = review ?? {};
    const facts = {
      review: review && { verdict, rounds, findings, usage },
      reviews: review && [...earlier, { verdict, findings }],
      notices,
      words,
      mergeKey,
      ...more,
    };
    if (Object.values(facts).some(Boolean)) this.link?.record?.replace("facts", facts);
  }

  /** Returns the exit code. */
  write(step: WritingStep, options: StepOptions = {}): Promise<number> {
    const { script = "", isAgent = false } = performerOf(this.task, step) ?? {};
    if (isAgent && this.conversation)
      return this.conversation.hold(step, promptFor(this.task, step, this.progress.record), options);
    return this.run(step, script, options);
  }

  /** A further round: for the agent, or else for the `fix` step. Without a message, it is what the inbox holds. */
  tell(name: string, message?: string): Promise<number> {
    const { task } = this;
    this.enter(name);
    if (this.conversation) return this.conversation.hold(name, followUpPrompt(task, message), {});
    return this.run("fix", task.fix ?? "", { env: { TEA_NOTE: message } });
  }

  /** Returns the choice. */
  async ask(question: Question, isMoot?: () => boolean): Promise<string> {
    return (await this.put(question, { isMoot })).choice;
  }

  /** A note goes to the agent with its next turn, unless `onFirstChoice` takes it. That of a handoff is written in it too. */
  put(
    question: Question,
    { isMoot, onFirstChoice }: { isMoot?: (() => boolean) | undefined; onFirstChoice?: (note: string) => void },
  ) {
    const onNote = (note: string, choice: string) => {
      if (choice === "handoff") this.handoffNote = note;
      if (onFirstChoice && choice === question.choices[0]) onFirstChoice(note);
      else if (hasAgent(this.task)) this.inbox.add(note);
      else if (this.task.fix !== undefined) this.progress.save({ objection: note });
    };
    const asking = { link: this.link, mode: this.askMode, signal: this.signal, isMoot, onNote };
    return ask({ ...question, takesNoNote: !canBeTold(this.task) }, asking);
  }

  /** For a preset's turn. Only a worktree has a branch of its own. */
  offItsBranch<T>(turn: () => Promise<T>): Promise<T> {
    return turn();
  }

  async filesNow(): Promise<string | undefined> {
    const files = await snapshot(this.directory, this.progress);
    return files && files.tree + files.unlisted;
  }

  /** Gives a step's process its place and its tag, and lets no result of a stopped one through. */
  async supervised<T>(work: (child: TurnRequest["child"], onOutput: () => void) => Promise<T>): Promise<T> {
    await this.checkStop();
    const stalled = new AbortController();
    const seconds = this.ownStallSeconds;
    const silence = seconds ? setTimeout(() => stalled.abort(), Math.min(seconds * 1000, LONGEST_TIMER_MS)) : undefined;
    let noted: Promise<void> | undefined;
    const onStart = (pid: number) => {
      noted = this.noteProcess(pid).catch(() => undefined);
    };
    const { trial, base } = this.progress.record;
    const env = {
      ...this.variables,
      ...this.spending?.variables,
      ...this.stepVariables,
      PWD: this.directory,
      TEA_BASE: trial?.onto ?? base,
    };
    const signal = this.moot ? AbortSignal.any([stalled.signal, this.moot]) : stalled.signal;
    const child = { tag: this.tag, outerTag: this.progress.tag, cwd: this.directory, env, signal, onStart };
    const result = await work(child, () => silence?.refresh()).finally(() => clearTimeout(silence));
    this.stepPid = undefined;
    await noted;
    await this.checkStop();
    if (stalled.signal.aborted) throw new TaskFailure("Stalled");
    return result;
  }

  /** True when it passes. Once `moot` has aborted, it has not. */
  async test(step: string, moot?: AbortSignal): Promise<boolean> {
    const { progress, task } = this;
    this.enter(step);
    progress.save({ testRuns: progress.record.testRuns + 1 });
    const log = progress.path(`test-${progress.record.testRuns}.log`);
    this.moot = moot;
    const exitCode = await this.run("test", task.test ?? "", { log }).finally(() => {
      this.moot = undefined;
    });
    if (moot?.aborted) return false;
    progress.save(exitCode === 0 ? { failure: undefined, passedLog: basename(log) } : { failure: { log, exitCode } });
    say(exitCode === 0 ? "The test passes." : `The test fails with exit code ${exitCode}.`);
    return exitCode === 0;
  }

  /** The tag is not enough, since macOS hides the environment of its own programs. */
  private async noteProcess(pid: number): Promise<void> {
    this.stepPid = pid;
    const [entry] = await readProcesses([pid]);
    if (entry) this.progress.save({ running: { tag: this.tag, step: { pid, started: entry.started } } });
  }

  /** In a node of its own, the run's controller watches for a stall. */
  get ownStallSeconds(): number | undefined {
    return this.link?.isGuest === false || this.task.interactive ? undefined : this.task.stall;
  }

  async run(
    step: string,
    script: string,
    { shell, log, env, input, onOutput: hear, keepsStdout }: StepOptions,
  ): Promise<number> {
    const file = this.progress.path(step.replace(" ", "-"));
    writeFileSync(file, `${script}\n`, { mode: 0o600 });
    if (log) writeFileSync(log, "", { mode: 0o600 });
    if (log) followSecretsIn(log);
    const command = shell ? [...shell, file] : [...strictShellWords(this.task.shell), file, ...(this.task.args ?? [])];
    // One pipe for both streams keeps their order.
    const words = [...(log && !hear ? ["/bin/sh", "-c", 'exec "$@" 2>&1', "sh"] : []), ...command];
    this.stepVariables = { ...env, TEA_STEP: step };
    const ending = await this.supervised((child, onOutput) => {
      const relay = (chunk: Buffer, stream: "stdout" | "stderr") => {
        onOutput();
        hear?.(chunk, stream);
        if (log) appendFileSync(log, chunk);
        process[stream].write(chunk);
      };
      const isRead = log || hear || this.ownStallSeconds;
      return runChild(words, { ...child, input, keepsStdout, onOutput: isRead ? relay : undefined });
    });
    if (log) maskOnDisk(log);
    const remedy = ending.kind === "exited" && closedPipeRemedy(ending.code);
    if (remedy) say(remedy);
    if (remedy && log) appendFileSync(log, `${remedy}\n`);
    if (ending.kind === "exited") return ending.code;
    if (this.moot?.aborted) return EXIT.failure;
    throw new TaskFailure(`The step "${step}" cannot be started${"reason" in ending ? `: ${ending.reason}` : ""}`);
  }
}

export interface TaskContext {
  readonly task: Task;
  readonly progress: TaskProgress;
  readonly steps: Steps;
}
