// One frame of the live view. It never has more rows or columns than it is given, whatever the plan's size.

import { shortUsage } from "../../facts/notes.ts";
import { isWatching, RunFacts } from "../../facts/run-facts.ts";
import { writtenId } from "../../plan/foreach/instances.ts";
import { commandFor } from "../../run/model/commands.ts";
import type { NodeState } from "../../run/model/state.ts";
import { hasFailure } from "../../run/model/verdict.ts";
import type { RunFolder } from "../../run/store/run-folder.ts";
import { lastLines } from "../../secrets/logs.ts";
import { cut, padded, widthOf } from "../../text/columns.ts";
import { formatDuration } from "../../text/duration.ts";
import { nodeName, oneLine } from "../../text/printable.ts";
import { foldedName } from "../instances.ts";
import type { Paint } from "../style.ts";
import { answerAdvice, progressBar, statusSymbol } from "../wording.ts";
import type { PhaseTally } from "./phase-tally.ts";
import { chooseRows, type RowSources } from "./row-choice.ts";
import type { Row } from "./row-list.ts";

export interface Scene extends RowSources {
  readonly folder: RunFolder;
  readonly phases: PhaseTally;
  /** When the run would have begun, had it never lain stopped. */
  readonly clockStart: number;
  readonly secondsLeft: number | undefined;
  readonly columns: number;
  readonly rows: number;
  readonly now: number;
  readonly paint: Paint;
  /** What the keys have opened, such as a log or a question. */
  readonly panel: readonly string[];
  readonly keyHint: string;
}

const TIME_COLUMNS = 6;

function clock(milliseconds: number): string {
  return formatDuration(Math.floor(milliseconds / 1000));
}

function progressLine({ state, phases, clockStart, secondsLeft, columns, now, paint }: Scene): string {
  const { succeeded, failed, skipped, cancelled, waiting } = state.byStatus;
  const done = succeeded.size + failed.size + skipped.size + cancelled.size - state.deselected;
  const total = state.nodes.size - state.deselected;
  const facts = [
    `${done}/${total}`,
    ...(state.options.schedule === "phases" ? [`Phase ${Math.max(state.phase, 1)}/${phases.count}`] : []),
    ...(state.isPaused ? ["paused"] : []),
    ...(isWatching(state) ? ["watching for changes"] : []),
    ...(waiting.size > 0 ? [`${waiting.size} waiting`] : []),
    ...(failed.size > 0 ? [`${failed.size} failed`] : []),
    clock(now - clockStart),
    ...[shortUsage(state.usage)].filter(Boolean),
    ...(secondsLeft && !state.cancelledBy ? [`about ${formatDuration(Math.ceil(secondsLeft))} left`] : []),
  ].join(" · ");
  const width = Math.min(30, columns - widthOf(facts) - 1);
  if (width < 5) return cut(facts, columns);
  return `${progressBar(done / Math.max(total, 1), width, hasFailure(state) ? "red" : "green", paint)} ${facts}`;
}

function latestOutput(node: NodeState, folder: RunFolder): string {
  const attempt = node.attempts.at(-1);
  const { status } = node.progress;
  const isAtWork = status === "running" && !attempt?.stopping && !attempt?.agent?.activity;
  if (!attempt || !(isAtWork || status === "failed")) return "";
  const lines = lastLines(folder.log(attempt.window), isAtWork ? 1 : 3);
  return oneLine(lines.findLast((line) => !line.startsWith("=== ")) ?? "");
}

function nodeRow(node: NodeState, indent: string, nameColumns: number, scene: Scene): Row {
  const { state, folder, now, paint } = scene;
  const { progress, job } = node;
  const columns = scene.columns - indent.length;
  const { succeeded, total } = scene.phases.instancesWith(node);
  if (succeeded > 1 && progress.status === "succeeded" && node !== scene.selected) {
    const text = cut(`${foldedName(writtenId(job), succeeded)} of ${total}`, columns - 3);
    return { key: `node ${job.id}`, title: `${indent} ${statusSymbol("succeeded", paint)} ${text}` };
  }
  const { name, seconds, gauges, note } = new RunFacts({ state, folder }, now).of(node);
  const time = seconds === undefined ? "" : "attempt" in progress ? clock(seconds * 1000) : formatDuration(seconds);
  const head = cut(`${padded(name, nameColumns)} ${time.padStart(TIME_COLUMNS)}`, columns - 3);
  const facts = [...gauges, note, latestOutput(node, folder)];
  const detail = cut(facts.filter(Boolean).join(" · "), columns - 5 - widthOf(head));
  const colour = progress.status === "failed" ? "red" : progress.status === "waiting" ? "yellow" : "dim";
  const isSelected = node === scene.selected;
  return {
    key: `node ${job.id}`,
    title: `${indent}${isSelected ? ">" : " "}${statusSymbol(progress.status, paint)} ${isSelected ? paint("bold", head) : head}`,
    output: [
      detail && paint(colour, detail),
      ...answerAdvice(state, node).map((command) => cut(`${indent}   ${command}`, scene.columns)),
    ].join("\n"),
  };
}

