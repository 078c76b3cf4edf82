// The plan by status. Graphviz has placed the boxes once; their colours and words follow the run.

import { useContext, useEffect, useRef } from "preact/hooks";
import type { GraphBox, GraphView, NodeRow } from "../model.ts";
import { rowCounts, SYMBOLS, shownTime } from "../wording.ts";
import { AddressContext, addressHash, openedAt } from "./address.ts";
import { Frame } from "./frame.tsx";
import type { Shown } from "./shown.ts";

/** Smaller text cannot be read, so a larger graph scrolls. */
const SMALLEST_FIT = 0.7;
const LARGEST_FIT = 1.15;
/** The `max-height` of a frame, as a share of the window. */
const FRAME_SHARE = 0.7;
const LINE_HEIGHT = 14;

function detailOf(rows: readonly NodeRow[], { matches, now }: Shown): string {
  const [only, other] = rows;
  if (only && !other)
    return `${SYMBOLS[only.status]} ${only.status}${only.attempts > 0 && only.status !== "waiting" ? ` ${shownTime(only.time, now)}` : ""}`;
  const passing = rows.filter(({ id }) => matches?.has(id) ?? true);
  const [first, ...rest] = rowCounts(passing);
  if (matches || !first) return `${passing.length} of ${rows.length} match`;
  return `${SYMBOLS[first[0]]} ${first[1]}${rest.length > 0 ? ` of ${rows.length}` : ""} ${first[0]}`;
}

function Box({ box, shown }: { box: GraphBox; shown: Shown }) {
  const { where } = useContext(AddressContext);
  const { x, y, width, height, members, filter } = box;
  const rows = members.flatMap((id) => shown.byId.get(id) ?? []);
  const lines = rows.length > 0 ? [...box.lines, detailOf(rows, shown)] : box.lines;
  const drawing = (
    <>
      <rect x={x} y={y} width={width} height={height} rx={rows.length > 0 ? 7 : height / 2} />
      {lines.map((line, place) => (
        <text
          key={place}
          class={place < box.lines.length ? undefined : "detail"}
          x={x + width / 2}
          y={y + height / 2 + 4 + (place - (lines.length - 1) / 2) * LINE_HEIGHT}
        >
          {line}
        </text>
      ))}
    </>
  );
  if (rows.length === 0) return <g class="marker">{drawing}</g>;
  const passing = rows.filter(({ id }) => shown.matches?.has(id) ?? true);
  const counts = rowCounts(passing.length > 0 ? passing : rows);
  const isCritical = filter === undefined && shown.critical.has(box.id);
  return (
    <a
      data-item
      tabindex={-1}
      href={addressHash({ ...where, ...(filter === undefined ? openedAt(box.id) : { filter }) })}
      class={`node ${counts[0]?.[0]}${isCritical ? " critical" : ""}${passing.length > 0 ? "" : " dimmed"}`}
    >
      <title>
        {filter === undefined ? rows[0]?.name : counts.map(([name, count]) => `${count} ${name}`).join(", ")}
      </title>
      {drawing}
    </a>
  );
}

function Drawing({ graph, shown, scale }: { graph: GraphView; shown: Shown; scale: number }) {
  const svg = useRef<SVGSVGElement>(null);
  useEffect(() => {
    const frame = svg.current?.parentElement;
    const [urgent] = ["failed", "waiting", "running"].flatMap((name) => frame?.querySelector(`.node.${name}`) ?? []);
    if (!frame || !urgent) return;
    const [box, outer] = [urgent.getBoundingClientRect(), frame.getBoundingClientRect()];
    frame.scrollBy(box.x - outer.x - (outer.width - box.width) / 2, box.y - outer.y - outer.height / 2);
  }, []);
  const critical = new Set(shown.head.criticalArrows);
  const { width, height } = graph;
  return (
    // biome-ignore lint/a11y/noSvgWithoutTitle: a title would be a tooltip all over it, and its section has the name
    <svg ref={svg} data-drawn viewBox={`0 0 ${width} ${height}`} width={width * scale} height={height * scale}>
      <marker
        id="tip"
        viewBox="0 0 8 8"
        refX="8"
        refY="4"
        markerWidth="7"
        markerUnits="userSpaceOnUse"
        markerHeight="7"
        orient="auto"
      >
        <path d="M0 0.5L8 4L0 7.5z" />
      </marker>
      {graph.phases.map(({ label, ...place }) => (
        <g key={label} class="phase">
          <rect {...place} rx={10} />
          <text x={place.x + place.width / 2} y={place.y + 14}>
            {label}
          </text>
        </g>
      ))}
      {graph.arrows.map(({ key, path, label }) => (
        <g key={key} class={critical.has(key) ? "edge critical" : "edge"}>
          <path d={path} marker-end="url(#tip)" />
          {label && (
            <text x={label.x} y={label.y + 3}>
              {label.text}
            </text>
          )}
        </g>
      ))}
      {graph.boxes.map((box) => (
        <Box key={box.id} box={box} shown={shown} />
      ))}
    </svg>
  );
}

function fittingScale(graph: GraphView, width: number): number {
  const height = typeof document === "undefined" ? Infinity : FRAME_SHARE * document.documentElement.clientHeight - 4;
  // One that is too tall at any size scrolls down anyway, and may as well be easy to read.
  const byHeight = height / graph.height >= SMALLEST_FIT ? height / graph.height : LARGEST_FIT;
  return Math.max(SMALLEST_FIT, Math.min(LARGEST_FIT, width / graph.width, byHeight));
}

export function Graph({ graph, shown }: { graph: GraphView | undefined; shown: Shown }) {
  return (
    <Frame title="Graph" note={graph?.note ?? "The thick line is the critical path."} zooms={[0.1, 5]} growsDown>
      {(zoom, width) =>
        graph ? (
          <Drawing graph={graph} shown={shown} scale={zoom * fittingScale(graph, width - 2)} />
        ) : (
          <p class="empty">The graph is being laid out.</p>
        )
      }
    </Frame>
  );
}
