// Makes a requirement follow its run: ticks and progress, WAITING for a question, and BLOCKED for a failure.

import { type ChecklistItem, itemsFor, parentsOf } from "../../plan/backlog/checklist.ts";
import { shortId } from "../../run/model/commands.ts";
import {
  failsTheRun,
  hasEnded,
  liveAttempts,
  type NodeState,
  questionOf,
  type RunState,
} from "../../run/model/state.ts";
import { digest } from "../../task/task.ts";
import { messageOf, TeaError } from "../../text/diagnostic.ts";
import { nodeName } from "../../text/printable.ts";
import { shellQuote } from "../../text/shell/words.ts";
import type { Messages } from "../hook-actions.ts";
import { taskProgress, tasksOf } from "../store/history.ts";
import type { RequirementRecord } from "../store/record.ts";
import { type Location, saveRequirement, withLock } from "../store/store.ts";
import { transition } from "../transition.ts";
import { boxesOf, markBoxes, takeBackTicks, takenBack } from "./boxes.ts";

/** A hold that a person set is never lifted by a run. */
export function isHeldByRun({ status, blocked_info, waiting_info }: RequirementRecord): boolean {
  return (
    (status === "BLOCKED" && blocked_info?.run !== undefined) ||
    (status === "WAITING" && waiting_info?.run !== undefined)
  );
}

export const tasksDigest = (items: readonly ChecklistItem[]) => digest(items.map(({ star, text }) => star + text));

const endOf = ({ attempts }: NodeState) => Math.floor(attempts.at(-1)?.endedAt ?? 0);
const isDone = (node: NodeState) =>
  hasEnded(node) && !failsTheRun(node) && !("reason" in node.progress && node.progress.reason === "upstream");
const isImplementing = ({ status }: RequirementRecord) => status === "IMPLEMENTING";

export class RunLink {
  private queue: Promise<void> = Promise.resolve();
  private isDue = false;
  private isFollowing = false;
  private readonly warnedOf = new Set<string>();
  /** Each success is ticked once, so that a person can untick it again. */
  private readonly ticked: Set<string>;

  constructor(
    private readonly location: Location,
    private readonly run: NonNullable<RequirementRecord["run"]>,
    private readonly state: RunState,
    private readonly messages: Messages,
  ) {
    const until = run.ticked_until ? Date.parse(run.ticked_until) : 0;
    this.ticked = new Set([...state.byStatus.succeeded].filter((node) => endOf(node) <= until).map(windowOf));
  }

  /** Before any node starts. Else a crash would leave a run that the requirement does not know, and start a second. */
  begin(): Promise<unknown> {
    this.isFollowing = true;
    return this.recordProgress();
  }

  /** Call it with each event. The run never waits for it, and is not stopped by its troubles. */
  notice(): void {
    if (this.isDue) return;
    this.isDue = true;
    this.queue = this.queue.then(() => {
      this.isDue = false;
      return this.catchUp().catch((error) =>
        this.messages.warn(error instanceof TeaError ? error : { message: messageOf(error) }),
      );
    });
  }

  /** For a run that has ended. */
  async finish(): Promise<void> {
    await this.queue;
    this.isFollowing = false;
    const failures = [...this.state.nodes.values()].filter(failsTheRun);
    await withLock(this.location, async () =>
      this.untick(failures.filter(({ progress }) => progress.status === "failed")),
    );
    await this.catchUp();
    const [failed] = failures;
    if (this.state.end?.status !== "failed" || !failed || !("error" in failed.progress)) return;
    const { error, handoff } = failed.progress;
    const inspect = handoff
      ? `tea debug ${shellQuote(handoff)}`
      : `tea logs ${shellQuote(failed.job.id)} --run ${shortId(this.run.id)}`;
    const suggested_actions = [`Look into it: ${inspect}`, "Go on: tea req run"];
    const blocked_info = {
      blocker_type: "technical",
      affected_task: failed.job.id,
      suggested_actions,
      handoff,
      run: this.run.id,
    };
    await transition(
      this.location,
      "BLOCKED",
      { reason: `${nodeName(failed.job)}: ${error}`, blocked_info },
      this.messages,
      isImplementing,
    );
  }

  recordProgress(): Promise<unknown> {
    return withLock(this.location, async (requirement) => {
      const successes = [...this.state.byStatus.succeeded];
      // The file is read once. On a second reading, a tick that an agent made meanwhile would be recorded as tea's.
      const { tasks, foreign } = takeBackTicks(this.location, this.boxesToHold(requirement.record.run));
      const earned = this.tick(
        tasks,
        successes.filter((node) => !this.ticked.has(windowOf(node))),
      );
      this.warnOf(foreign, tasks, earned);
      const boxes = boxesOf(tasks, earned);
      const isAtRest = !this.isFollowing && liveAttempts(this.state).length === 0;
      const at_rest_since = isAtRest ? new Date(this.lastActivity()).toISOString() : undefined;
      const ticked_until = new Date(successes.reduce((latest, node) => Math.max(latest, endOf(node)), 0)).toISOString();
      return saveRequirement(requirement, (record) => {
        record.run = { ...this.run, ticked_until, boxes, at_rest_since };
        if (record.current_stage?.name === "IMPLEMENTING" || isImplementing(record))
          record.current_stage = this.stage();
      });
    });
  }

