// The run's progress, beside the tiles of `tea watch`.

import { shortUsage } from "../../facts/notes.ts";
import { statusCounts } from "../../facts/run-facts.ts";
import type { RunStatus } from "../../run/model/events.ts";
import { hasEnded, type NodeState, type NodeStatus, type RunState, selectedIn } from "../../run/model/state.ts";
import { activeSeconds } from "../../run/model/timeline.ts";
import { hasFailure } from "../../run/model/verdict.ts";
import type { RunFolder } from "../../run/store/run-folder.ts";
import { padded } from "../../text/columns.ts";
import { formatDuration } from "../../text/duration.ts";
import { nodeName } from "../../text/printable.ts";
import type { Colour, Paint } from "../style.ts";
import { phaseCount, planName, progressBar, statusSymbol } from "../wording.ts";

export interface RunTally {
  readonly state: RunState;
  readonly status: RunStatus;
  readonly secondsLeft: number | undefined;
  readonly folder: RunFolder;
  readonly now: number;
}

const doneIn = (state: RunState) => selectedIn(state).filter(hasEnded).length;
const totalIn = ({ nodes, deselected }: RunState) => nodes.size - deselected;

export function progressFacts({ state, status, secondsLeft, now }: RunTally): string[] {
  const phase = state.options.schedule === "phases" ? `, phase ${Math.max(state.phase, 1)}/${phaseCount(state)}` : "";
  const left = secondsLeft && status === "running" ? `, ~${formatDuration(Math.ceil(secondsLeft))} left` : "";
  const time = formatDuration(Math.floor(activeSeconds(state, now)));
  return [
    `${doneIn(state)}/${totalIn(state)} done${phase}`,
    status === "running" ? time + (state.isPaused ? ", paused" : left) : status,
    shortUsage(state.usage),
  ].filter(Boolean);
}

/** Exactly that many columns, and at most that many rows. */
export function sidebarLines(progress: RunTally, columns: number, rows: number, paint: Paint): string[] {
  const { state } = progress;
  const line = (text: string, colour?: Colour) =>
    colour ? paint(colour, padded(text, columns)) : padded(text, columns);
  const marked = (status: NodeStatus, text: string) => `${statusSymbol(status, paint)} ${padded(text, columns - 2)}`;
  const lines = [
    line(planName(state.start), "bold"),
    line(`run ${state.start.run_id}`, "dim"),
    progressBar(doneIn(state) / Math.max(totalIn(state), 1), columns, hasFailure(state) ? "red" : "green", paint),
    ...progressFacts(progress).map((fact) => line(fact)),
    line(""),
    ...statusCounts(state).map(([status, count]) => marked(status, `${count} ${status}`)),
  ];
  const lists: [string, NodeState[]][] = [
    ["Failed", [...state.byStatus.failed]],
    ["Pending", [...state.byStatus.pending].sort((a, b) => a.job.phase - b.job.phase)],
    ["Done", [...state.byStatus.succeeded].reverse()],
  ];
  const filled = lists.filter(([, nodes]) => nodes.length > 0);
  for (const [place, [heading, nodes]] of filled.entries()) {
    const room = Math.floor((rows - lines.length) / (filled.length - place)) - 2;
    if (room > 0)
      lines.push(
        line(""),
        line(heading, "dim"),
        ...nodes.slice(0, room).map((node) => marked(node.progress.status, nodeName(node.job))),
      );
  }
  return lines.slice(0, rows);
}
