// Follows one run for all the pages that show it. It only reads.

import { existsSync, statSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { type ReportedRun, selectedPlan } from "../facts/run-facts.ts";
import { undoneIn } from "../facts/undone.ts";
import { momentOf } from "../run/control/requests.ts";
import { liveAttempts } from "../run/model/state.ts";
import { isLive, observeRun, RunFollower } from "../run/store/observe.ts";
import type { RunFolder } from "../run/store/run-folder.ts";
import { messageOf } from "../text/diagnostic.ts";
import { TimeLeft } from "../view/forecast.ts";
import type { GraphView, NodeRow, RunView } from "../view/page/model.ts";
import { graphView } from "../view/page-data/graph-view.ts";
import { runView } from "../view/page-data/run-view.ts";
import { offersOf, storyOffers } from "./offers.ts";
import { Refresher } from "./refresher.ts";

/** A controller's death leaves no trace in a file, so it is looked for. */
const PACE = { gapMs: 25, everyMs: 1000 };

/** git is asked so often whether the branch still has the merges. */
const BRANCH_MS = 10_000;

export class LiveRun {
  /** One of these is there from the first look on. */
  run: ReportedRun | undefined;
  problem: string | undefined;
  /** The ids of the tasks whose merge has been taken back. */
  undone: ReadonlySet<string> = new Set();
  private branchSeenAt = -Infinity;
  readonly listeners = new Set<() => void>();
  readonly refresher = new Refresher(() => this.look(), PACE);
  private follower: RunFollower | undefined;
  private timeLeft: TimeLeft | undefined;
  private journal = { ino: 0, size: 0 };
  private events = 0;
  private seen = { events: -1, traits: "" };
  private shown: RunView | undefined;
  private layout: { plan: unknown; graph: Promise<GraphView> } | undefined;

  constructor(readonly folder: RunFolder) {}

  view(run: ReportedRun): RunView {
    if (this.shown) return this.shown;
    const now = Date.now();
    const { head, rows } = runView(run, now);
    const left = run.status === "running" && !head.isPaused && !head.isStopping ? this.timeLeft?.at(now) : undefined;
    const expectedEnd = left ? now + left * 1000 : undefined;
    this.shown = {
      head: { ...head, expectedEnd, offers: offersOf(run) },
      rows: rows.map((row) => this.withOffers(run, row)),
    };
    return this.shown;
  }

  /** After an action, which may have left nothing in the journal. */
  lookAgain(): void {
    this.branchSeenAt = -Infinity;
    this.refresher.prompt();
  }

  private withOffers(run: ReportedRun, row: NodeRow): NodeRow {
    const node = row.story && run.state.nodes.get(row.id);
    if (!row.story || !node) return row;
    const isUndone = this.undone.has(row.id) && row.status === "succeeded";
    const story = { ...row.story, isUndone, offers: storyOffers(run, node, this.undone) };
    if (!isUndone) return { ...row, story };
    return {
      ...row,
      story,
      attention: "look",
      concerns: ["The branch no longer has its work.", ...(row.concerns ?? [])],
    };
  }

  graph({ state }: ReportedRun): Promise<GraphView> {
    const plan = selectedPlan(state);
    // A retry, and each reading of a run without a controller, gives the same plan as another object.
    if (!this.layout || !isDeepStrictEqual(this.layout.plan, plan)) this.layout = { plan, graph: graphView(plan) };
    this.layout.plan = plan;
    return this.layout.graph;
  }

  private async look(): Promise<void> {
    try {
      if (!existsSync(this.folder.journal)) throw new Error(`There is no run ${this.folder.runId} any more.`);
      [this.run, this.problem] = [await this.read(), undefined];
      if (
        performance.now() - this.branchSeenAt > BRANCH_MS ||
        (this.undone.size > 0 && this.seen.events !== this.events)
      ) {
        this.branchSeenAt = performance.now();
        this.undone = new Set([...(await undoneIn(this.run.state))].map(({ job }) => job.id));
      }
    } catch (error) {
      [this.run, this.follower, this.problem] = [undefined, undefined, messageOf(error)];
    }
    const traits = this.problem ?? this.traits();
    if (this.seen.events === this.events && this.seen.traits === traits) return;
    this.seen = { events: this.events, traits };
    this.shown = undefined;
    for (const listener of this.listeners) listener();
  }

  private async read(): Promise<ReportedRun> {
    const { folder, run: before } = this;
    this.forgetIfRewritten();
    this.refresher.watch([folder.journal]);
    // The lock first. Else a run that ends in between would have no verdict and no controller, and look interrupted.
    const controller = await folder.lock.owner();
    if (!this.follower) {
      this.follower = new RunFollower(folder, () => this.events++);
      this.timeLeft = new TimeLeft(this.follower.state);
    }
    this.follower.catchUp();
    const { state } = this.follower;
    if (controller || state.end) return { folder, state, status: state.end?.status ?? "running" };
    const isSettled = before?.status === "interrupted" && !isLive(before) && this.seen.events === this.events;
    return isSettled ? before : observeRun(folder);
  }

  /** As when a person has mended it. The place up to which it was read means nothing then. */
  private forgetIfRewritten(): void {
    const { ino, size } = statSync(this.folder.journal);
    if (ino !== this.journal.ino || size < this.journal.size) {
      this.follower = undefined;
      this.events++;
      this.refresher.watch([]);
    }
    this.journal = { ino, size };
  }

  /** What can change without an event. */
  private traits(): string {
    if (!this.run) return "";
    const { state, status } = this.run;
    const isCountingDown =
      status === "running" && [...state.byStatus.pending].some(({ progress }) => "retryAt" in progress);
    // The time left and the critical path drift, and take longer to work out in a large run.
    const freshMs = isCountingDown ? 1000 : 10_000 + 10 * state.nodes.size;
    const unrecorded = (status === "interrupted" ? liveAttempts(state) : []).map(({ node, attempt }) => [
      momentOf(node),
      attempt.questions.at(-1)?.answer,
      attempt.steps.length,
      attempt.agent,
    ]);
    return JSON.stringify([
      status,
      unrecorded,
      [...this.undone],
      status === "running" && Math.floor(Date.now() / freshMs),
    ]);
  }
}
