// One run, and the list of runs, as text.

import { inPhaseOrder, RunFacts, statusCounts } from "../../facts/run-facts.ts";
import { writtenId } from "../../plan/foreach/instances.ts";
import { commandFor } from "../../run/model/commands.ts";
import type { RunStatus } from "../../run/model/events.ts";
import type { RunState } from "../../run/model/state.ts";
import type { ListedRun } from "../../run/store/list-runs.ts";
import type { ObservedRun } from "../../run/store/observe.ts";
import { formatDuration } from "../../text/duration.ts";
import { oneLine, plural, shorten } from "../../text/printable.ts";
import { shellQuote } from "../../text/shell/words.ts";
import { type Fold, foldedName, foldedNodes } from "../instances.ts";
import { usageLines } from "../outline.ts";
import { questionLines } from "../progress/plain-progress.ts";
import { failureLines } from "../progress/summary.ts";
import { type Colour, type Paint, tableLines } from "../style.ts";
import { planName, statusSymbol } from "../wording.ts";

type ShownRun = Pick<ObservedRun, "state" | "folder" | "status" | "controller">;

const ROWS_BEFORE_FOLDING = 60;
const RUN_COLOURS: Record<RunStatus | "unreadable", Colour> = {
  running: "cyan",
  succeeded: "green",
  failed: "red",
  cancelled: "yellow",
  interrupted: "yellow",
  unreadable: "red",
};

const ago = (time: number) => `${formatDuration(Math.round((Date.now() - time) / 1000))} ago`;

function foldRow({ node, facts, count }: Fold, paint: Paint): string[] {
  const { name, phase, status, seconds, gauges, note } = facts;
  const [symbol, standing] = [statusSymbol(status, paint), [String(phase), status]];
  if (count > 1) return [symbol, foldedName(writtenId(node.job), count), ...standing, "", ""];
  const time = seconds === undefined ? "" : formatDuration(seconds);
  return [symbol, name, ...standing, time, [...gauges, note].filter(Boolean).join(" · ")];
}

function advice({ status, state, controller }: ShownRun): string[] {
  if (status === "running" && state.isPaused) return [`It is paused. Go on with: ${commandFor(state, "resume")}`];
  if (status === "running")
    return [`Its controller is pid ${controller?.pid}. Watch it with: ${commandFor(state, "attach")}`];
  const resume = `Resume with: ${commandFor(state, "resume")}`;
  if (status === "interrupted")
    return ["Its controller is gone. Running nodes carry on, but nothing new starts.", resume];
  return status === "succeeded" ? [] : [resume];
}

function headLine(start: RunState["start"], status: RunStatus, paint: Paint): string {
  return `Run ${start.run_id} of ${planName(start)}: ${paint(RUN_COLOURS[status], status)}, started ${ago(Date.parse(start.timestamp))}`;
}

export function statusLines(run: ShownRun, showsAll: boolean, paint: Paint): string[] {
  const { state, status, folder } = run;
  const nodes = showsAll ? [...state.nodes.values()].sort((a, b) => a.job.phase - b.job.phase) : inPhaseOrder(state);
  const rows = foldedNodes(new RunFacts(run), nodes, showsAll ? () => undefined : undefined);
  const isShort = showsAll || rows.length <= ROWS_BEFORE_FOLDING;
  const shown = isShort ? rows : rows.filter(({ facts }) => !facts.canFold).slice(0, ROWS_BEFORE_FOLDING);
  const hidden = shown.reduce((left, { count }) => left - count, nodes.length);
  const counts = statusCounts(state).map(([name, count]) => `${count} ${name}`);
  if (state.deselected > 0) counts.push(`${state.deselected} left out`);
  const blocks = [
    [headLine(state.start, status, paint), `Nodes: ${counts.join(", ") || "none"}`, ...usageLines(state)],
    [
      ...(shown.length > 0
        ? tableLines(
            ["", "NODE", "PHASE", "STATUS", "TIME", ""],
            shown.map((fold) => foldRow(fold, paint)),
            paint,
          )
        : []),
      ...(hidden > 0 ? [`… and ${plural(hidden, "other node")}; --all shows them`] : []),
    ],
    failureLines(state, folder, paint).slice(0, showsAll ? undefined : 2 * ROWS_BEFORE_FOLDING),
    questionLines(state),
    advice(run),
  ];
  return blocks.flatMap((block) => (block.length > 0 ? ["", ...block] : [])).slice(1);
}

export function runListLines(runs: readonly ListedRun[], paint: Paint): string[] {
  const rows = runs.map((run) => {
    const known = [run.folder.runId, paint(RUN_COLOURS[run.status], run.status), ago(run.startedAt)];
    if (run.status === "unreadable") return [...known, "", "", run.problem];
    const { start, end, counts, startedAt } = run;
    const time = end ? formatDuration(end.elapsed ?? (Date.parse(end.timestamp) - startedAt) / 1000) : "";
    return [
      ...known,
      time,
      `${counts.succeeded}/${counts.total - run.deselected}`,
      shorten(oneLine([planName(start), ...(start.asked ?? []).map(shellQuote)].join(" ")), 100) +
        (start.parent ? ` (inside ${start.parent.run_id})` : ""),
    ];
  });
  return tableLines(["RUN", "STATUS", "STARTED", "TIME", "SUCCEEDED", "PLAN"], rows, paint);
}
