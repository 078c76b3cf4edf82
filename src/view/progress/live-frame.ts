// One frame of the live view. It never has more rows or columns than it is given, whatever the plan's size.

import { commandFor } from "../../run/model/commands.ts";
import { elapsedOf, liveAttempt, type NodeState, type RunState } from "../../run/model/state.ts";
import { hasFailure } from "../../run/model/verdict.ts";
import type { RunFolder } from "../../run/store/run-folder.ts";
import { lastLines } from "../../system/log-file.ts";
import { cut, padded, widthOf } from "../../text/columns.ts";
import { formatDuration } from "../../text/duration.ts";
import { nodeName, oneLine } from "../../text/printable.ts";
import type { Paint } from "../style.ts";
import { answerAdvice, gaugesOf, noteOn, progressBar, shortUsage, statusSymbol } from "../wording.ts";

export interface Scene {
  readonly state: RunState;
  readonly folder: RunFolder;
  readonly phases: number;
  /** When the run would have begun, had it never lain stopped. */
  readonly clockStart: number;
  /** The latest successes, oldest first. They fill the rows that are left. */
  readonly recent: readonly NodeState[];
  readonly retrying: ReadonlySet<NodeState>;
  readonly secondsLeft: number | undefined;
  readonly columns: number;
  readonly rows: number;
  readonly now: number;
  readonly paint: Paint;
  /** What Ctrl-C does here. */
  readonly keyHint: string;
}

const TIME_COLUMNS = 6;

function firstOf<T>(items: Iterable<T>, count: number): T[] {
  const first: T[] = [];
  for (const item of items) {
    if (first.length >= count) break;
    first.push(item);
  }
  return first;
}

function clock(milliseconds: number): string {
  return formatDuration(Math.floor(milliseconds / 1000));
}

export function progressLine({ state, phases, clockStart, secondsLeft, columns, now, paint }: Scene): string {
  const { succeeded, failed, skipped, cancelled, waiting } = state.byStatus;
  const done = succeeded.size + failed.size + skipped.size + cancelled.size;
  const facts = [
    `${done}/${state.nodes.size}`,
    ...(state.options.schedule === "phases" ? [`Phase ${Math.max(state.phase, 1)}/${phases}`] : []),
    ...(waiting.size > 0 ? [`${waiting.size} waiting`] : []),
    ...(failed.size > 0 ? [`${failed.size} failed`] : []),
    clock(now - clockStart),
    ...[shortUsage(state.usage)].filter(Boolean),
    ...(secondsLeft && !state.cancelledBy ? [`about ${formatDuration(Math.ceil(secondsLeft))} left`] : []),
  ].join(" · ");
  const width = Math.min(30, columns - widthOf(facts) - 1);
  if (width < 5) return cut(facts, columns);
  return `${progressBar(done / Math.max(state.nodes.size, 1), width, hasFailure(state) ? "red" : "green", paint)} ${facts}`;
}

function detailOf(node: NodeState, folder: RunFolder, now: number): string {
  const attempt = liveAttempt(node);
  const isAtWork = attempt && !attempt.stopping && !attempt.agent?.activity && node.progress.status === "running";
  const latest = isAtWork ? oneLine(lastLines(folder.log(attempt.window), 1)[0] ?? "") : "";
  return [...gaugesOf(node, folder, now), noteOn(node), latest.startsWith("=== ") ? "" : latest]
    .filter(Boolean)
    .join(" · ");
}

function nodeRow(node: NodeState, nameColumns: number, { folder, columns, now, paint }: Scene): string {
  const { progress } = node;
  const seconds = elapsedOf(node, now);
  const time = seconds === undefined ? "" : "attempt" in progress ? clock(seconds * 1000) : formatDuration(seconds);
  const head = cut(`${padded(nodeName(node.job), nameColumns)} ${time.padStart(TIME_COLUMNS)}`, columns - 3);
  const detail = cut(detailOf(node, folder, now), columns - 5 - widthOf(head));
  const tail =
    detail &&
    `  ${paint(progress.status === "failed" ? "red" : progress.status === "waiting" ? "yellow" : "dim", detail)}`;
  return ` ${statusSymbol(progress.status, paint)} ${head}${tail}`;
}

function footer({ state, columns, paint, keyHint }: Scene): string {
  const advice =
    state.cancelledBy === "SIGINT" && state.controller.pid === process.pid ? " Ctrl-C again kills at once" : "";
  if (state.cancelledBy) return paint("yellow", cut(`Stopping…${advice}`, columns));
  return paint("dim", cut(`Watch: ${commandFor(state, "attach")} · ${keyHint}`, columns));
}

/** The rows under the progress line. */
export function frameRows(scene: Scene): string[] {
  const { state, recent, retrying, rows, columns, paint } = scene;
  const { running, queued, waiting, failed } = state.byStatus;
  if (rows < 2) return [];
  const busy = running.size + queued.size + retrying.size;
  // A question takes two rows, and comes before all else.
  const overflows = 2 * waiting.size + busy + failed.size > rows - 2;
  const allRoom = Math.max(0, rows - (overflows ? 3 : 2));
  const asking = firstOf(waiting, Math.floor(allRoom / 2));
  const room = allRoom - 2 * asking.length;
  const failures = firstOf(failed, Math.max(room - busy, Math.floor(room / 3)));
  const active = [running, queued, retrying].flatMap((nodes) => firstOf(nodes, room)).slice(0, room - failures.length);
  const spare = room - failures.length - active.length;
  const shown = [...recent.slice(Math.max(0, recent.length - spare)), ...failures, ...active, ...asking];
  const longest = Math.max(0, ...shown.map(({ job }) => widthOf(nodeName(job))));
  const lines = shown.flatMap((node) => [
    nodeRow(node, Math.min(Math.max(longest, 12), Math.floor(columns * 0.4)), scene),
    ...answerAdvice(state, node).map((command) => cut(`   ${command}`, columns)),
  ]);
  const more = (count: number, what: string) => (count > 0 ? [`${count} more ${what}`] : []);
  const hidden = [
    ...more(waiting.size - asking.length, "waiting"),
    ...more(busy - active.length, "running"),
    ...more(failed.size - failures.length, "failed"),
  ];
  if (overflows && rows > 2) lines.push(paint("dim", cut(`   … ${hidden.join(", ")}`, columns)));
  return [...lines, footer(scene)];
}
