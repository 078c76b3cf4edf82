// What there is to draw of a plan, a run or a workflow, whatever the format.

import { criticalNodes, secondsWorked } from "../../facts/times.ts";
import type { Work } from "../../plan/attributes/table.ts";
import { dependentsOf, needsOf, reachableFrom } from "../../plan/graph.ts";
import { jobsOf, type Plan, type PlanNode } from "../../plan/plan.ts";
import type { NodeStatus, RunState } from "../../run/model/state.ts";
import { formatDuration } from "../../text/duration.ts";
import { nodeLines, nodeName, oneLine, plural, shorten } from "../../text/printable.ts";
import { END, START, type Workflow } from "../../workflow/workflow.ts";
import { crowdsOf, foldedName } from "../instances.ts";
import { BY_URGENCY } from "../page/wording.ts";

export interface Box {
  readonly id: string;
  readonly label: string;
  /** The label with its breaks, where it may have some. */
  readonly lines?: readonly string[];
  readonly detail?: string | undefined;
  /** Undefined for a marker, and in a workflow. */
  readonly phase?: number | undefined;
  readonly isMarker?: boolean;
  /** The nodes that it stands for, if they are folded. */
  readonly members?: readonly string[];
  /** The first and the last, if it stands for whole phases. */
  readonly phases?: readonly [number, number];
  readonly status?: NodeStatus | undefined;
  readonly isCritical?: boolean;
}

export interface Arrow {
  readonly from: string;
  readonly to: string;
  readonly label?: string | undefined;
  readonly isCritical?: boolean;
}

export interface Picture {
  readonly title: string;
  readonly boxes: readonly Box[];
  readonly arrows: readonly Arrow[];
  /** Says that the boxes are not single nodes. */
  readonly note?: string;
}

const MOST_FOLDED_BOXES = 60;
export function planPicture(plan: Plan, title: string): Picture {
  const boxes = plan.nodes.map((node) => ({
    id: node.id,
    label: nodeName(node),
    lines: [
      ...nodeLines(node),
      ...(!node.marker && node.work.foreach
        ? [`for each ${shorten(oneLine(node.work.backlog ?? node.work.foreach), 50)}`]
        : []),
    ],
    isMarker: node.marker,
    phase: node.marker ? undefined : node.phase,
    detail: node.marker ? node.plan && oneLine(`end of ${node.plan}`) : traitsOf(node.work),
  }));
  return { title, boxes, arrows: plan.nodes.flatMap(arrowsInto) };
}

function traitsOf({ service, teardown, slots = 1 }: Work): string | undefined {
  const traits = [service && "service", teardown !== undefined && "set-up", slots > 1 && plural(slots, "slot")];
  return traits.filter(Boolean).join(", ") || undefined;
}

function arrowsInto(node: PlanNode): Arrow[] {
  const on = new Map(node.marker ? [] : node.on);
  return node.needs.map((from) => ({ from, to: node.id, label: on.has(from) ? `on ${on.get(from)}` : undefined }));
}

export function runPicture(state: RunState, title: string, now: number): Picture {
  const { boxes, arrows } = planPicture(state.plan, title);
  const path = criticalNodes(state, now).nodes.map(({ job }) => job.id);
  const places = new Map(path.map((id, place) => [id, place]));
  const [after, before] = [
    reachableFrom(path.slice(0, 1), dependentsOf(state.plan)),
    reachableFrom(path.slice(-1), needsOf(state.plan)),
  ];
  const isPassed = (id: string) =>
    places.has(id) || (!state.nodes.get(id)?.attempts.length && after.has(id) && before.has(id));
  const isOnPath = ({ from, to }: Arrow) => {
    const [start, end] = [places.get(from), places.get(to)];
    return start !== undefined && end !== undefined ? end === start + 1 : isPassed(from) && isPassed(to);
  };
  const withStatus = (box: Box): Box => {
    const node = state.nodes.get(box.id);
    if (!node) return box;
    const { status } = node.progress;
    const seconds = node.attempts.length > 0 ? secondsWorked(node, now) : undefined;
    return {
      ...box,
      status,
      detail: `${node.job.work.service ? "service, " : ""}${status}${seconds === undefined ? "" : ` ${formatDuration(seconds)}`}`,
      isCritical: places.has(box.id),
    };
  };
  return {
    title,
    boxes: boxes.map(withStatus),
    arrows: arrows.map((arrow) => ({ ...arrow, isCritical: isOnPath(arrow) })),
  };
}

