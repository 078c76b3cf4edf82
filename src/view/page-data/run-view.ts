// A run's state as the data of its page. It says which clocks are running, so it stays true until the next event.

import { usageOf } from "../../run/model/agents.ts";
import { answerCommand, commandFor } from "../../run/model/commands.ts";
import {
  liveAttempt,
  liveAttempts,
  type NodeState,
  questionOf,
  type RunState,
  screenQuestionOf,
} from "../../run/model/state.ts";
import { activeSeconds, type Span, type Stretch } from "../../run/model/timeline.ts";
import { nodeName, plural, printable, shorten } from "../../text/printable.ts";
import { usageLines } from "../agent-lines.ts";
import { MOST_BOXES } from "../graph/layout.ts";
import { runPicture } from "../graph/picture.ts";
import type { Bar, NodeRow, Question, RunHead, RunView } from "../page/model.ts";
import { arrowKey } from "../page/model.ts";
import { inPhaseOrder, needsAttention, type ReportedRun } from "../report/facts.ts";
import { criticalNodes, lanesOf, secondsWaited, secondsWorked, stopsOf } from "../time-spent.ts";
import { noteOn, planName, shortUsage } from "../wording.ts";

const LONGEST_NOTE = 160;
const LONGEST_QUESTION = 4000;

export function standingOf({ attempts, progress }: NodeState): string {
  return `${progress.status} ${attempts.length} ${attempts.at(-1)?.questions.length ?? 0}`;
}

export function openQuestion(state: RunState, node: NodeState): Question | undefined {
  const [asked, onScreen] = [questionOf(node), screenQuestionOf(node)];
  const shown = (text: string) => shorten(printable(text).trim(), LONGEST_QUESTION);
  if (onScreen !== undefined) return { text: shown(onScreen), choices: [] };
  if (!asked || asked.answer) return undefined;
  const { text, choices, until } = asked;
  const takesNote = !asked.takesNoNote;
  return {
    text: shown(text),
    choices,
    takesNote,
    command: answerCommand(state, node),
    isOptional: until !== undefined,
  };
}

/** A service that is ready holds no slot, so services are set apart. */
function lanesByKind(state: RunState, now: number): [Bar["kind"], Stretch[][]][] {
  const among = (areServices: boolean) => {
    const nodes = new Map([...state.nodes].filter(([, { job }]) => Boolean(job.work.service) === areServices));
    return lanesOf({ ...state, nodes }, now);
  };
  const [jobs, services] = [among(false), among(true)];
  return [
    ["slot", jobs.slots],
    ["service", services.slots],
    ["wait", [...jobs.waiting, ...services.waiting]],
  ];
}

function barsByNode(state: RunState, now: number): Map<NodeState, Bar[]> {
  const bars = new Map<NodeState, Bar[]>();
  for (const [laneKind, lanes] of lanesByKind(state, now))
    for (const [lane, stretches] of lanes.entries())
      for (const { node, attempt, kind, from, to } of stretches) {
        const status = kind === "working" ? (attempt.ended?.status ?? "running") : kind;
        const goesOn = !attempt.ended && to >= now;
        const bar: Bar = { kind: laneKind, lane, status, attempt: attempt.number, from, to: goesOn ? undefined : to };
        if (!bars.get(node)?.push(bar)) bars.set(node, [bar]);
      }
  return bars;
}

function rowOf(run: ReportedRun, node: NodeState, bars: Bar[], stops: readonly Span[], now: number): NodeRow {
  const { job, progress, attempts } = node;
  const isWorking = progress.status === "running";
  const isWaiting = !isWorking && liveAttempt(node) !== undefined && run.status === "running";
  return {
    id: job.id,
    name: nodeName(job),
    phase: job.phase,
    status: progress.status,
    note: shorten(noteOn(node), LONGEST_NOTE),
    attempts: attempts.length,
    time: { seconds: secondsWorked(node, now), since: isWorking ? now : undefined },
    waited: { seconds: secondsWaited(node, now, stops), since: isWaiting ? now : undefined },
    cost: shortUsage(usageOf(node)) || undefined,
    question: openQuestion(run.state, node),
    needsAttention: needsAttention(node) || undefined,
    standing: standingOf(node),
    bars,
  };
}

function headOf({ state, status }: ReportedRun, stops: readonly Span[], now: number): RunHead {
  const { start, options, plan } = state;
  const startedAt = Date.parse(start.timestamp);
  const goesOn = status === "running" || liveAttempts(state).some(({ node }) => node.progress.status === "running");
  const last = stops.at(-1);
  const arrows = plan.nodes.length <= MOST_BOXES ? runPicture(state, "", now).arrows : [];
  const stopped = stops.reduce((sum, { from, to }) => sum + to - from, 0);
  return {
    id: start.run_id,
    plan: planName(start),
    verdict: status,
    isPaused: state.isPaused,
    isStopping: state.cancelledBy !== undefined,
    startedAt,
    endedAt: goesOn ? undefined : state.end ? Date.parse(state.end.timestamp) : (last?.from ?? now),
    time: state.end
      ? { seconds: activeSeconds(state) }
      : { seconds: (now - startedAt - stopped) / 1000, since: goesOn ? now : undefined },
    schedule: `${plural(options.max_parallel, "slot")}, ${options.schedule === "eager" ? "eager" : "in phases"}`,
    cost: shortUsage(state.usage),
    usage: usageLines(state).join(""),
    resumeCommand: commandFor(state, "resume"),
    stops,
    criticalPath: criticalNodes(state, now).nodes.map(({ job }) => job.id),
    criticalArrows: arrows.flatMap(({ from, to, isCritical }) => (isCritical ? arrowKey(from, to) : [])),
    offers: [],
  };
}

export function runView(run: ReportedRun, now: number): RunView {
  const { state } = run;
  const stops = stopsOf(state, now, run.status === "running");
  const bars = barsByNode(state, now);
  return {
    head: headOf(run, stops, now),
    rows: inPhaseOrder(state).map((node) => rowOf(run, node, bars.get(node) ?? [], stops, now)),
  };
}
