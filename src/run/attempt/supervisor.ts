// Sees one attempt through, from opening its window to recording how it ended. supervisor-states.ts has the rules.

import { type FSWatcher, statSync, unlinkSync } from "node:fs";
import type { QueuedJob, QueueJobs } from "../../executor/executor.ts";
import { executorFor, executorOfAttempt } from "../../executor/executors.ts";
import type { Exit } from "../../mailbox/mailbox.ts";
import { isProgressFile } from "../../mailbox/messages.ts";
import { giveAnswer, safeAnswer } from "../../mailbox/questions.ts";
import { runsTask } from "../../plan/plan.ts";
import { learnNamedSecrets } from "../../secrets/logs.ts";
import { Claims } from "../../sharing/claims.ts";
import { tryWatch } from "../../system/files/folder-watch.ts";
import type { Grace } from "../../system/processes/process-tree.ts";
import { unlessMissing } from "../../system/system-error.ts";
import { TmuxError } from "../../tmux/control-client.ts";
import { connectionFault } from "../../tmux/session.ts";
import { type AttemptFiles, exitFileOf, findWrapper, readExit, stopAttempt } from "../../tmux/window/attempt-files.ts";
import { awaitHelpers, awaitWholeLog, watchReadyLog } from "../../tmux/window/log.ts";
import type { Ending } from "../../tmux/window/poller.ts";
import type { Attempt, NodeState, RunState } from "../model/state.ts";
import { isLeftUp, lastSeenBeforeResume, questionOf, workedMs } from "../model/state.ts";
import { Checker } from "../results/checker.ts";
import { loadRun } from "../store/find-run.ts";
import { cancelRuns, innerFoldersOf, runsLeftInside } from "../store/inner-runs.ts";
import { nextMailboxEvent, RunFollower, takeMail } from "../store/observe.ts";
import { completionEvent } from "../store/outcome.ts";
import { attemptFilesOf, lastOutputAt } from "../store/run-folder.ts";
import { RunStore } from "../store/run-store.ts";
import { maskAttempt, shareSecrets } from "../store/secrets.ts";
import { NodeLaunches } from "./node-launch.ts";
import type { OpenRun } from "./resources.ts";
import { graceOf } from "./stopping.ts";
import { type Happening, REACTIONS, type Reaction, type SupervisorState } from "./supervisor-states.ts";

const EXIT_FILE_PATIENCE_MS = 1000;

const AS_HAPPENING: Record<Ending["kind"], Happening> = { exited: "exit", lost: "loss", timeout: "timeout" };

const MAX_RELAUNCHES = 2;

/** What the supervisors of one run share. It is the controller's `Runner`. */
export class Supervision {
  readonly checker: Checker;
  readonly claims: Claims;
  readonly launches: NodeLaunches;
  private readonly relaunches = new Map<NodeState, number>();

  /** `killNow` aborts when the user will not wait for a grace period. */
  constructor(
    readonly run: OpenRun,
    readonly killNow?: AbortSignal,
  ) {
    const { folder, environment } = run.resources;
    this.checker = new Checker(run.journal.state, { stateFolder: folder.stateFolder, environment });
    this.claims = new Claims(run.journal.state, folder, environment);
    this.launches = new NodeLaunches(run.journal.state, folder, environment, this.checker, this.claims);
  }

  /** `step` makes a change that the scheduler must follow up. */
  supervisorOf(node: NodeState, attempt: Attempt, step: Step = (change) => change()): Supervisor {
    return new Supervisor(this, node, attempt, step);
  }

  /** Whether a node whose window failed to open should get another. */
  mayRelaunch(node: NodeState): boolean {
    const count = (this.relaunches.get(node) ?? 0) + 1;
    this.relaunches.set(node, count);
    return count <= MAX_RELAUNCHES;
  }

