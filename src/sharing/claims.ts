// Keeps the runs of one plan from working on a node at the same time, and finds the set-ups that they can share.
//
// Before a node starts, its run makes a file for it and then looks for those of others. Of two that do so at once, at least
// one sees the other, and steps back. A file only says where to look: whether that run still holds the node is in its
// journal. So one that a crash has left behind holds nobody up.

import { existsSync, linkSync, readdirSync, rmSync, unlinkSync } from "node:fs";
import { hasGenerates, hasSources, isSetUp, type Job } from "../plan/plan.ts";
import type { Basis, RunEvent } from "../run/model/events.ts";
import { isServing, owedBy } from "../run/model/leases.ts";
import { liveAttempt, type NodeState, type Origin, type RunState } from "../run/model/state.ts";
import { changeIn } from "../run/results/basis.ts";
import { planRecordsFolder } from "../run/results/records.ts";
import { soundStateOf } from "../run/store/journal-reader.ts";
import { isRunOver } from "../run/store/list-runs.ts";
import { isLive, observeRun } from "../run/store/observe.ts";
import type { RunFolder } from "../run/store/run-folder.ts";
import { RunStore } from "../run/store/run-store.ts";
import { createIgnoredFolder } from "../system/files/paths.ts";
import { fileNameFor } from "../system/files/replace-file.ts";
import type { Environment } from "../system/processes/environment.ts";
import { TAGS_VARIABLE } from "../system/processes/process-tree.ts";
import { createdFirst, unlessMissing } from "../system/system-error.ts";
import { findWrapper } from "../tmux/window/attempt-files.ts";
import { LeaseUsers } from "./lease-users.ts";

/** What another run's hold on a node means for this one. */
export interface Hold {
  readonly by: string;
  /** Why a set-up that is up cannot be shared. */
  readonly detail?: string | undefined;
  readonly shares?: Origin | undefined;
}

/** It is at work on the node, or the node's set-up is still up. */
const holds = (state: RunState, node: NodeState) =>
  liveAttempt(node) !== undefined || (owedBy(state, node) !== undefined && node.lease?.kind !== "stuck");

export class Claims {
  private readonly folder: string;
  /** By node, the file of this run's claim. */
  private readonly own = new Map<string, string>();

  constructor(
    private readonly state: RunState,
    private readonly run: RunFolder,
    private readonly environment: Environment,
  ) {
    this.folder = `${planRecordsFolder(state.start, run.stateFolder)}-claims`;
  }

  /** A run that was forced beside another, or is inside a node, is meant to do the same work again. */
  private get isSharing(): boolean {
    return this.state.start.plan_file !== null && !this.state.start.parent && !this.state.options.beside;
  }

  /** Even such a run must not write a node's files while another does. */
  private isExclusive({ work, tearsDown }: Job): boolean {
    return tearsDown === undefined && (this.isSharing || ((hasSources(work) || hasGenerates(work)) && !work.service));
  }

  private ofOthers(job: Job): { file: string; run: string; window: string }[] {
    const key = `${fileNameFor(job.id)}.`;
    const names = this.isExclusive(job) ? (unlessMissing(() => readdirSync(this.folder)) ?? []) : [];
    return names.flatMap((name) => {
      const [, run = "", window = ""] = name.startsWith(key) ? name.split(".") : [];
      const isAround = this.environment[TAGS_VARIABLE]?.includes(`<${run}:${window}>`);
      return run && run !== this.run.runId && !isAround ? { file: `${this.folder}/${name}`, run, window } : [];
    });
  }

  isContested(job: Job): boolean {
    return this.ofOthers(job).length > 0;
  }

  /** Undefined when no other run holds it. `basisNow` is asked only for a set-up that is up. */
  async holdOn(node: NodeState, basisNow: () => Promise<Basis>): Promise<Hold | undefined> {
    const found: Hold[] = [];
    for (const { file, run, window } of this.ofOthers(node.job)) {
      const other = await observeRun(new RunStore(this.run.stateFolder).folderOf(run)).catch(() => undefined);
      const theirs = other && isLive(other) ? other.state.nodes.get(node.job.id) : undefined;
      // It has made its claim, and is about to record the start.
      if (other?.controller && !other.state.windows.has(window)) found.push({ by: run });
      else if (other?.survivors?.includes(node.job.id))
        found.push({ by: run, detail: "its window is lost, so that run needs tea cancel" });
      else if (other && theirs?.attempts.at(-1)?.window === window && holds(other.state, theirs)) {
        const offer = await this.offerOf(theirs, node, basisNow);
        const isStuck = offer.detail !== undefined && !other.controller;
        found.push({ by: run, ...offer, ...(isStuck && { detail: `${offer.detail}, and that run needs tea cancel` }) });
      } else rmSync(file, { force: true });
    }
    return found.find(({ shares }) => shares) ?? found[0];
  }

