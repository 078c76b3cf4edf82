// Makes the list of a `foreach` node when its turn has come, and makes it again when what it came from has run again.

import { dirname } from "node:path";
import type { Item } from "../../plan/foreach/instances.ts";
import { writtenId } from "../../plan/foreach/instances.ts";
import type { Surroundings } from "../../plan/foreach/items.ts";
import { itemOf, itemsOf } from "../../plan/foreach/items.ts";
import { MAX_NODES } from "../../plan/limits.ts";
import type { Job } from "../../plan/plan.ts";
import { TeaError } from "../../text/diagnostic.ts";
import { parseMapping } from "../../text/formats/exact-json.ts";
import type { NewEvent, RunOptions } from "../model/events.ts";
import { basisOf, expandedPlan, membersOf, outputsFor, sharesList } from "../model/lists.ts";
import type { NodeState, RunState } from "../model/state.ts";
import type { Decision } from "../schedule/scheduler.ts";
import type { JournalWriter } from "../store/journal-writer.ts";

export function surroundingsOf({ start }: RunState, { input }: RunOptions): Surroundings {
  return {
    input: parseMapping(input),
    directory: start.cwd,
    planFolder: start.plan_file ? dirname(start.plan_file) : start.cwd,
  };
}

export class Lister {
  private readonly state: RunState;
  /** The lists that were found to hold. Without it, each instance's start would walk the plan. */
  private readonly checked = new Set<string>();

  constructor(private readonly journal: JournalWriter) {
    this.state = journal.state;
    journal.subscribe(({ type }) => {
      if (type === "retry" || type === "skip" || type === "expand") this.checked.clear();
    });
  }

  /** Whether it has changed the plan. The decisions are then void, and so is their scheduler. */
  expandFor(decisions: readonly Decision[]): boolean {
    let hasExpanded = false;
    for (const decision of decisions) {
      const template = decision.kind === "start" && this.dueFor(decision.node);
      if (!template) continue;
      this.expand(template);
      hasExpanded = true;
    }
    return hasExpanded;
  }

  private dueFor(node: NodeState): Job | undefined {
    const { nodes, templates, listBases } = this.state;
    const template = templates.get(writtenId(node.job));
    if (!template || nodes.get(node.job.id) !== node || node.progress.status !== "pending") return undefined;
    if (!node.job.instance) return template;
    if (this.checked.has(template.id)) return undefined;
    if (listBases.get(template.id) !== basisOf(this.state, template)) return template;
    this.checked.add(template.id);
    return undefined;
  }

  private expand(template: Job): void {
    const { state } = this;
    const { id } = template;
    let items: Item[] = [];
    let error: string | null = null;
    try {
      const outputsOf = (other: string) => outputsFor(state, template, other);
      const around = { ...surroundingsOf(state, state.options), outputsOf };
      const listed = itemsOf(template, around, this.roomFor(id));
      expandedPlan(state, { of: id, items: listed });
      items = listed;
    } catch (thrown) {
      if (!(thrown instanceof TeaError)) throw thrown;
      error = `foreach: ${thrown.message}`;
    }
    this.journal.record({ type: "expand", of: id, items });
    if (items.length === 0) this.journal.record(endOf(template, error));
    else this.handOn(template, items);
    // An instance must not outlast the record of it in a power cut.
    this.journal.sync();
  }

  private roomFor(id: string): number {
    return MAX_NODES - this.state.plan.nodes.length + membersOf(this.state, id).length;
  }

  /** A dependent with the same list gets it now. Else each of its instances would wait for all of these. */
  private handOn(from: Job, items: readonly Item[]): void {
    const { state } = this;
    for (const next of state.templates.values()) {
      const isNext = next.needs.includes(from.id) && sharesList(from, next) && items.length <= this.roomFor(next.id);
      if (!isNext || !membersOf(state, next.id).some(({ progress }) => progress.status === "pending")) continue;
      const around = surroundingsOf(state, state.options);
      let own: Item[];
      try {
        own = items.map(({ values }) => itemOf(values, next, around));
        expandedPlan(state, { of: next.id, items: own });
      } catch (error) {
        // Its prompts may not be written yet. It is listed in its own turn, which reports what is still wrong.
        if (error instanceof TeaError) continue;
        throw error;
      }
      this.journal.record({ type: "expand", of: next.id, items: own });
      this.handOn(next, own);
    }
  }
}

function endOf({ id, work }: Job, error: string | null): NewEvent {
  const ending = { type: "node_complete", node: id, error, elapsed: 0 } as const;
  return error === null
    ? { ...ending, status: "succeeded", success: true, exit_code: 0 }
    : { ...ending, status: "failed", success: false, exit_code: null, allowed: work.allow_failure };
}