  /** Whether nothing is left. A damaged run throws last. A teardown that a cancel has seen fail is not tried again. */
  async closeInnerRuns(): Promise<boolean> {
    const [{ state }, { folder, environment }] = [this.run.journal, this.run.resources];
    const open = runsLeftInside(folder, state, true).filter((inner) => !inner.state.end || !state.cancelledBy);
    const folders = open.map((inner) => inner.folder);
    await cancelRuns(folders, environment, this.killNow);
    return runsLeftInside(folder, state).length === 0 || open.length === 0;
  }
}

type Step = (change: () => void) => void;

export class Supervisor {
  /** Aborts when there is no more time to read the files that the attempt has left. */
  readonly hurry = new AbortController();
  private state: SupervisorState = "opening";
  private readonly run: RunState;
  private readonly files: AttemptFiles;
  private mailWatcher: FSWatcher | undefined;
  private stopWatchingLog: (() => void) | undefined;
  private wrapper: number | undefined;
  private wasKilled = false;
  /** This controller has seen it from its start. */
  private isWatched = false;
  private deadlineReason: "timeout" | "stall" = "timeout";
  private knownJobs: QueueJobs | undefined;
  private settle = { resolve: () => {}, reject: (_error: unknown) => {} };
  private readonly ended = new Promise<void>((resolve, reject) => {
    this.settle = { resolve, reject };
  });

  constructor(
    private readonly shared: Supervision,
    readonly node: NodeState,
    private readonly attempt: Attempt,
    private readonly step: Step,
  ) {
    this.run = shared.run.journal.state;
    this.files = attemptFilesOf(shared.run.resources.folder, this.run, attempt.window);
  }

  get isToStop(): boolean {
    return this.attempt.stopping !== undefined;
  }

  get isRunning(): boolean {
    return this.state === "running" && this.wrapper !== undefined && !readExit(this.files);
  }

  /** Resolves when the attempt's end is recorded. */
  launch(): Promise<void> {
    this.open().catch(this.settle.reject);
    return this.ended;
  }

  /** As `launch`, for an attempt that an earlier controller may or may not have started. */
  adopt(): Promise<void> {
    this.find().catch(this.settle.reject);
    return this.ended;
  }

  handle(happening: Happening, exit?: Exit): void {
    // A command that ended before the cancel came keeps its result. Else a finished job would run again on a resume.
    const hasExited = happening === "cancel" && this.state !== "ended" && readExit(this.files);
    if (happening === "cancel") this.hurry.abort();
    const reaction = REACTIONS[hasExited ? "closing" : this.state][happening];
    if (reaction) this.reactions[reaction](happening, exit);
  }

  private readonly reactions: Record<Reaction, (happening: Happening, exit: Exit | undefined) => void> = {
    recordStop: (happening) => this.recordStop(happening),
    stop: (happening) => {
      this.recordStop(happening);
      this.enter("stopping", () => this.stop());
    },
    barRetry: () => this.barRetry(),
    readMail: () => this.readMail(),
    goOn: () => this.followRecord(),
    close: (_, exit) => this.enter("closing", () => this.close(exit)),
    recover: () => {
      if (this.files.mailbox.revoke()) this.enter("opening", () => this.find());
      else this.enter("stopping", () => this.stop());
    },
  };

  /** Not before the launch is prepared: the mailbox tells which executor has the attempt. */
  private get jobs(): QueueJobs {
    this.knownJobs ??= this.shared.run.resources.jobsAt(executorOfAttempt(this.files.mailbox));
    return this.knownJobs;
  }

  /** Leaves running or waiting. The work starts after this turn, so that the stops of a whole run share one sync. */
  private enter(state: "opening" | "stopping" | "closing", work: () => Promise<void>): void {
    this.state = state;
    this.mailWatcher?.close();
    this.stopWatchingLog?.();
    this.shared.run.resources.poller.forget(this.files);
    Promise.resolve().then(work).catch(this.settle.reject);
  }

