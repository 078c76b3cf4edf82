// Carries out the scheduler's decisions until the run is over. It knows no DOT syntax, tmux command or display.

import { activeSeconds } from "../../facts/times.ts";
import { ACCEPTED, listenForRequests, type Reply } from "../../mailbox/requests.ts";
import { isTeardown } from "../../plan/teardowns.ts";
import { EXIT } from "../../text/diagnostic.ts";
import type { Supervisor } from "../attempt/supervisor.ts";
import type { EventOf, RunEvent } from "../model/events.ts";
import { isServing } from "../model/leases.ts";
import { type Attempt, liveAttempt, liveAttempts, type NodeState, nodeOf, type RunState } from "../model/state.ts";
import { hasFailure, verdictOf } from "../model/verdict.ts";
import type { Checker } from "../results/checker.ts";
import { listBefore, makeList } from "../results/lister.ts";
import { lateHandlersOf } from "../results/reconcile.ts";
import type { JournalWriter } from "../store/journal-writer.ts";
import type { RunFolder } from "../store/run-folder.ts";
import { Decisions, eventFor, type Neighbours } from "./decisions.ts";
import { type ControllerRequest, idsToActOn, refusalOf, requestShape } from "./requests.ts";
import { steeringEventOf } from "./revise.ts";

const LONGEST_SLEEP_MS = 60_000;

/** A scheduler cannot take back that a node has ended, so it is replaced after these. */
const UPHEAVALS: readonly RunEvent["type"][] = ["expand", "retry", "change", "skip", "refill"];
/** After these, no file can have changed. */
const WITHOUT_WORK: readonly RunEvent["type"][] = ["node_up_to_date", "node_kept", "phase_start"];
const BEGINNINGS: readonly RunEvent["type"][] = ["node_start", "node_queued", "phase_start"];

type Supervised = Pick<Supervisor, "node" | "launch" | "adopt" | "handle" | "isToStop" | "isRunning">;

/** All that a controller knows about running, so that most of its tests start no process. */
export interface Runner {
  readonly checker: Checker;
  readonly claims?: Neighbours;
  readonly killNow?: AbortSignal | undefined;
  supervisorOf(node: NodeState, attempt: Attempt, step: (change: () => void) => void): Supervised;
  /** Ends the runs that nodes have left inside them, and tells whether nothing is left of those. */
  closeInnerRuns(): Promise<boolean>;
}

export class Controller {
  private readonly state: RunState;
  private decisions: Decisions;
  private stopReading = new AbortController();
  private readonly supervisors = new Set<Supervised>();
  private alarm: NodeJS.Timeout | undefined;
  private isEnding = false;
  private hasRepeatFailed = false;
  private readonly outcome: Promise<void>;
  private settle: { resolve(): void; reject(error: unknown): void } | undefined;

  constructor(
    private readonly journal: Pick<JournalWriter, "state" | "subscribe" | "record" | "recordAll" | "sync">,
    private readonly runner: Runner,
  ) {
    this.state = journal.state;
    this.decisions = this.decideAnew();
    journal.subscribe((event) => {
      if (!WITHOUT_WORK.includes(event.type)) runner.checker.lookAgain();
      runner.claims?.notice(event);
      if (event.type === "node_complete" && !event.success)
        this.hasRepeatFailed ||= nodeOf(this.state, event.node).attempts.at(-1)?.repeat === true;
      if (UPHEAVALS.includes(event.type)) this.decisions = this.decideAnew();
      else this.decisions.scheduler.observe(event);
    });
    this.outcome = new Promise((resolve, reject) => {
      this.settle = { resolve, reject };
    });
    for (const { node } of liveAttempts(this.state)) this.supervise(node, "adopt");
    runner.killNow?.addEventListener("abort", () => this.state.cancelledBy && this.cancel(this.state.cancelledBy));
  }

  /** Rejects when the run cannot be recorded. Nodes are then left as they are. It hears the requests in `folder`. */
  async run(folder?: RunFolder): Promise<void> {
    this.step(() => undefined);
    const stopListening = folder && listenForRequests(folder, requestShape, (request, id) => this.handle(request, id));
    return this.outcome.finally(() => {
      stopListening?.();
      this.stopReading.abort();
    });
  }

  cancel(by: EventOf<"cancel">["by"]): void {
    this.step(() => {
      // It has come too late to take anything from a success.
      if (this.isOver && !hasFailure(this.state)) return;
      if (!this.state.cancelledBy) this.journal.record({ type: "cancel", by });
      this.stopReading.abort();
      const isHurried = this.runner.killNow?.aborted === true;
      this.decisions.scheduler.isHurried = isHurried;
      // The scheduler stops a service once its users have ended, since their teardowns may need it.
      const isSpared = (node: NodeState) => !isHurried && (isTeardown(node.job) || isServing(node));
      for (const supervisor of this.supervisors) if (!isSpared(supervisor.node)) supervisor.handle("cancel");
    });
  }