export function workflowPicture({ name, nodes, routes }: Workflow): Picture {
  const boxes = [START, ...nodes.keys(), END].map((id) => ({
    id,
    label: nodeName({ id, label: id, shown: id }),
    isMarker: !nodes.has(id),
  }));
  const arrows = [...routes].flatMap(([from, ways]) =>
    ways.map(({ to, label, fanIn }) => ({
      from,
      to,
      label: label ? shorten(oneLine(label), 50) : fanIn && "in parallel",
    })),
  );
  return { title: oneLine(name), boxes, arrows };
}

/** One box for each phase, or for a range of them where there are too many. A workflow is one box. */
export function folded({ title, boxes }: Picture): Picture {
  const nodesIn = (some: readonly Box[]) => some.reduce((sum, { members }) => sum + (members?.length ?? 1), 0);
  const jobs = boxes.filter(({ isMarker }) => !isMarker);
  const phases = jobs.reduce((highest, { phase = 1 }) => Math.max(highest, phase), 1);
  const width = Math.ceil(phases / MOST_FOLDED_BOXES);
  const groups = Array.from({ length: Math.ceil(phases / width) }, (): Box[] => []);
  for (const job of jobs) groups[Math.floor(((job.phase ?? 1) - 1) / width)]?.push(job);
  const summaries = groups.map((members, index): Box => {
    const [first, last] = [index * width + 1, Math.min((index + 1) * width, phases)];
    const counts = BY_URGENCY.map((status) => ({
      status,
      count: nodesIn(members.filter((box) => box.status === status)),
    })).filter(({ count }) => count > 0);
    const detail =
      counts.map(({ status, count }) => `${count} ${status}`).join(", ") || plural(nodesIn(members), "node");
    return {
      id: `phase ${first}`,
      label: first === last ? `Phase ${first}` : `Phases ${first} to ${last}`,
      detail,
      status: counts[0]?.status,
      members: members.flatMap((box) => box.members ?? box.id),
      phases: [first, last],
    };
  });
  const note = `${plural(nodesIn(jobs), "node")} are too many to lay out, so each box is ${width === 1 ? "one phase" : `${width} phases`}.`;
  return {
    title,
    note,
    boxes: summaries,
    arrows: summaries.slice(1).map(({ id }, index) => ({ from: summaries[index]?.id ?? "", to: id })),
  };
}

export function byPhase({ boxes }: Picture): [phase: number, boxes: Box[]][] {
  const phases = new Map<number, Box[]>();
  for (const box of boxes) {
    if (box.phase === undefined) continue;
    if (!phases.get(box.phase)?.push(box)) phases.set(box.phase, [box]);
  }
  return [...phases].sort(([a], [b]) => a - b);
}

// Lets one box stand for the many instances of a `foreach` node that have the same status.

const STANDS_OUT: readonly Box["status"][] = ["failed", "waiting", "running", "queued"];

/** Those that are under way, have failed or lie on the critical path keep their own. */
export function withFoldedInstances(picture: Picture, plan: Plan): Picture {
  const crowds = crowdsOf(jobsOf(plan));
  if (crowds.size === 0) return picture;
  const folds = new Map<string | Box, { first: Box; members: string[] }>();
  const standIns = new Map<string, string>();
  for (const box of picture.boxes) {
    const crowd = box.isCritical || STANDS_OUT.includes(box.status) ? undefined : crowds.get(box.id);
    const key = crowd === undefined ? box : `${box.status} ${crowd}`;
    const fold = folds.get(key) ?? { first: box, members: [] };
    fold.members.push(box.id);
    folds.set(key, fold);
    standIns.set(box.id, fold.first.id);
  }
  const boxes = [...folds.values()].map(({ first, members }): Box => {
    if (members.length === 1) return first;
    const label = foldedName(crowds.get(first.id) ?? "", members.length);
    return { ...first, label, lines: [label], detail: first.status ?? first.detail, members };
  });
  const arrows = new Map<string, Arrow>();
  for (const arrow of picture.arrows) {
    const [from = arrow.from, to = arrow.to] = [standIns.get(arrow.from), standIns.get(arrow.to)];
    arrows.set(JSON.stringify([from, to]), { ...arrow, from, to });
  }
  return { ...picture, boxes, arrows: [...arrows.values()] };
}
