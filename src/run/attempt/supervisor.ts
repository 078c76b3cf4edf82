// Sees one attempt through, from opening its window to recording how it ended.

import { rmSync } from "node:fs";
import { jobExit, wasSubmitted } from "../../executor/slurm/job.ts";
import type { QueuedJob } from "../../executor/slurm/queue.ts";
import type { Exit } from "../../mailbox/mailbox.ts";
import { Questions, safeAnswer } from "../../mailbox/questions.ts";
import { runsTask } from "../../plan/plan.ts";
import { tryWatch } from "../../system/folder-watch.ts";
import { TmuxError } from "../../tmux/control-client.ts";
import { type AttemptFiles, exitFileOf, findWrapper, readExit, stopAttempt } from "../../tmux/window/attempt-files.ts";
import { awaitWholeLog } from "../../tmux/window/log-end.ts";
import { type Attempt, type NodeState, questionOf, type RunState, type StopReason, workedMs } from "../model/state.ts";
import { attemptFilesOf } from "../store/attempt-files.ts";
import { NEWS_FILE, nextMailboxEvent } from "../store/mailbox-events.ts";
import { completion } from "../store/outcome.ts";
import { cancelJob, runsOnSlurm } from "./cluster.ts";
import { NodeLaunches } from "./node-launch.ts";
import type { OpenRun } from "./open-run.ts";

export interface Supervision extends OpenRun {
  readonly launches: NodeLaunches;
  /** Aborts when the user will not wait for a grace period. */
  readonly killNow: AbortSignal | undefined;
  /** Whether a node whose window failed to open should get another. */
  mayRelaunch(node: NodeState): boolean;
  /** Makes a change that the scheduler must follow up. */
  step(change: () => void): void;
}

// A run inside a node has less time, so that it can still clean up before that node's own grace period ends.
const GRACE_SECONDS = { outermost: 5, nested: 3 };

const MAX_RELAUNCHES = 2;

export function supervisionOf(run: OpenRun, killNow: AbortSignal | undefined): Supervision {
  const relaunches = new Map<NodeState, number>();
  const mayRelaunch = (node: NodeState) => {
    const count = relaunches.get(node) ?? 0;
    relaunches.set(node, count + 1);
    return count < MAX_RELAUNCHES;
  };
  return {
    ...run,
    killNow,
    launches: new NodeLaunches(run.journal.state, run.resources.folder),
    mayRelaunch,
    step: (change) => change(),
  };
}

export class Supervisor {
  private readonly state: RunState;
  private readonly attempt: AttemptFiles;

  constructor(
    private readonly context: Supervision,
    readonly node: NodeState,
    private readonly record: Attempt,
  ) {
    this.state = context.journal.state;
    this.attempt = attemptFilesOf(context.resources.folder, this.state, record.window);
  }

  async launch(): Promise<void> {
    const { resources, journal } = this.context;
    resources.mendTempFolder();
    this.context.launches.prepare(this.node, this.attempt);
    let pid: number;
    try {
      // A finished node is on disk before its dependents start.
      pid = await resources.launcher.launch(
        this.attempt,
        () => this.node.job.needs.length > 0 && journal.syncResults(),
      );
    } catch (error) {
      if (!(error instanceof TmuxError)) throw error;
      // The link may have been cut after the gate opened.
      return this.adopt(error.message);
    }
    await this.watch(pid, true);
  }

  /** Takes over an attempt that may or may not have started. */
  async adopt(trouble = "it closed before the command started"): Promise<void> {
    if (!readExit(this.attempt) && this.attempt.mailbox.revoke()) return this.neverStarted(trouble);
    await this.watch(await findWrapper(this.attempt), false);
  }

  cancel(): void {
    // A command that has ended is left to its result.
    if (this.record.stopping || this.record.ended || readExit(this.attempt)) return;
    this.recordStop("cancel");
    this.context.resources.poller.abandon(this.attempt);
  }

  /** Acts on what was just recorded of the attempt: a withdrawal, a pause, or a slot after an answer. */
  obey(): void {
    const { poller, queue } = this.context.resources;
    const { stopping, questions } = this.record;
    if (stopping === "withdraw") poller.abandon(this.attempt);
    if (stopping) return;
    const mailed = new Questions(this.attempt.mailbox);
    const open = questionOf(this.node);
    if (!open && questions.length > 0) mailed.release(questions.length);
    if (open && this.state.options.ask === "never") mailed.give(questions.length, safeAnswer(open));
    poller.setDeadline(this.attempt, this.deadline());
    queue.watch(
      this.attempt.window,
      this.node.progress.status === "queued" ? (job) => this.noteQueueing(job) : undefined,
    );
  }

