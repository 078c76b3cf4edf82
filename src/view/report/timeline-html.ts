// The report's timeline: a lane for each slot, and lanes for nodes that wait for an answer.
import type { NodeState, RunState } from "../../run/model/state.ts";
import { lanesOf, type Stretch } from "../../run/model/timeline.ts";
import { formatDuration } from "../../text/duration.ts";
import { escaped } from "../../text/markup.ts";
import { nodeName, shorten } from "../../text/printable.ts";
import { noPaint } from "../style.ts";
import { statusSymbol } from "../wording.ts";

const SHORTEST_BREAK_MS = 60_000;
const TICK_SECONDS = [
  0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 43_200,
  86_400,
];
const MOST_TICKS = 8;
/** A name up to this length is shown whole or not at all. */
const WHOLE_NAME = 14;

/** Time as a share of the width. A long gap in which nothing ran, as before a resume, is taken out. */
class Scale {
  readonly breaks: { at: number; length: number }[] = [];
  readonly length: number;
  private readonly start: number;

  constructor(stretches: readonly Stretch[]) {
    const inOrder = stretches.toSorted((a, b) => a.from - b.from);
    this.start = inOrder[0]?.from ?? 0;
    let end = this.start;
    for (const { from, to } of inOrder) {
      if (from - end > SHORTEST_BREAK_MS) this.breaks.push({ at: end, length: from - end });
      end = Math.max(end, to);
    }
    this.length = Math.max(1, this.offsetOf(end));
  }

  offsetOf(time: number): number {
    return this.breaks.reduce((offset, { at, length }) => (at < time ? offset - length : offset), time - this.start);
  }

  percent(milliseconds: number): string {
    return `${Number(((100 * milliseconds) / this.length).toFixed(3))}%`;
  }
}

function axisHtml(scale: Scale): string {
  const seconds = scale.length / 1000;
  const step = TICK_SECONDS.find((each) => seconds / each <= MOST_TICKS) ?? seconds / MOST_TICKS;
  const ticks = Array.from({ length: Math.ceil((0.96 * seconds) / step) }, (_, count) => count * step);
  const named = (tick: number) => (step < 0.1 ? `${Math.round(tick * 1000)}ms` : formatDuration(tick));
  return [
    ...ticks.map((tick) => `<i style="left:${scale.percent(tick * 1000)}">${named(tick)}</i>`),
    ...scale.breaks.map(
      ({ at, length }) =>
        `<b style="left:${scale.percent(scale.offsetOf(at))}">${formatDuration(length / 1000)} idle</b>`,
    ),
  ].join("");
}

export function timelineHtml(
  state: RunState,
  places: ReadonlyMap<NodeState, number>,
  critical: ReadonlySet<NodeState>,
  now: number,
): string {
  const { slots, waiting } = lanesOf(state, now);
  if (slots.length + waiting.length === 0) return "<p>Nothing has started.</p>";
  const scale = new Scale([...slots, ...waiting].flat());
  const bar = ({ node, attempt, kind, from, to }: Stretch) => {
    const status = kind === "working" ? (attempt.ended?.status ?? "running") : kind;
    const label = `${shorten(nodeName(node.job), 40)}${node.attempts.length > 1 ? ` #${attempt.number}` : ""}`;
    const name = `${statusSymbol(status, noPaint)} ${label.length <= WHOLE_NAME ? label.replaceAll(" ", "\u00a0") : label}`;
    const place = `left:${scale.percent(scale.offsetOf(from))};width:${scale.percent(to - from)}`;
    const kinds = `${status}${critical.has(node) ? " critical" : ""}`;
    return `<button class="${kinds}" data-node="${places.get(node)}" style="${place}" title="${status} ${formatDuration((to - from) / 1000)}">${escaped(name)}</button>`;
  };
  const lane = (name: string, stretches: readonly Stretch[]) =>
    `<div class="lane"><span>${name}</span><div>${stretches.map(bar).join("")}</div></div>`;
  const lanes = [
    ...slots.map((each, index) => lane(`Slot ${index + 1}`, each)),
    ...waiting.map((each) => lane("Waiting", each)),
  ];
  return `<div class="frame" id="timeline"><div class="sheet"><div class="axis">${axisHtml(scale)}</div>${lanes.join("\n")}</div></div>`;
}