  /** What it accepts is on disk by the time that it replies. Undefined when it cannot record any more. */
  async handle(request: ControllerRequest, id: string): Promise<Reply | undefined> {
    // An earlier controller recorded it, and died before it could reply.
    if (this.state.requests.has(id)) return ACCEPTED;
    const eventNow =
      request.type === "cancel" ? undefined : await steeringEventOf(this.state, request, id, this.runner.checker);
    const event = eventNow?.() ?? refusalOf(this.state, request);
    if (event && "isAccepted" in event) return event;
    if (event) this.step(() => this.journal.record(event));
    else if (request.node === undefined) this.cancel("request");
    else this.step(() => cancelNodes(this.journal, request, (node) => this.supervisorOf(node)?.handle("cancel")));
    this.step(() => {
      for (const supervisor of this.supervisors) if (supervisor.isToStop && event) supervisor.handle("withdrawal");
      this.journal.sync();
    });
    return this.settle || this.state.end ? ACCEPTED : undefined;
  }

  private decideAnew(): Decisions {
    this.stopReading.abort();
    this.stopReading = new AbortController();
    const step = (change: () => void) => this.decisions === decisions && this.step(change, false);
    const decisions: Decisions = new Decisions(
      this.state,
      this.runner.checker,
      this.runner.claims,
      step,
      this.stopReading.signal,
    );
    return decisions;
  }

  /** Every change goes through here, and is followed by whatever it makes possible. */
  private step(change: () => void, hasTimePassed = true): void {
    if (!this.settle) return;
    try {
      if (hasTimePassed) this.runner.checker.lookAgain();
      change();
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
    const { state, journal } = this;
    const rerun = this.hasRepeatFailed && !state.cancelledBy ? lateHandlersOf(state) : [];
    this.hasRepeatFailed = false;
    if (rerun.length > 0) journal.record({ type: "refill", rerun });
    // A service that has ended by itself has failed, and a stop would make a success of that.
    const decisions = this.decisions.scheduler
      .decide(Date.now())
      .filter((decision) => decision.kind !== "release" || this.supervisorOf(decision.node)?.isRunning);
    const starting = decisions.flatMap((decision) => (decision.kind === "start" ? decision.node : []));
    const [toList] = starting.flatMap((node) => listBefore(state, node) ?? []);
    if (toList) {
      makeList(state, toList, (event) => journal.record(event));
      // An instance must not outlast the record of it in a power cut.
      journal.sync();
      return true;
    }
    // These first: a node that is passed over hands on what came before it, also to one that starts in the same breath.
    const events = decisions.flatMap((decision) => (decision.kind === "start" ? [] : eventFor(decision)));
    journal.recordAll(events);
    const starts = this.decisions.eventsToStart(starting);
    journal.recordAll(starts);
    // An answer is on disk before its node goes on. Else a power cut could bring its question back.
    if (decisions.some(({ kind }) => kind === "continue")) journal.sync();
    for (const decision of decisions) {
      if (decision.kind === "continue") this.supervisorOf(decision.node)?.handle("slot");
      if (decision.kind === "withdraw" || decision.kind === "release")
        this.supervisorOf(decision.node)?.handle("withdrawal");
    }
    for (const node of starting) this.supervise(node, "launch");
    clearTimeout(this.alarm);
    const { wakeAt } = this.decisions.scheduler;
    if (this.isOver) this.end().catch((error) => this.fail(error));
    else if (wakeAt !== undefined)
      this.alarm = setTimeout(() => this.step(() => undefined), Math.min(wakeAt - Date.now(), LONGEST_SLEEP_MS));
    // A node that has ended without an attempt may be the last user of a set-up, or the last that another waits for.
    return !this.isOver && [...events, ...starts].some(({ type }) => !BEGINNINGS.includes(type));
  }

  private get isOver(): boolean {
    return this.supervisors.size === 0 && this.state.byStatus.pending.size === 0;
  }

  private async end(): Promise<void> {
    if (this.isEnding) return;
    this.isEnding = true;
    // After a failure, a resume goes on with the runs inside its nodes.
    const isClear = verdictOf(this.state).status === "failed" || (await this.runner.closeInnerRuns());
    this.isEnding = false;
    if (!this.isOver || !this.settle) return;
    const verdict = verdictOf(this.state);
    const spoilt =
      verdict.status === "succeeded" && !isClear && ({ status: "failed", exit_code: EXIT.failure } as const);
    this.journal.record({
      type: "complete",
      ...verdict,
      ...spoilt,
      deselected: this.state.deselected || undefined,
      elapsed: activeSeconds(this.state, Date.now()),
    });
    this.journal.sync();
    this.settle.resolve();
    this.settle = undefined;
  }

  private supervisorOf(node: NodeState): Supervised | undefined {
    return [...this.supervisors].findLast((supervisor) => supervisor.node === node);
  }

  private supervise(node: NodeState, how: "launch" | "adopt"): void {
    const attempt = liveAttempt(node);
    if (!attempt) return;
    const supervisor = this.runner.supervisorOf(node, attempt, (change) => this.step(change));
    this.supervisors.add(supervisor);
    supervisor[how]().then(
      () => this.step(() => this.supervisors.delete(supervisor)),
      (error) => this.fail(error),
    );
  }
}

/** Those that have not started are cancelled first and in one write, or the end of one would let the next start. */
export function cancelNodes(
  journal: Pick<JournalWriter, "state" | "recordAll">,
  request: ControllerRequest,
  stop: (node: NodeState) => void,
): void {
  const nodes = idsToActOn(journal.state, request).flatMap((id) => journal.state.nodes.get(id) ?? []);
  const live = nodes.filter(liveAttempt);
  journal.recordAll(nodes.flatMap((node) => (liveAttempt(node) ? [] : { type: "node_cancelled", node: node.job.id })));
  live.forEach(stop);
}