  private async open(): Promise<void> {
    const { resources, journal } = this.shared.run;
    resources.mendTempFolder();
    const prepare = () => {
      // Without the sync, a power cut could lose a result after its dependents had begun, and it would run again.
      if (this.node.job.needs.length > 0) journal.syncResults();
      this.shared.launches.prepare(this.node, this.files);
    };
    try {
      this.watch(await resources.launcher.launch(this.files, prepare), true);
    } catch (error) {
      if (!(error instanceof TmuxError)) throw error;
      // A tmux that cannot start is no failure of this node, which might be allowed or retried. It ends the run.
      if (!resources.session.hasConnected) {
        journal.record({ type: "node_unstarted", node: this.node.job.id });
        throw connectionFault(error);
      }
      // The link may have been cut after the latch was lifted, so the command may be running all the same.
      await this.find(error.message);
    }
  }

  private async find(trouble = "it closed before the command started"): Promise<void> {
    if (!readExit(this.files) && this.files.mailbox.revoke()) await this.closeUnstarted(trouble);
    else this.watch(await findWrapper(this.files), false);
  }

  private watch(pid: number | undefined, justOpened: boolean): void {
    if (this.attempt.stopping) {
      this.enter("stopping", () => this.stop());
      return;
    }
    this.state = "running";
    this.wrapper = pid;
    this.isWatched = justOpened;
    const onMail = () => this.handle("mail");
    const work = { ...this.node.job.work, service: this.attempt.work.service };
    const onPoll = () => {
      const { jumps } = this.attempt;
      this.shared.run.journal.noticeJump();
      learnNamedSecrets([this.files.log]);
      shareSecrets(this.run);
      onMail();
      if (work.stall || jumps.length > 0) this.followRecord();
    };
    // The poll is enough for the rare plain command that sends mail.
    const expectsMail =
      work.approve !== undefined ||
      work.service ||
      runsTask(work) ||
      executorFor(work, this.run.options.executor).hasQueue;
    if (expectsMail)
      this.mailWatcher = tryWatch(this.files.mailbox.folder, (name) => isProgressFile(name) && onMail())?.unref();
    this.shared.run.resources.poller
      .wait(this.files, { pid, justOpened, onPoll })
      .then((ending) => this.handle(AS_HAPPENING[ending.kind], ending.kind === "exited" ? ending.exit : undefined))
      .catch(this.settle.reject);
    if (expectsMail || !justOpened) onMail();
    this.followRecord();
    if (work.service) this.watchService();
  }

  private watchService(): void {
    const { ready_log } = this.attempt.work;
    if (ready_log !== undefined && !this.attempt.isReady && !this.attempt.shares && this.state !== "stopping") {
      this.stopWatchingLog = watchReadyLog(this.files.log, ready_log, () =>
        this.step(() => {
          this.files.mailbox.write("matched", true);
          this.recordMail();
          this.followRecord();
        }),
      );
    }
    // The scheduler may have wanted it stopped while its window was being found.
    this.step(() => undefined);
  }

  private recordStop(happening: Happening): void {
    const reason = happening === "timeout" ? this.deadlineReason : happening === "cancel" ? happening : undefined;
    if (reason && this.attempt.stopping) this.barRetry();
    else if (reason) this.shared.run.journal.record({ type: "node_stopping", node: this.node.job.id, reason });
  }

  private barRetry(): void {
    const { stopping, isLast } = this.attempt;
    if (stopping !== "cancel" && !isLast && !this.run.cancelledBy)
      this.shared.run.journal.record({ type: "node_last_attempt", node: this.node.job.id });
  }

  private readMail(): void {
    if (!nextMailboxEvent(this.node, this.attempt, this.files.mailbox)) return;
    this.step(() => {
      this.recordMail();
      this.followRecord();
    });
  }

  private recordMail(): void {
    takeMail(this.node, this.attempt, this.files.mailbox, (event) => this.shared.run.journal.record(event));
  }

