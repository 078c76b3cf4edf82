// Who held which slot when, with lanes for services and for nodes that wait for an answer.

import { Fragment } from "preact";
import { useContext, useMemo } from "preact/hooks";
import { formatDuration } from "../../../text/duration.ts";
import type { Bar, NodeRow } from "../model.ts";
import { TimeScale } from "../time-scale.ts";
import { SYMBOLS } from "../wording.ts";
import { AddressContext, nodeLinksFrom } from "./address.ts";
import { LinkToNode } from "./basics.tsx";
import { Frame } from "./frame.tsx";
import type { Shown } from "./shown.ts";

const MOST_NAMED = 8;
const PIXELS_PER_TICK = 110;
const NARROWEST_NAMED = 12;
const NARROWEST = 280;

interface Lane {
  readonly name: string;
  readonly bars: { row: NodeRow; bar: Bar }[];
}

const percent = (share: number) => `${Number((100 * share).toFixed(4))}%`;

function lanesOf(rows: readonly NodeRow[]): Lane[] {
  const byKind: Record<Bar["kind"], Lane[]> = { slot: [], service: [], wait: [] };
  for (const row of rows)
    for (const bar of row.bars) {
      const lanes = byKind[bar.kind];
      lanes[bar.lane] ??= {
        name: { slot: `Slot ${bar.lane + 1}`, service: "Service", wait: "Waiting" }[bar.kind],
        bars: [],
      };
      lanes[bar.lane]?.bars.push({ row, bar });
    }
  const all = Object.values(byKind).flat();
  for (const { bars } of all) bars.sort((a, b) => a.bar.from - b.bar.from);
  return all;
}

/** Thousands of bars are not gone through again for a tick of the clock that moves none of them. */
function Sheet({ shown, width }: { shown: Shown; width: number }) {
  const { head, rows, matches, now } = shown;
  return useMemo(() => <Lanes shown={shown} width={width} />, [head, rows, matches, width, head.endedAt ?? now]);
}

function Lanes({ shown, width }: { shown: Shown; width: number }) {
  const { where } = useContext(AddressContext);
  const { head, rows, now, matches, critical } = shown;
  const linkTo = nodeLinksFrom(where);
  const lanes = lanesOf(rows);
  if (lanes.length === 0) return <p class="empty">Nothing has started.</p>;
  const ends = lanes.map(({ bars }) => bars.at(-1)?.bar).map((bar) => bar?.to ?? bar?.from ?? 0);
  const end = Math.max(head.endedAt ?? now, ...ends);
  const scale = new TimeScale(head.startedAt, end, head.stops);
  const ticks = scale.ticks(width / PIXELS_PER_TICK);
  const barOf = ({ row, bar }: Lane["bars"][number]) => {
    const { status, attempt, from, to = end } = bar;
    const left = scale.shareAt(from);
    const share = scale.shareAt(to) - left;
    const name = `${row.name}${row.attempts > 1 ? ` #${attempt}` : ""}`;
    return (
      <a
        key={`${row.id} ${from} ${attempt}`}
        data-item
        tabindex={-1}
        href={linkTo(row.id)}
        class={`${status}${critical.has(row.id) ? " critical" : ""}${matches && !matches.has(row.id) ? " dimmed" : ""}`}
        style={{ left: percent(left), width: percent(share) }}
        title={`${name}: ${status}, ${formatDuration((to - from) / 1000)}`}
      >
        {share * width > NARROWEST_NAMED && `${SYMBOLS[status]} ${name}`}
      </a>
    );
  };
  return (
    <div class="sheet" style={{ width: `${width}px` }}>
      <div class="lane axis">
        <span />
        <div data-drawn>
          {ticks.map(({ share, label }) => (
            <i key={label} style={{ left: percent(share) }}>
              {label}
            </i>
          ))}
        </div>
      </div>
      <div class="grid">
        {ticks.map(({ share, label }) => (
          <i key={label} style={{ left: percent(share) }} />
        ))}
        {scale.stops.map(({ from, to }) => (
          <b key={from} style={{ left: percent(scale.shareAt(from)), width: percent(scale.stopShare) }}>
            <span class="label">stopped {formatDuration((to - from) / 1000)}</span>
          </b>
        ))}
      </div>
      {lanes.map(({ name, bars }, place) => (
        <div key={place} class="lane">
          <span>{name}</span>
          <div>{bars.map(barOf)}</div>
        </div>
      ))}
    </div>
  );
}

export function Timeline({ shown }: { shown: Shown }) {
  const path = shown.head.criticalPath.flatMap((id) => shown.byId.get(id) ?? []);
  const note = path.length > 0 && (
    <>
      The critical path is underlined:{" "}
      {path.slice(0, MOST_NAMED).map((row, place) => (
        <Fragment key={row.id}>
          {place > 0 && " → "}
          <LinkToNode row={row} />
        </Fragment>
      ))}
      {path.length > MOST_NAMED && ` → ${path.length - MOST_NAMED} more`}
    </>
  );
  return (
    <Frame title="Timeline" note={note} zooms={[1, 200]} growsDown={false}>
      {(zoom, width) => <Sheet shown={shown} width={zoom * Math.max(NARROWEST, width)} />}
    </Frame>
  );
}