  private async offerOf(theirs: NodeState, node: NodeState, basisNow: () => Promise<Basis>): Promise<Omit<Hold, "by">> {
    const { lease, progress } = theirs;
    const { work } = node.job;
    const isUp = work.service ? isServing(theirs) && !liveAttempt(theirs)?.stopping : progress.status === "succeeded";
    if (!isSetUp(work) || lease?.kind !== "up" || !isUp) return {};
    const [before, now] = [(theirs.attempts.at(-1) ?? lease.attempt).basis, await basisNow()];
    const detail =
      (node.askedAt > (node.attempts.at(-1)?.order ?? 0) ? "it is to start anew" : undefined) ??
      changeIn(before, now) ??
      (before.sources === now.sources ? undefined : "its sources changed") ??
      (before.given === now.given ? undefined : "the files of a node before it changed") ??
      (theirs.job.work.teardown === work.teardown ? undefined : "its teardown changed");
    if (detail) return { detail };
    const { run, window } = lease.origin;
    const pid = work.service ? await findWrapper({ runId: run, window }) : undefined;
    return work.service && pid === undefined ? {} : { shares: { run, window, pid } };
  }

  /** Just before a start is recorded. False when another run was first, or has let go of what was to be shared. */
  take(job: Job, window: string, shares: Origin | undefined): boolean {
    if (!this.isExclusive(job)) return true;
    this.claim(job, window);
    const isTaken = shares ? new LeaseUsers(this.run, shares).join() : !this.isContested(job);
    if (!isTaken) this.release(job.id);
    return isTaken;
  }

  /**
   * Before a teardown begins. One that was left undone claims nothing, so another run may have set the node up anew since.
   * Returns that run, whose data the teardown would destroy.
   */
  takeBack({ job, lease, attempts }: NodeState): string | undefined {
    if (!lease || !this.isExclusive(job)) return undefined;
    this.claim(job, (attempts.at(-1) ?? lease.attempt).window);
    return this.ofOthers(job).find(({ run }) => {
      const folder = new RunStore(this.run.stateFolder).folderOf(run);
      const theirs = isRunOver(folder) ? undefined : soundStateOf(folder)?.nodes.get(job.id)?.lease;
      return theirs?.kind === "up" && theirs.origin.window !== lease.origin.window;
    })?.run;
  }

  private claim(job: Job, window: string): void {
    const file = `${this.folder}/${fileNameFor(job.id)}.${this.run.runId}.${window}`;
    if (this.own.get(job.id) !== file) this.release(job.id);
    const anyFile = `${this.folder}/.gitignore`;
    // Never the state folder itself: that would bring back a project folder that was renamed.
    if (!existsSync(anyFile) && existsSync(this.run.stateFolder)) createIgnoredFolder(this.folder);
    // Only its name matters. ext4 takes ever longer to make a file where many have just been removed.
    unlessMissing(() => createdFirst(() => linkSync(anyFile, file)));
    this.own.set(job.id, file);
  }

  /** For a set-up that is to come down. Returns the run to which it is left instead. */
  letGo({ lease }: NodeState): string | undefined {
    return lease && lease.kind !== "down" ? new LeaseUsers(this.run, lease.origin).leave() : undefined;
  }

  /** Call it with each event, once the state has taken it in. */
  notice(event: RunEvent): void {
    const job = "node" in event ? this.state.nodes.get(event.node)?.job : undefined;
    const node = job && this.state.nodes.get(job.tearsDown ?? job.id);
    if (node && !holds(this.state, node)) this.release(node.job.id);
  }

  release(id: string): void {
    const file = this.own.get(id);
    if (file) unlessMissing(() => unlinkSync(file));
    this.own.delete(id);
  }
}

/** The window of a node that shares a service. It ends when the service does, so the node fails as the other's does. */
export function standInFor({ run, window, pid }: Origin, { stateFolder }: RunFolder): string[] {
  const exitFile = new RunStore(stateFolder).folderOf(run).mailbox(window).path("exit");
  // The shell's "Terminated" would read as if the service had been stopped.
  const script = `echo "tea: run $1 has set this up, and shares it"; [ -n "$3" ] || exit 0
trap 'exit 143' TERM; exec 2>/dev/null
while [ ! -e "$2" ] && kill -0 "$3" 2>/dev/null; do sleep 0.2; done
echo "tea: the service of run $1 has ended"; exit 1`;
  return ["/bin/sh", "-c", script, "tea", run, exitFile, `${pid ?? ""}`];
}