  /** Goes between running and waiting, as the journal now has the attempt. */
  private followRecord(): void {
    if (this.state !== "running" && this.state !== "waiting") return;
    const { mailbox, window } = this.files;
    const { status } = this.node.progress;
    const [asked, open] = [this.attempt.questions.length, questionOf(this.node)];
    this.state = status === "running" ? "running" : "waiting";
    if (!open && asked > 0 && !mailbox.has(`go-${asked}`)) mailbox.write(`go-${asked}`, true);
    if (open && !open.until && this.run.options.ask === "never") giveAnswer(mailbox, asked, safeAnswer(open));
    const deadline = this.state === "running" ? this.deadline() : undefined;
    this.deadlineReason = deadline?.reason ?? "timeout";
    this.shared.run.resources.poller.setDeadline(this.files, deadline?.at);
    this.jobs.reportWait(window, status === "queued" ? (job) => this.recordWait(job) : undefined);
  }

  private recordWait({ id, reason }: QueuedJob): void {
    const { queueJob: job } = this.attempt;
    if (this.state !== "waiting" || (job?.id === id && (reason ?? job.reason) === job.reason)) return;
    const event = { type: "node_queued", node: this.node.job.id, job_id: id, reason } as const;
    this.step(() => this.shared.run.journal.record(event));
  }

  /** The earlier of its timeout and its stall. */
  private deadline(): { at: number; reason: "timeout" | "stall" } | undefined {
    if (this.attempt.isReady) return undefined;
    const { timeout = this.run.options.timeout, stall } = this.node.job.work;
    const now = Date.now();
    const timesOut = timeout ? now + timeout * 1000 - workedMs(this.attempt, now) : Infinity;
    const stalls = stall ? lastOutputAt(this.attempt, this.shared.run.resources.folder) + stall * 1000 : Infinity;
    if (stalls < timesOut) return { at: stalls, reason: "stall" };
    return timeout ? { at: timesOut, reason: "timeout" } : undefined;
  }

  private async stop(): Promise<void> {
    const [{ journal, resources }, { killNow }] = [this.shared.run, this.shared];
    // The reason is on disk before any signal. Else, after a crash, a command that answered TERM with 0 would pass.
    journal.sync();
    if (this.mayBeLeftUp && this.letGo()) return this.close(undefined);
    if (!this.files.mailbox.revoke()) {
      // The job first: a signal to what submitted it would kill it with no grace, or leave it running.
      await this.jobs.stop(this.files, killNow);
      // A stand-in is no service, and would ignore some of the signals that one may ask for.
      const grace = this.attempt.shares ? { seconds: 1 } : this.grace;
      this.wasKilled = await stopAttempt(this.files, { ...grace, isPutOff: this.innerStop() });
      // One whose tea was killed, or never heard of the stop, has yet to undo what it has set up.
      const open = innerFoldersOf(resources.folder, [this.attempt]).filter((inner) => !loadRun(inner).state.end);
      await cancelRuns(open, resources.environment, killNow);
      // With its command gone, the wrapper writes an exit file at once, and then the end of the log.
      const waiting = resources.poller.wait(this.files, { pid: await findWrapper(this.files), justOpened: false });
      resources.poller.setDeadline(this.files, Date.now() + EXIT_FILE_PATIENCE_MS);
      const ending = await waiting;
      if (ending.kind === "exited") return this.close(ending.exit);
    }
    await this.closeWindow();
    await this.close(undefined);
  }

  /** An edit of how to stop it counts at once. */
  private get grace(): Grace {
    return graceOf(this.run, { ...this.node.job.work, service: this.attempt.work.service }, this.shared.killNow);
  }

  /** Whoever cancels a service by its name wants it down, whoever else uses it. */
  private get mayBeLeftUp(): boolean {
    const { isReady, shares, stopping } = this.attempt;
    return isReady === true && !shares && (stopping !== "cancel" || this.run.cancelledBy !== undefined);
  }

