// The project's runs.

import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";
import { formatDuration } from "../../text/duration.ts";
import { AddressContext, addressHash } from "../../view/page/parts/address.ts";
import { ShowMore } from "../../view/page/parts/basics.tsx";
import { useArrowKeys } from "../../view/page/parts/frame.tsx";
import { SearchBox } from "../../view/page/parts/run-page.tsx";
import { shownDate } from "../../view/page/wording.ts";
import type { ListEntry } from "../protocol.ts";
import { connection } from "./connection.ts";

const RUNS_AT_FIRST = 100;

/** Where the reader was, for when they come back. */
const left = { most: RUNS_AT_FIRST, top: 0 };

const DATES = (["short", "medium", "full"] as const).map(
  (dateStyle) => new Intl.DateTimeFormat(undefined, { dateStyle }),
);
const DAY_MS = 86_400_000;

/** In the reader's time zone, in each way that they may type it. */
function datesOf(time: number): string[] {
  const dayOf = (at: number) => new Date(at - new Date(at).getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
  const near = ["today", "yesterday"].filter((_, days) => dayOf(connection.now() - days * DAY_MS) === dayOf(time));
  return [dayOf(time), ...near, ...DATES.map((format) => format.format(time))];
}

function fits({ id, plan, verdict, note, calls, failures, startedAt }: ListEntry, search: string): boolean {
  if (search === "") return true;
  const asked = calls.flatMap(({ name, text }) => ["needs you", name, text]);
  const text = [id, plan, verdict, note, ...asked, ...failures, ...datesOf(startedAt)].join(" ").toLowerCase();
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}

function Entry({ run }: { run: ListEntry }) {
  const { id, plan, verdict, startedAt, seconds, succeeded, failed, total, note, calls, failures } = run;
  const [call] = calls;
  const facts = [
    id,
    verdict !== "unreadable" && `${succeeded} of ${total} succeeded`,
    failed > 0 && `${failed} failed: ${failures.slice(0, 3).join(", ")}${failed > 3 ? ", …" : ""}`,
    DATES[1]?.format(startedAt),
    seconds !== undefined && formatDuration(seconds),
    note,
  ];
  return (
    <li class={call ? "waiting" : verdict}>
      <a data-item tabindex={-1} href={addressHash({ run: id })}>
        <span class="badge">{call ? "needs you" : verdict}</span>
        <b>{plan || id}</b>
        <time title={shownDate(startedAt)}>
          {formatDuration(Math.round((connection.now() - startedAt) / 1000))} ago
        </time>
        <small>{facts.filter(Boolean).join(" · ")}</small>
        {call && (
          <span class="call">
            {call.name}: {call.text.split("\n", 1)[0]}
            {calls.length > 1 && ` (and ${calls.length - 1} more)`}
          </span>
        )}
      </a>
    </li>
  );
}

export function RunList({ runs }: { runs: readonly ListEntry[] }) {
  const { search = "" } = useContext(AddressContext).where;
  const [most, setMost] = useState(left.most);
  left.most = most;
  useLayoutEffect(() => {
    scrollTo(0, left.top);
    // Not once the address has changed: a run's page is shorter at first, and the browser scrolls to fit.
    const note = () => !location.hash.includes("run=") && Object.assign(left, { top: scrollY });
    addEventListener("scroll", note);
    addEventListener("click", note, true);
    return () => {
      removeEventListener("scroll", note);
      removeEventListener("click", note, true);
    };
  }, []);
  const list = useRef<HTMLUListElement>(null);
  useArrowKeys(list);
  const found = runs.filter((run) => fits(run, search));
  return (
    <main class="narrow">
      <search class="bar">
        <h1>Runs</h1>
        <SearchBox name="search" label="Search by plan, status, date or failed node" />
      </search>
      <ul class="runs" ref={list}>
        {found.slice(0, most).map((run) => (
          <Entry key={run.id} run={run} />
        ))}
      </ul>
      {found.length === 0 && (
        <p class="empty">
          {runs.length > 0 ? "No run matches." : "There is no run yet. One that you start with tea run appears here."}
        </p>
      )}
      {found.length > most && <ShowMore of={`${found.length} runs`} onPress={() => setMost(3 * most)} />}
    </main>
  );
}
