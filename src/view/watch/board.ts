// The whole screen of `tea watch`: which nodes get a tile, and where each goes.

import { shortUsage } from "../../facts/notes.ts";
import { RunFacts, statusCounts } from "../../facts/run-facts.ts";
import { activeSeconds } from "../../facts/times.ts";
import type { RunStatus } from "../../run/model/events.ts";
import type { NodeState, NodeStatus, RunState } from "../../run/model/state.ts";
import { hasEnded, liveAttempt, selectedIn } from "../../run/model/state.ts";
import { hasFailure } from "../../run/model/verdict.ts";
import type { RunFolder } from "../../run/store/run-folder.ts";
import { cut, padded, widthOf } from "../../text/columns.ts";
import { formatDuration } from "../../text/duration.ts";
import { nodeName, oneLine } from "../../text/printable.ts";
import { type Colour, noPaint, type Paint } from "../style.ts";
import { phaseCount, planName, progressBar, statusSymbol } from "../wording.ts";
import { type Tile, tileLines } from "./tile.ts";

export type TileScreen = Pick<Tile, "screen" | "wraps">;

export interface Size {
  readonly columns: number;
  readonly rows: number;
}

const SMALLEST_TILE = { columns: 28, rows: 5 };
const SIDEBAR = { narrow: 21, wide: 28 };
/** Columns to rows, in the tile that reads best. */
const BEST_SHAPE = 5;

/** Shares `total` out as evenly as whole numbers allow. */
const share = (total: number, count: number, place: number) =>
  Math.floor((total * (place + 1)) / count) - Math.floor((total * place) / count);

/** The waiting ones first. */
export function tiledNodes({ byStatus }: RunState): NodeState[] {
  return [...byStatus.waiting, ...byStatus.running, ...byStatus.queued];
}

export class Board {
  readonly shown: NodeState[];
  private readonly all: NodeState[];
  readonly across: number;
  private readonly sidebar: number;
  private readonly area: Size;

  constructor(
    private readonly progress: RunTally,
    private readonly selected: NodeState | undefined,
    private readonly size: Size,
  ) {
    // A node that does not run has a tile for as long as it is selected.
    this.all = [...new Set([...tiledNodes(progress.state), ...(selected ? [selected] : [])])];
    this.sidebar = size.columns < 70 ? 0 : size.columns < 140 ? SIDEBAR.narrow : SIDEBAR.wide;
    this.area = {
      columns: size.columns - this.sidebar - Math.sign(this.sidebar),
      rows: size.rows - (this.sidebar ? 1 : 2),
    };
    const fits = (side: keyof Size) => Math.max(1, Math.floor(this.area[side] / SMALLEST_TILE[side]));
    const room = this.area.rows < 3 || this.area.columns < 12 ? 0 : fits("columns") * fits("rows");
    // Selecting a hidden node turns the page.
    const first = Math.floor((this.selected ? this.all.indexOf(this.selected) : 0) / room) * room || 0;
    this.shown = this.all.slice(first, first + room);
    const down = (across: number) => Math.ceil(this.shown.length / across);
    const comfort = (across: number) =>
      Math.min(this.area.columns / across, (BEST_SHAPE * this.area.rows) / down(across));
    const choices = Array.from({ length: fits("columns") }, (_, index) => index + 1).filter(
      (across) => down(across) <= fits("rows"),
    );
    this.across = choices.sort((a, b) => comfort(b) - comfort(a))[0] ?? 1;
  }

  lines(screenOf: (node: NodeState) => TileScreen, hint: string, paint: Paint): string[] {
    const { progress, sidebar, area, size } = this;
    const tiles = this.tileRows(screenOf, paint);
    const side = sidebar ? sidebarLines(progress, sidebar, area.rows, paint) : [];
    const beside = (row: number) => (sidebar ? `${side[row] ?? " ".repeat(sidebar)} ` : "");
    const hidden = this.all.length - this.shown.length;
    const warning = cut(
      `${hidden > 0 ? `${hidden} hidden · ` : ""}${progress.state.isPaused ? "Paused · " : ""}${progress.status === "interrupted" ? "No controller: tea resume · " : ""}`,
      size.columns - 1,
    );
    return [
      ...(sidebar ? [] : [cut(progressFacts(progress).join(" · "), size.columns)]),
      ...Array.from({ length: area.rows }, (_, row) => beside(row) + (tiles[row] ?? "")),
      paint("yellow", warning) + paint("dim", cut(hint, size.columns - widthOf(warning) - 1)),
    ];
  }

  private tileRows(screenOf: (node: NodeState) => TileScreen, paint: Paint): string[] {
    const { shown, across, area } = this;
    if (this.all.length === 0) return ["", paint("dim", "  No node is running just now.")];
    const down = Math.ceil(shown.length / across);
    return Array.from({ length: down }, (_, band) => {
      const members = shown.slice(band * across, (band + 1) * across);
      const rows = share(area.rows, down, band);
      const tiles = members.map((node, place) =>
        tileLines(
          { ...this.titleOf(node), ...screenOf(node) },
          share(area.columns, members.length, place),
          rows,
          paint,
          paint !== noPaint,
        ),
      );
      return Array.from({ length: rows }, (_, row) => tiles.map((lines) => lines[row]).join(""));
    }).flat();
  }

  private titleOf(node: NodeState): Omit<Tile, keyof TileScreen> {
    const attempt = liveAttempt(node);
    const { name, status, gauges, note, ...facts } = new RunFacts(this.progress, this.progress.now).of(node);
    const seconds = status === "running" ? (facts.seconds ?? 0) : facts.waitedSeconds;
    const doing = attempt?.stopping
      ? "stopping"
      : (status === "running" && oneLine(attempt?.steps.at(-1) ?? "")) || status;
    const key = this.shown.indexOf(node) + 1;
    return {
      name: `${key <= 9 ? `${key} ` : ""}${name}`,
      facts: [attempt ? `${doing} ${formatDuration(Math.floor(seconds))}` : status, ...gauges].join(" · "),
      footer: attempt ? oneLine(attempt.agent?.needs_person ?? attempt.agent?.activity ?? "") : note,
      colour: status === "waiting" ? "yellow" : status === "failed" ? "red" : "cyan",
      isSelected: node === this.selected,
    };
  }
}

// The run's progress, beside the tiles of `tea watch`.

export interface RunTally {
  readonly state: RunState;
  readonly status: RunStatus;
  readonly secondsLeft: number | undefined;
  readonly folder: RunFolder;
  readonly now: number;
}

const doneIn = (state: RunState) => selectedIn(state).filter(hasEnded).length;
const totalIn = ({ nodes, deselected }: RunState) => nodes.size - deselected;

function progressFacts({ state, status, secondsLeft, now }: RunTally): string[] {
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
function sidebarLines(progress: RunTally, columns: number, rows: number, paint: Paint): string[] {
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
