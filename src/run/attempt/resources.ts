// What a controller holds while it works: the tmux session, the temp folder and the poller. It cleans them up too.

import type { Executor, QueueJobs } from "../../executor/executor.ts";
import { executorOfAttempt } from "../../executor/executors.ts";
import type { Environment } from "../../system/processes/environment.ts";
import { leaveBranch } from "../../task/worktree/run-branch.ts";
import { knownSecrets } from "../../text/secrets.ts";
import type { Pane } from "../../tmux/panes.ts";
import type { Server } from "../../tmux/server.ts";
import { Session } from "../../tmux/session.ts";
import { Launcher } from "../../tmux/window/launcher.ts";
import { Poller } from "../../tmux/window/poller.ts";
import { TempFolder } from "../../tmux/window/temp-folder.ts";
import { shortId } from "../model/commands.ts";
import { type Attempt, isLeftUp, liveAttempts, type RunState } from "../model/state.ts";
import { removeInnerTempFolders } from "../store/inner-runs.ts";
import type { JournalWriter } from "../store/journal-writer.ts";
import type { RunFolder } from "../store/run-folder.ts";
import { maskAttempt } from "../store/secrets.ts";
import { openLedger } from "./agents.ts";

export function sessionOf(runId: string, server: Server, name: string, isNew = false): Session {
  return new Session({ server, name, runId, isNew, holderName: `tea_${shortId(runId)}` });
}

export class RunResources {
  readonly launcher: Launcher;
  readonly poller = new Poller();
  private readonly temp: TempFolder;
  private readonly secretsAtFirst = knownSecrets().size;
  private readonly jobsByExecutor = new Map<Executor, QueueJobs>();

  constructor(
    readonly folder: RunFolder,
    private readonly state: RunState,
    readonly session: Session,
    readonly environment: Environment,
  ) {
    this.temp = new TempFolder(state.start.temp_folder);
    this.launcher = new Launcher(session, {
      runId: folder.runId,
      server: { path: state.start.tmux.socket, environment },
      wrapperFile: folder.wrapper,
      environmentFile: this.temp.environmentFile,
      mayKeep: () => state.options.keep_windows !== "none",
    });
    session.onChange = (windowId) => this.launcher.noticeClosed(windowId) || this.poller.pollSoon();
  }

  /** With `isLazy`, the temp folder is made only for the first window. */
  open(isLazy = false): void {
    openLedger(this.folder, this.state);
    if (!isLazy) this.createTempFolder();
    this.poller.start(this.state.options.poll_interval);
  }

  /** In place of `open`, for a controller that starts nothing. */
  watchExits(): void {
    this.poller.watchFolder(this.temp.path);
    this.poller.start(this.state.options.poll_interval);
  }

  jobsAt(executor: Executor): QueueJobs {
    const jobs = this.jobsByExecutor.get(executor) ?? executor.jobsOfRun(this.folder.runId, this.environment);
    this.jobsByExecutor.set(executor, jobs);
    return jobs;
  }

  /** Ends the jobs that earlier controllers left: a node must not run beside its own earlier job. */
  async adoptJobs(): Promise<void> {
    const unfinished = [...this.state.nodes.values()].flatMap(({ attempts }) =>
      attempts.filter(({ queueJob, ended }) => queueJob !== undefined && ended?.status !== "succeeded"),
    );
    const live = new Set(liveAttempts(this.state).map(({ attempt }) => attempt.window));
    for (const executor of new Set(unfinished.map(({ window }) => executorOfAttempt(this.folder.mailbox(window)))))
      await this.jobsAt(executor).adopt(live);
  }

  /** A cleaner of temp files may have come by during a long run. */
  mendTempFolder(): void {
    if (!this.temp.intact) this.createTempFolder();
  }

  keepsWindow({ ended }: Attempt): boolean {
    const { keep_windows } = this.state.options;
    return ended !== undefined && (keep_windows === "all" || (keep_windows === "failed" && ended.status === "failed"));
  }

  /** For a run that has ended. */
  async clear(): Promise<void> {
    this.poller.close();
    const attempts = [...this.state.nodes.values()].flatMap((node) => node.attempts);
    const kept = new Set(
      attempts.filter((attempt) => this.keepsWindow(attempt) || isLeftUp(attempt)).map(({ window }) => window),
    );
    // A secret that was named late may stand in an earlier log.
    if (knownSecrets().size > this.secretsAtFirst)
      for (const { window } of attempts) maskAttempt(this.state, this.folder.mailbox(window));
    this.temp.remove();
    await removeInnerTempFolders(this.folder, this.state);
    await leaveBranch(this.state.options.into, this.folder.runId, this.environment);
    await this.session.disconnect(() =>
      this.launcher.close((pane) => !this.isOwnView(pane) && !kept.has(pane.window ?? "")),
    );
  }

  /** For a controller that cannot go on. Nodes run on, and their exit files stay. */
  async leave(): Promise<void> {
    this.poller.close();
    if (liveAttempts(this.state).length === 0) this.temp.remove();
    else this.temp.forgetEnvironment();
    await this.session.disconnect(() => this.launcher.close((pane) => !pane.window && !this.isOwnView(pane)));
  }

  /** For a controller that has a successor, which uses all of it. */
  async handOver(): Promise<void> {
    this.poller.close();
    await this.session.letGo();
  }

  /** That window closes by itself, once whoever watches has read the summary. */
  private isOwnView({ role, id }: Pane): boolean {
    return role === "view" && id === this.environment.TMUX_PANE;
  }

  private createTempFolder(): void {
    this.temp.create(this.folder.path, this.environment);
    this.poller.watchFolder(this.temp.path);
  }
}

/** A run of which this process is the controller: it has the lock, and the journal is open for writing. */
export interface OpenRun {
  readonly journal: JournalWriter;
  readonly resources: RunResources;
}

/** Lets another controller have it. A process that ends does so anyway. */
export function releaseRun({ journal, resources }: OpenRun): void {
  journal.close();
  resources.poller.close();
  resources.folder.lock.release();
}