  private noteQueueing({ id, reason }: QueuedJob): void {
    const { job, stopping, ended } = this.record;
    if (stopping || ended || job?.host !== undefined || (job?.id === id && (reason ?? job.reason) === job.reason))
      return;
    this.context.step(() =>
      this.context.journal.record({ type: "node_queued", node: this.node.job.id, job_id: id, reason }),
    );
  }

  private recordNews(): void {
    for (;;) {
      const news = nextMailboxEvent(this.node, this.record, this.attempt.mailbox);
      if (!news) return;
      this.context.journal.record(news);
    }
  }

  private lookForNews(): void {
    if (this.record.stopping || this.record.ended || !nextMailboxEvent(this.node, this.record, this.attempt.mailbox))
      return;
    this.context.step(() => {
      this.recordNews();
      this.obey();
    });
  }

  private recordStop(reason: StopReason): void {
    this.context.journal.record({ type: "node_stopping", node: this.node.job.id, reason });
  }

  private deadline(): number | undefined {
    const seconds = this.node.job.work.timeout ?? this.state.options.timeout;
    if (seconds === 0 || this.node.progress.status !== "running") return undefined;
    const now = Date.now();
    return now + seconds * 1000 - workedMs(this.record, now);
  }

  private async watch(pid: number | undefined, justOpened: boolean): Promise<void> {
    const { poller } = this.context.resources;
    if (!this.record.stopping) {
      const onPoll = () => this.lookForNews();
      const { job } = this.node;
      // The poll is enough for the rare plain command that has news.
      const expectsNews = job.work.approve !== undefined || runsTask(job.work) || runsOnSlurm(job, this.state.options);
      const watcher = expectsNews
        ? tryWatch(this.attempt.mailbox.folder, (name) => NEWS_FILE.test(name) && onPoll())?.unref()
        : undefined;
      const waiting = poller.wait(this.attempt, { pid, justOpened, onPoll });
      if (expectsNews || !justOpened) onPoll();
      this.obey();
      const ending = await waiting.finally(() => watcher?.close());
      if (ending.kind === "exited" && !this.record.stopping) return this.finish(ending.exit);
      if (ending.kind === "timeout") this.recordStop("timeout");
      if (ending.kind === "lost" && this.attempt.mailbox.revoke()) return this.adopt();
    }
    await this.stop();
  }

  /** Also for a lost window: what ignored the hang-up must not run on unseen. */
  private async stop(): Promise<void> {
    const { journal, resources, killNow } = this.context;
    journal.sync();
    if (!this.attempt.mailbox.revoke()) {
      const seconds = this.state.start.parent ? GRACE_SECONDS.nested : GRACE_SECONDS.outermost;
      // Through Slurm first: a signal to srun would kill the job with no grace, or leave it running.
      await cancelJob(resources.queue, this.attempt, killNow);
      await stopAttempt(this.attempt, { seconds, killNow });
      // With its command gone, the wrapper writes an exit file at once, and then the end of the log.
      const waiting = resources.poller.wait(this.attempt, { pid: await findWrapper(this.attempt), justOpened: false });
      resources.poller.setDeadline(this.attempt, Date.now() + 1000);
      const ending = await waiting;
      if (ending.kind === "exited") return this.finish(ending.exit);
    }
    await this.closeWindow();
    await this.finish(undefined);
  }

  private closeWindow(): Promise<void> {
    return this.context.resources.launcher.close(({ window }) => window === this.attempt.window);
  }

  private async neverStarted(trouble: string): Promise<void> {
    const { journal, resources } = this.context;
    const node = this.node.job.id;
    await this.closeWindow();
    await resources.launcher.release(this.attempt, false);
    const event = completion(this.node, this.record, this.attempt, undefined, Date.now());
    if (this.record.stopping) journal.record(event);
    else if (this.context.mayRelaunch(this.node)) journal.record({ type: "node_unstarted", node });
    else journal.record({ ...event, error: `Could not open its window: ${trouble}` });
  }

  /** A job outlives an srun that was killed, and one may have been submitted while the attempt was being stopped. */
  private async endJob(): Promise<void> {
    const { mailbox } = this.attempt;
    if (!wasSubmitted(mailbox) || (jobExit(mailbox, undefined) && !this.record.stopping)) return;
    await cancelJob(this.context.resources.queue, this.attempt, undefined);
    await stopAttempt(this.attempt, { seconds: 0 });
  }

  private async finish(exit: Exit | undefined): Promise<void> {
    const { journal, resources } = this.context;
    if (exit) await awaitWholeLog(this.attempt, exit.at);
    resources.queue.watch(this.attempt.window, undefined);
    await this.endJob();
    this.recordNews();
    journal.record(completion(this.node, this.record, this.attempt, exit, exit?.at ?? Date.now()));
    rmSync(exitFileOf(this.attempt), { force: true });
    await resources.launcher.release(this.attempt, resources.keepsWindow(this.record));
  }
}
