// Which nodes and phases get a row of the live view, and in what order. Its cost follows the room, not the plan.

import { isDeselected, type NodeState, type NodeStatus, type RunState } from "../../run/model/state.ts";

export interface RowSources {
  readonly state: RunState;
  /** The latest successes, oldest first. They fill the rows that are left. */
  readonly recent: readonly NodeState[];
  readonly idle: ReadonlySet<NodeState>;
  /** It has a row whatever its status. */
  readonly selected: NodeState | undefined;
}

export interface RowChoice {
  readonly nodes: NodeState[];
  /** Empty where the nodes stand without headings. */
  readonly phases: number[];
  /** Says what found no room. */
  readonly hidden: string;
}

const PLACES: Partial<Record<NodeStatus, number>> = { failed: 1, running: 2, queued: 3, pending: 4, waiting: 5 };

/** It waits for a retry or for another run, it was cancelled by name, or it is a service of the watch that is down. */
export function isIdleButShown({ options, cancelledBy, nodes }: RunState, node: NodeState): boolean {
  const { progress, job, retried, attempts } = node;
  const isWatched = !!options.watch && !!job.work.service && !isDeselected(node) && !cancelledBy;
  if (nodes.get(job.id) !== node) return false;
  if (progress.status === "pending") return retried > 0 || "heldBy" in progress || (isWatched && attempts.length > 0);
  return progress.status === "cancelled"
    ? attempts.length > 0 && !cancelledBy
    : progress.status === "skipped" && isWatched;
}

function inScreenOrder(nodes: NodeState[], { options }: RunState): NodeState[] {
  const phaseOf = ({ job }: NodeState) => (options.schedule === "phases" ? job.phase : 0);
  const placeOf = ({ progress }: NodeState) => PLACES[progress.status] ?? 0;
  return nodes.sort((a, b) => phaseOf(a) - phaseOf(b) || placeOf(a) - placeOf(b));
}

/** All that would have a row on a screen without end, but for the successes. */
export function listedNodes(state: RunState, idle: ReadonlySet<NodeState>): NodeState[] {
  const { failed, running, queued, waiting } = state.byStatus;
  return inScreenOrder([...failed, ...running, ...queued, ...idle, ...waiting], state);
}

function firstOf<T>(items: Iterable<T>, count: number): T[] {
  const first: T[] = [];
  for (const item of items) {
    if (first.length >= count) break;
    first.push(item);
  }
  return first;
}

function chooseNodes({ state, recent, idle, selected }: RowSources, rows: number): Omit<RowChoice, "phases"> {
  const { running, queued, waiting, failed } = state.byStatus;
  const groups = [waiting, failed, running, queued, idle];
  const extra = selected && rows > 0 && !groups.some((group) => group.has(selected)) ? [selected] : [];
  const busy = running.size + queued.size + idle.size;
  // A question takes two rows, and comes before all else.
  const overflows = 2 * waiting.size + busy + failed.size + extra.length > rows;
  const allRoom = Math.max(0, rows - extra.length - (overflows ? 1 : 0));
  const pick = (sets: ReadonlySet<NodeState>[], count: number) => {
    const picked = sets.flatMap((nodes) => firstOf(nodes, count)).slice(0, count);
    const isLeftOut = selected && count > 0 && sets.some((nodes) => nodes.has(selected)) && !picked.includes(selected);
    return isLeftOut ? [...picked.slice(0, -1), selected] : picked;
  };
  const isBusySelected = selected && [running, queued, idle].some((nodes) => nodes.has(selected));
  const forFailure = selected && failed.has(selected) ? 1 : 0;
  const asking = pick([waiting], Math.floor(Math.max(0, allRoom - (isBusySelected ? 1 : forFailure)) / 2));
  const room = allRoom - 2 * asking.length;
  const failures = pick([failed], Math.max(room - busy, Math.floor(room / 3), Math.min(room, forFailure)));
  const active = pick([running, queued, idle], room - failures.length);
  const successes = recent.filter((node) => node.progress.status === "succeeded" && node !== selected);
  const spare = room - failures.length - active.length;
  const more = (count: number, what: string) => (count > 0 ? [`${count} more ${what}`] : []);
  const hidden = [
    ...more(waiting.size - asking.length, "waiting"),
    ...more(busy - active.length, "running"),
    ...more(failed.size - failures.length, "failed"),
  ];
  const shown = [...successes.slice(Math.max(0, successes.length - spare)), ...failures, ...active, ...asking];
  return {
    nodes: inScreenOrder([...shown, ...extra], state),
    hidden: overflows && rows > extra.length ? hidden.join(", ") : "",
  };
}

/** The phases are those of the nodes shown, the current one and the next. They may take half of the rows. */
export function chooseRows(sources: RowSources, phaseCount: number, rows: number): RowChoice {
  const current = Math.max(sources.state.phase, 1);
  for (let headings = 1; phaseCount > 1 && headings <= rows / 2; headings++) {
    const choice = chooseNodes(sources, rows - headings);
    const phases = new Set([...choice.nodes.map(({ job }) => job.phase), current]);
    if (!choice.hidden && current < phaseCount) phases.add(current + 1);
    if (phases.size <= headings) return { ...choice, phases: [...phases].sort((a, b) => a - b) };
  }
  return { ...chooseNodes(sources, rows), phases: [] };
}
