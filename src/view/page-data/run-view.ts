// A run's state as the data of its page. It says which clocks are running, so it stays true until the next event.

import type { NodeFacts } from "../../facts/node-facts.ts";
import { answerCommand, shortUsage } from "../../facts/notes.ts";
import { inPhaseOrder, type ReportedRun, RunFacts } from "../../facts/run-facts.ts";
import { activeSeconds, criticalNodes, type Stretch, stretchesOf } from "../../facts/times.ts";
import { runsTask } from "../../plan/plan.ts";
import { momentOf } from "../../run/control/requests.ts";
import { commandFor } from "../../run/model/commands.ts";
import type { NodeState, RunState } from "../../run/model/state.ts";
import { liveAttempt, liveAttempts, questionOf, screenQuestionOf } from "../../run/model/state.ts";
import { Heap } from "../../system/heap.ts";
import { oneLine, plural, printable, shorten } from "../../text/printable.ts";
import { MOST_BOXES } from "../graph/layout.ts";
import { runPicture } from "../graph/picture.ts";
import { usageLines } from "../outline.ts";
import type { Bar, NodeRow, Question, RunHead, RunView, StoryView } from "../page/model.ts";
import { arrowKey } from "../page/model.ts";
import { planName } from "../wording.ts";

const LONGEST_NOTE = 160;
const LONGEST_QUESTION = 4000;
const LONGEST_FINDINGS = 8000;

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
    isAboutWork: !asked.isGate,
    command: answerCommand(state, node),
    isOptional: until !== undefined,
  };
}

/** Each goes into the first lane that is free. */
function inLanes(stretches: Stretch[]): Stretch[][] {
  const lanes: Stretch[][] = [];
  const [busy, free] = [new Heap<number>(), new Heap<number>()];
  for (const stretch of stretches.sort((a, b) => a.from - b.from)) {
    while ((busy.lowestKey ?? Infinity) <= stretch.from) {
      const lane = busy.pop() ?? 0;
      free.push(lane, lane);
    }
    const lane = free.pop() ?? lanes.push([]) - 1;
    lanes[lane]?.push(stretch);
    busy.push(stretch.to, lane);
  }
  return lanes;
}

/** A node that waits for an answer holds no slot, so it has lanes of its own. */
function lanesOf(nodes: readonly NodeState[], now: number): { slots: Stretch[][]; waiting: Stretch[][] } {
  const all = nodes.flatMap((node) => node.attempts.flatMap((attempt) => stretchesOf(node, attempt, now)));
  return {
    slots: inLanes(all.filter(({ kind }) => kind !== "waiting")),
    waiting: inLanes(all.filter(({ kind }) => kind === "waiting")),
  };
}

/** A service that is ready holds no slot, so services are set apart. */
function lanesByKind(state: RunState, now: number): [Bar["kind"], Stretch[][]][] {
  const all = [...state.nodes.values(), ...state.former.values()];
  const among = (areServices: boolean) =>
    lanesOf(
      all.filter(({ job }) => Boolean(job.work.service) === areServices),
      now,
    );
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

function storyOf(
  { job, result }: NodeState,
  { commit, files = [], review, reviews, words }: NodeFacts,
): StoryView | undefined {
  if (!runsTask(job.work) || job.work.foreach !== undefined) return undefined;
  const shown = (text: string) => shorten(printable(text).trim(), LONGEST_FINDINGS);
  const [, said] = words?.findLast(([step]) => step === "implement" || step === "message") ?? [];
  return {
    order: result?.order ?? Number.MAX_SAFE_INTEGER,
    commit,
    files: files.map(oneLine),
    reviews: (reviews ?? (review ? [review] : [])).map(({ verdict, findings }) => ({
      verdict,
      findings: shown(findings),
    })),
    said: said && shown(said),
    offers: [],
  };
}

function rowOf(run: RunFacts, node: NodeState, bars: Bar[]): NodeRow {
  const { state, now } = run;
  const facts = run.of(node);
  const { id, name, phase, status, attempts, attention } = facts;
  const isWorking = status === "running";
  const isWaiting = !isWorking && liveAttempt(node) !== undefined && run.status === "running";
  const isFormer = state.former.has(id) || undefined;
  const question = openQuestion(state, node);
  const concerns = facts.concerns.slice(question && !question.isOptional && question.choices.length > 0 ? 1 : 0);
  return {
    ...{ id, name, phase, status, attempts, attention, question, isFormer, bars },
    note: shorten(facts.note, LONGEST_NOTE),
    time: { seconds: facts.seconds ?? 0, since: isWorking ? now : undefined },
    waited: { seconds: facts.waitedSeconds, since: isWaiting ? now : undefined },
    cost: shortUsage(facts.usage) || undefined,
    concerns: concerns.length > 0 ? concerns.map((text) => shorten(printable(text), LONGEST_QUESTION)) : undefined,
    moment: momentOf(node),
    of: node.job.instance?.of,
    isService: node.job.work.service || undefined,
    story: isFormer ? undefined : storyOf(node, facts),
  };
}

function headOf({ state, status, stops, now }: RunFacts): RunHead {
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
    succeeded: state.byStatus.succeeded.size,
    total: state.nodes.size - state.deselected,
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
  const [facts, bars] = [new RunFacts(run, now), barsByNode(state, now)];
  const nodes = [...inPhaseOrder(state), ...state.former.values()];
  return { head: headOf(facts), rows: nodes.map((node) => rowOf(facts, node, bars.get(node) ?? [])) };
}
