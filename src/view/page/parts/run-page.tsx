// One run: its verdict, a filter, and the graph, timeline and table that the filter applies to.

import { useContext, useEffect, useRef } from "preact/hooks";
import type { GraphView } from "../model.ts";
import { rowCounts } from "../wording.ts";
import { AddressContext } from "./address.ts";
import { Graph } from "./graph.tsx";
import { NodeTable } from "./node-table.tsx";
import { RunHeader } from "./run-head.tsx";
import type { Controls, Shown } from "./shown.ts";
import { Stories } from "./stories.tsx";
import { Timeline } from "./timeline.tsx";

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