  /** Returns whether another run still uses its service. */
  private letGo(): boolean {
    const to = this.attempt.leftTo ? undefined : this.shared.claims.letGo(this.node);
    if (to) this.shared.run.journal.record({ type: "node_left", node: this.node.job.id, to });
    return this.attempt.leftTo !== undefined;
  }

  /** Nothing of a service outlasts its last user: neither the daemon of one that has failed, nor one that was shared. */
  private async clearService(): Promise<void> {
    const { work, shares, stopping } = this.attempt;
    if (!work.service || (shares ? this.letGo() : stopping)) return;
    const folder = shares && new RunStore(this.shared.run.resources.folder.stateFolder).folderOf(shares.run);
    const files =
      shares && folder ? { ...attemptFilesOf(folder, this.run, shares.window), runId: shares.run } : this.files;
    this.wasKilled = await stopAttempt(files, this.grace);
    if (shares) await awaitWholeLog(files, Date.now());
    if (shares) maskAttempt(this.run, files.mailbox);
  }

  /** Tells whether a run inside the attempt is being stopped by its own tea, whose teardowns may take any time. */
  private innerStop(): () => Promise<boolean> {
    const runs = innerFoldersOf(this.shared.run.resources.folder, [this.attempt]).map((each) => new RunFollower(each));
    return async () => {
      for (const inner of runs) {
        inner.catchUp();
        if (inner.state.cancelledBy && (await inner.folder.lock.owner())) return true;
      }
      return false;
    };
  }

  private closeWindow(): Promise<void> {
    return this.shared.run.resources.launcher.close(({ window }) => window === this.files.window);
  }

  private async closeUnstarted(trouble: string): Promise<void> {
    const { journal, resources } = this.shared.run;
    await this.closeWindow();
    await resources.launcher.release(this.files, false);
    if (this.attempt.shares) await this.clearService();
    const event = completionEvent(this.run, this.node, this.files, undefined, Date.now());
    if (this.attempt.stopping) journal.record(event);
    else if (this.shared.mayRelaunch(this.node)) journal.record({ type: "node_unstarted", node: event.node });
    else journal.record({ ...event, cause: "no_window", error: `Could not open its window: ${trouble}` });
    this.state = "ended";
    this.settle.resolve();
  }

  private async close(exit: Exit | undefined): Promise<void> {
    const { journal, resources } = this.shared.run;
    const { files, jobs } = this;
    this.state = "closing";
    await this.clearService();
    const mayHaveHelpers =
      exit && this.wrapper && !this.attempt.stopping && !(await resources.launcher.closesByItself(files));
    const hadHelpers = !!mayHaveHelpers && (await awaitHelpers(files, this.wrapper ?? 0, exit.at, this.hurry.signal));
    if (exit) await awaitWholeLog(files, exit.at);
    jobs.reportWait(files.window, undefined);
    if (jobs.mayBeLeft(files.mailbox, this.attempt.stopping !== undefined)) {
      await jobs.stop(files, undefined);
      await stopAttempt(files, { seconds: 0 });
    }
    // Once the project is renamed, its outputs cannot be found from here. A resume in the new place collects them.
    statSync(files.mailbox.folder);
    const quietSince = lastOutputAt(this.attempt, resources.folder);
    maskAttempt(this.run, files.mailbox);
    this.recordMail();
    const seenAt = exit || this.attempt.stopping ? undefined : lastSeenBeforeResume(this.run, this.attempt, Date.now());
    const lostAt = seenAt ? Math.max(seenAt, quietSince) : Date.now();
    const event = {
      ...completionEvent(this.run, this.node, files, exit, exit?.at ?? lostAt),
      killed: this.wasKilled || undefined,
    };
    journal.record(await this.shared.checker.end(this.node, event, this.hurry.signal, !this.isWatched));
    this.state = "ended";
    unlessMissing(() => unlinkSync(exitFileOf(files)));
    if (!isLeftUp(this.attempt))
      await resources.launcher.release(files, resources.keepsWindow(this.attempt), hadHelpers);
    this.settle.resolve();
  }
}
