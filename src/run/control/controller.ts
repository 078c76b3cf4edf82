// Carries out the scheduler's decisions until the run is over. It knows no DOT syntax, tmux command or display.

import { isTeardown } from "../../plan/teardowns.ts";
import type { OpenRun } from "../attempt/open-run.ts";
import type { Supervision } from "../attempt/supervision.ts";
import { supervisionOf } from "../attempt/supervision.ts";
import { Supervisor } from "../attempt/supervisor.ts";
import { Lister } from "../foreach/lister.ts";
import type { EventOf } from "../model/events.ts";
import { isServing } from "../model/set-ups.ts";
import { liveAttempt, liveAttempts, type NodeState, nodeOf, type RunState } from "../model/state.ts";
import { activeSeconds } from "../model/timeline.ts";
import { verdictOf } from "../model/verdict.ts";
import { endsANode, Scheduler } from "../schedule/scheduler.ts";
import type { JournalWriter } from "../store/journal-writer.ts";
import { eventsFor } from "./decision-event.ts";
import type { ControllerRequest, Reply, SteeringRequest } from "./requests/requests.ts";
import { ACCEPTED, refusalOf, steeringEvent } from "./requests/requests.ts";

const LONGEST_SLEEP_MS = 60_000;

export class Controller {
  private readonly journal: JournalWriter;
  private readonly state: RunState;
  private scheduler: Scheduler;
  private readonly lister: Lister;
  private readonly supervision: Supervision;
  private readonly supervisors = new Set<Supervisor>();
  private alarm: NodeJS.Timeout | undefined;
  private readonly outcome: Promise<void>;
  private settle: { resolve(): void; reject(error: unknown): void } | undefined;

  constructor(run: OpenRun, killNow: AbortSignal | undefined) {
    this.journal = run.journal;
    this.state = run.journal.state;
    this.supervision = { ...supervisionOf(run, killNow), step: (change) => this.step(change) };
    this.scheduler = new Scheduler(this.state);
    this.lister = new Lister(this.journal);
    this.journal.subscribe((event) => {
      if (event.type === "expand") this.scheduler = new Scheduler(this.state);
      else this.scheduler.observe(event);
    });
    this.outcome = new Promise((resolve, reject) => {
      this.settle = { resolve, reject };
    });
    for (const { node } of liveAttempts(this.state)) this.supervise(node, "adopt");
    killNow?.addEventListener("abort", () => this.state.cancelledBy && this.cancel(this.state.cancelledBy));
  }

  /** Rejects when the run cannot be recorded. Nodes are then left as they are. */
  run(): Promise<void> {
    this.step(() => undefined);
    return this.outcome;
  }

  cancel(by: EventOf<"cancel">["by"]): void {
    this.step(() => {
      if (!this.state.cancelledBy) this.journal.record({ type: "cancel", by });
      this.scheduler.isHurried = this.supervision.killNow?.aborted === true;
      // The scheduler stops a service once its users have ended, since their teardowns may need it.
      const isSpared = (node: NodeState) => !this.scheduler.isHurried && (isTeardown(node.job) || isServing(node));
      for (const supervisor of this.supervisors) if (!isSpared(supervisor.node)) supervisor.handle("cancel");
    });
  }

  /** What it accepts is on disk by the time that it replies. Undefined when it cannot record any more. */
  handle(request: ControllerRequest, id: string): Reply | undefined {
    // An earlier controller recorded it, and died before it could reply.
    if (this.state.requests.has(id)) return ACCEPTED;
    const refusal = refusalOf(this.state, request);
    if (refusal) return refusal;
    if (request.type !== "cancel") this.steer(request, id);
    else if (request.node === undefined) this.cancel("request");
    else this.cancelNode(nodeOf(this.state, request.node));
    this.step(() => this.journal.sync());
    return this.settle || this.state.end ? ACCEPTED : undefined;
  }

  private steer(request: SteeringRequest, id: string): void {
    this.step(() => {
      this.journal.record(steeringEvent(this.state, request, id));
      if (request.node === undefined) return;
      // Nodes that had ended are pending again, which a scheduler cannot take back.
      this.scheduler = new Scheduler(this.state);
      for (const supervisor of this.supervisors) if (supervisor.isToStop) supervisor.handle("withdrawal");
    });
  }

  private cancelNode(node: NodeState): void {
    this.step(() => {
      if (node.progress.status === "pending") this.journal.record({ type: "node_cancelled", node: node.job.id });
      else this.supervisorOf(node)?.handle("cancel");
    });
  }

  /** Every change goes through here, and is followed by whatever it makes possible. */
  private step(change: () => void): void {
    if (!this.settle) return;
    try {
      change();
      this.supervision.freshness.lookAgain();
      while (this.advance());
    } catch (error) {
      this.fail(error);
    }
  }

  private fail(error: unknown): void {
    clearTimeout(this.alarm);
    this.settle?.reject(error);
    this.settle = undefined;
  }

  /** Returns whether there may be more to decide at once. */
  private advance(): boolean {
    // A service that has ended by itself has failed, and a stop would make a success of that.
    const decisions = this.scheduler
      .decide(Date.now())
      .filter((decision) => decision.kind !== "release" || this.supervisorOf(decision.node)?.isRunning);
    if (this.lister.expandFor(decisions)) return true;
    const events = decisions.flatMap((decision) => this.supervision.freshness.instead(eventsFor(this.state, decision)));
    this.journal.recordAll(events);
    const starting = decisions.flatMap((decision) => (decision.kind === "start" ? decision.node : []));
    const isOver = this.supervisors.size === 0 && starting.length === 0 && this.state.byStatus.pending.size === 0;
    if (isOver)
      this.journal.record({
        type: "complete",
        ...verdictOf(this.state),
        elapsed: activeSeconds(this.state, Date.now()),
      });
    // An answer is on disk before its node goes on. Else a power cut could bring its question back.
    if (isOver || decisions.some(({ kind }) => kind === "continue")) this.journal.sync();
    for (const decision of decisions) {
      if (decision.kind === "continue") this.supervisorOf(decision.node)?.handle("slot");
      if (decision.kind === "withdraw" || decision.kind === "release")
        this.supervisorOf(decision.node)?.handle("withdrawal");
    }
    for (const node of starting) this.supervise(node, "launch");
    clearTimeout(this.alarm);
    const { wakeAt } = this.scheduler;
    if (isOver) {
      this.settle?.resolve();
      this.settle = undefined;
    } else if (wakeAt !== undefined) {
      this.alarm = setTimeout(() => this.step(() => undefined), Math.min(wakeAt - Date.now(), LONGEST_SLEEP_MS));
    }
    return !isOver && (decisions.some(endsANode) || events.some(({ type }) => type === "node_up_to_date"));
  }

  private supervisorOf(node: NodeState): Supervisor | undefined {
    return [...this.supervisors].findLast((supervisor) => supervisor.node === node);
  }

  private supervise(node: NodeState, how: "launch" | "adopt"): void {
    const attempt = liveAttempt(node);
    if (!attempt) return;
    const supervisor = new Supervisor(this.supervision, node, attempt);
    this.supervisors.add(supervisor);
    supervisor[how]().then(
      () => this.step(() => this.supervisors.delete(supervisor)),
      (error) => this.fail(error),
    );
  }
}
