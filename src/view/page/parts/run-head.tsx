// The top of a run's page: its verdict and figures, and the nodes that need attention.

import type { ComponentChildren } from "preact";
import { formatDuration } from "../../../text/duration.ts";
import type { NodeRow } from "../model.ts";
import { countsOf, headline, secondsOn, shownDate, shownTime } from "../wording.ts";
import { Badge, NodeLink } from "./basics.tsx";
import type { Shown } from "./run-page.tsx";

const MOST_NAMED = 8;

/** What the live page adds to what a report has. */
export interface Controls {
  readonly ofRun: ComponentChildren;
  readonly answerOf: (row: NodeRow) => ComponentChildren;
}

function Figure({ name, value }: { name: string; value: string | false | undefined }) {
  return value ? (
    <div>
      <dt>{name}</dt>
      <dd>{value}</dd>
    </div>
  ) : null;
}

function Attention({ rows, controls }: { rows: readonly NodeRow[]; controls: Controls | undefined }) {
  const urgent = rows.filter((row) => row.needsAttention).sort((a, b) => Number(!a.question) - Number(!b.question));
  if (urgent.length === 0) return null;
  return (
    <ul class="attention">
      {urgent.slice(0, MOST_NAMED).map((row) => (
        <li key={row.id}>
          <Badge status={row.status} /> <NodeLink row={row} />{" "}
          <span class="text">{row.question?.text ?? row.note}</span>
          {controls ? controls.answerOf(row) : row.question?.command && <code>{row.question.command}</code>}
        </li>
      ))}
      {urgent.length > MOST_NAMED && <li>and {urgent.length - MOST_NAMED} more</li>}
    </ul>
  );
}

export function RunHeader({ shown: { head, rows, now }, controls }: { shown: Shown; controls: Controls | undefined }) {
  const counts = countsOf(rows);
  const work = rows.reduce((sum, { time }) => sum + secondsOn(time, now), 0);
  const done = rows.filter(({ status }) => status === "succeeded").length;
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
        <Figure name="Succeeded" value={`${done} of ${rows.length}`} />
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
      {head.verdict === "interrupted" && (
        <p class="notice interrupted" role="status">
          Its controller is dead. Running nodes carry on, but nothing new starts until the run is resumed.
        </p>
      )}
      <Attention rows={rows} controls={controls} />
      {canResume && !controls && (
        <p>
          Resume with <code>{head.resumeCommand}</code>
        </p>
      )}
    </header>
  );
}