function toComeRow(node: NodeState, indent: string, { phases, columns, paint }: Scene): Row {
  const id = writtenId(node.job);
  const text = cut(`${foldedName(id, phases.instancesWith(node).toCome)} to come`, columns - indent.length - 3);
  return { key: `to come ${id}`, title: `${indent} ${statusSymbol("pending", paint)} ${paint("dim", text)}` };
}

function phaseRow(phase: number, children: Row[], { state, phases, columns, paint }: Scene): Row {
  const { done, total, failed, skipped } = phases.of(phase);
  const isUnderWay = done < total && phase <= state.phase;
  const ending = failed > 0 ? "failed" : skipped === total ? "skipped" : "succeeded";
  const status = isUnderWay ? "running" : done < total ? "pending" : ending;
  const text = cut(`Phase ${phase} · ${status === "skipped" ? status : `${done} of ${total} done`}`, columns - 2);
  return {
    key: `phase ${phase}`,
    title: `${statusSymbol(status, paint)} ${paint(isUnderWay ? "bold" : "dim", text)}`,
    children,
  };
}

function footer({ state, columns, paint, keyHint }: Scene): string {
  const advice =
    state.cancelledBy === "SIGINT" && state.controller.pid === process.pid ? " Ctrl-C again kills at once" : "";
  if (state.cancelledBy) return paint("yellow", cut(`Stopping…${advice}`, columns));
  if (state.isPaused) return paint("yellow", cut(`Paused: nothing new starts · ${keyHint}`, columns));
  return paint("dim", cut(`Watch: ${commandFor(state, "attach")} · ${keyHint}`, columns));
}

export function frameRows(scene: Scene): Row[] {
  const { state, rows, columns, paint, panel } = scene;
  const top = { key: "progress", title: progressLine(scene) };
  const bottom = { key: "keys", title: [...panel, footer(scene)].slice(-Math.max(1, rows - 1)).join("\n") };
  if (rows < 2) return [top];
  const phaseCount = state.options.schedule === "phases" ? scene.phases.count : 0;
  const room = Math.max(0, rows - 2 - panel.length);
  const { nodes, phases, hidden } = chooseRows(scene, phaseCount, room);
  const asking = nodes.filter(({ progress }) => progress.status === "waiting").length;
  const spare = hidden ? 0 : Math.max(0, room - phases.length - nodes.length - asking);
  // Where there is room, the last row of a `foreach` node is followed by one for its instances that have yet to start.
  const unfinished = nodes.filter((node) => scene.phases.instancesWith(node).toCome > 0);
  const followed = [...new Map(unfinished.map((node) => [writtenId(node.job), node])).values()].slice(0, spare);
  const indent = phases.length > 0 ? " " : "";
  const longest = Math.max(12, ...nodes.map(({ job }) => widthOf(nodeName(job))));
  const rowsOf = (node: NodeState) => [
    nodeRow(node, indent, Math.min(longest, Math.floor(columns * 0.4)), scene),
    ...(followed.includes(node) ? [toComeRow(node, indent, scene)] : []),
  ];
  const inPhase = (phase: number) => nodes.filter(({ job }) => job.phase === phase).flatMap(rowsOf);
  return [
    top,
    ...(phases.length > 0 ? phases.map((phase) => phaseRow(phase, inPhase(phase), scene)) : nodes.flatMap(rowsOf)),
    ...(hidden ? [{ key: "hidden", title: paint("dim", cut(`   … ${hidden}`, columns)) }] : []),
    bottom,
  ];
}
