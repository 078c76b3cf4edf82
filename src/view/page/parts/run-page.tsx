// One run: its verdict, a filter, and the graph, timeline and table that the filter applies to.

import { useContext, useEffect, useRef } from "preact/hooks";
import { formatDuration } from "../../../text/duration.ts";
import type { GraphView } from "../model.ts";
import { headline, rowCounts, secondsOn, shownDate, shownTime } from "../wording.ts";
import { AddressContext } from "./address.ts";
import { AttentionList } from "./attention.tsx";
import { Graph } from "./graph.tsx";
import { NodeTable } from "./node-table.tsx";
import type { Controls, Shown } from "./shown.ts";
import { Stories } from "./stories.tsx";
import { Timeline } from "./timeline.tsx";

// The top of a run's page: its verdict and figures, and the nodes that need attention.

function Figure({ name, value }: { name: string; value: string | false | undefined }) {
  return value ? (
    <div>
      <dt>{name}</dt>
      <dd>{value}</dd>
    </div>
  ) : null;
}

function RunHeader({ shown: { head, rows, now }, controls }: { shown: Shown; controls: Controls | undefined }) {
  const counts = rowCounts(rows.filter(({ isFormer }) => !isFormer));
  const work = rows.reduce((sum, { time, isService }) => sum + (isService ? 0 : secondsOn(time, now)), 0);
  const left = head.expectedEnd && `about ${formatDuration(Math.max(1, Math.round((head.expectedEnd - now) / 1000)))}`;
  const canResume = head.verdict !== "succeeded" && head.verdict !== "running";
  return (
    <header class={`verdict ${head.isPaused && head.verdict === "running" ? "waiting" : head.verdict}`}>
      <div class="bar">
        <h1>{headline(head)}</h1>
        {controls?.ofRun}
      </div>
      <p>
        Run {head.id} · started {shownDate(head.startedAt)} · {head.schedule}
        {!controls && head.endedAt === undefined && ` · as of ${shownDate(now)}`}
      </p>
      <dl class="figures">
        <Figure name="Run time" value={shownTime(head.time, now)} />
        <Figure name="Time left" value={left || undefined} />
        <Figure name="Succeeded" value={`${head.succeeded} of ${head.total}`} />
        <Figure name="All work" value={formatDuration(head.endedAt ? work : Math.floor(work))} />
        <Figure name="Cost" value={head.cost} />
      </dl>
      <div class="progress" aria-hidden="true">
        {counts
          .toSorted(([a], [b]) => Number(b === "succeeded") - Number(a === "succeeded"))
          .map(([status, count]) => (
            <span key={status} class={status} style={{ flexGrow: count }} />
          ))}
      </div>
      {head.usage && <p>{head.usage}</p>}
      <AttentionList rows={rows} controls={controls} />
      {head.verdict === "interrupted" && (
        <p class="notice interrupted" role="status">
          Its controller is dead. Running nodes carry on, but nothing new starts until the run is resumed.
        </p>
      )}
      {canResume && !controls && (
        <p>
          Resume with <code>{head.resumeCommand}</code>
        </p>
      )}
    </header>
  );
}

/** The key `/` leads into it. */
export function SearchBox({ name, label }: { name: "filter" | "search"; label: string }) {
  const { where, adjust } = useContext(AddressContext);
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    const jump = (event: KeyboardEvent) => {
      if (event.key !== "/" || (event.target as Element).closest("input, textarea, dialog")) return;
      event.preventDefault();
      input.current?.focus();
    };
    addEventListener("keydown", jump);
    return () => removeEventListener("keydown", jump);
  }, []);
  return (
    <input
      ref={input}
      id="search"
      type="search"
      placeholder={label}
      aria-label={label}
      aria-keyshortcuts="/"
      value={where[name] ?? ""}
      onInput={({ currentTarget }) => adjust({ [name]: currentTarget.value })}
    />
  );
}

function FilterBar({ shown: { rows, matches } }: { shown: Shown }) {
  const { where, adjust } = useContext(AddressContext);
  const counts = new Map<string, number>(rowCounts(rows));
  if (where.status && !counts.has(where.status)) counts.set(where.status, 0);
  return (
    <search class="filter needs-script">
      <SearchBox name="filter" label="Filter by name or note" />
      <select
        id="status"
        aria-label="Filter by status"
        value={where.status ?? ""}
        onInput={({ currentTarget }) => adjust({ status: currentTarget.value })}
      >
        <option value="">every status</option>
        {[...counts].map(([status, count]) => (
          <option key={status} value={status}>
            {status} ({count})
          </option>
        ))}
      </select>
      {matches && (
        <>
          <output id="shown">
            {matches.size} of {rows.length}
          </output>
          <button type="button" onClick={() => adjust({ filter: undefined, status: undefined })}>
            Clear
          </button>
        </>
      )}
    </search>
  );
}

interface RunPageProps {
  readonly shown: Shown;
  readonly graph: GraphView | undefined;
  readonly controls?: Controls;
}

export function RunPage({ shown, graph, controls }: RunPageProps) {
  return (
    <main>
      <RunHeader shown={shown} controls={controls} />
      <FilterBar shown={shown} />
      <Stories shown={shown} controls={controls} />
      <Graph graph={graph} shown={shown} />
      <Timeline shown={shown} />
      <NodeTable shown={shown} />
    </main>
  );
}