  private lastActivity(): number {
    return [...this.state.nodes.values()].reduce((latest, node) => Math.max(latest, endOf(node)), 0);
  }

  /** `tea resume` may have carried the run on since it was at rest, with nobody to watch the boxes. */
  private boxesToHold(seen: RequirementRecord["run"]): string | undefined {
    if (seen?.id !== this.run.id) return undefined;
    const hasRested =
      seen.at_rest_since &&
      liveAttempts(this.state).length === 0 &&
      this.lastActivity() <= Date.parse(seen.at_rest_since);
    return hasRested ? undefined : seen.boxes;
  }

  /** Once for a task. An agent that ticks its own is only early. */
  private warnOf(
    foreign: readonly ChecklistItem[],
    tasks: readonly ChecklistItem[],
    earned: readonly ChecklistItem[],
  ): void {
    if (foreign.length === 0) return;
    const atWork = liveAttempts(this.state).flatMap(({ node }) => this.matcher(tasks)(node));
    const own = new Set([...earned, ...(this.isFollowing ? atWork : [])].map(({ line }) => line));
    const news = foreign.filter(({ line, text }) => !own.has(line) && !this.warnedOf.has(text));
    for (const { text } of news) this.warnedOf.add(text);
    if (news.length > 0) this.messages.warn(takenBack(news));
  }

  private stage(): RequirementRecord["current_stage"] {
    const tasks = taskProgress(tasksOf(this.location));
    const nodes = [...this.state.nodes.values()];

    const progress =
      this.run.of === "plan.dot" ? Math.floor((100 * nodes.filter(isDone).length) / nodes.length) : tasks.progress;
    const current = liveAttempts(this.state)[0]?.node ?? nodes.find(failsTheRun);
    return { name: "IMPLEMENTING", ...tasks, progress, current_task: current?.job.id ?? tasks.current_task };
  }

  /** A task's place means nothing once tasks have been added, moved or reworded. */
  private matcher(items: readonly ChecklistItem[]): (node: NodeState) => ChecklistItem[] {
    const id = this.run.of === "plan.dot";
    const place = id && this.run.tasks_digest === tasksDigest(items);
    return ({ job }) => itemsFor(items, job, { id, place });
  }

  /** Returns what it has ticked. */
  private tick(tasks: readonly ChecklistItem[], nodes: readonly NodeState[]): ChecklistItem[] {
    if (nodes.length === 0) return [];
    const itemsOf = this.matcher(tasks);
    const unfinished = [...this.state.nodes.values()].filter((node) => !isDone(node));
    const found: ChecklistItem[] = [];
    for (const node of nodes) {
      const open = itemsOf(node).filter((item) => !item.isTicked && !found.includes(item));
      // Where several nodes stand for one task, it waits for them all.
      const others = unfinished.filter(
        (other) => other.job.label === node.job.label && open[0] && itemsOf(other).includes(open[0]),
      );
      if (open[0] && open.length > others.length) found.push(open[0]);
    }
    const earned = tasks.some(({ parent }) => parent) ? this.withParents(found, itemsOf, unfinished) : found;
    markBoxes(this.location, earned, "[x]");
    for (const node of nodes) this.ticked.add(windowOf(node));
    return earned;
  }

  /** A task whose node has succeeded waits for the nodes of its sub-tasks, and is ticked with the last of them. */
  private withParents(
    found: ChecklistItem[],
    itemsOf: (node: NodeState) => ChecklistItem[],
    unfinished: readonly NodeState[],
  ): ChecklistItem[] {
    const open = new Set(unfinished.flatMap(itemsOf).filter((item) => !item.isTicked && !found.includes(item)));
    const waiting = new Set([...open].flatMap(parentsOf));
    const parents = found.flatMap(parentsOf).filter((item) => !item.isTicked && !open.has(item));
    const succeeded = new Set(parents.length > 0 ? [...this.state.byStatus.succeeded].flatMap(itemsOf) : []);
    return [...found, ...parents.filter((item) => succeeded.has(item))].filter((item) => !waiting.has(item));
  }

  /** A tick from an earlier success must not pass the guard after a failure. */
  private untick(failed: readonly NodeState[]): void {
    const itemsOf = this.matcher(tasksOf(this.location));
    const items = failed.map(itemsOf).flatMap((each) => (each.every(({ isTicked }) => isTicked) ? each.slice(-1) : []));
    const parents = failed
      .flatMap(itemsOf)
      .filter((item) => !item.isTicked || items.includes(item))
      .flatMap(parentsOf);
    markBoxes(this.location, [...items, ...parents.filter(({ isTicked }) => isTicked)], "[ ]");
  }

  private async catchUp(): Promise<void> {
    const { location, messages } = this;
    await this.recordProgress();
    const asking = [...this.state.byStatus.waiting].find((node) => questionOf(node) && !questionOf(node)?.answer);
    if (asking) {
      const reason = `${nodeName(asking.job)} asks: ${questionOf(asking)?.text}`;
      await transition(
        location,
        "WAITING",
        { reason, waiting_info: { dependency_type: "approval", run: this.run.id } },
        messages,
        isImplementing,
      );
    } else
      await transition(location, "back", {}, messages, (record) => record.status === "WAITING" && isHeldByRun(record));
  }
}

function windowOf({ attempts }: NodeState): string {
  return attempts.at(-1)?.window ?? "";
}
