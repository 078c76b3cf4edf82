// The top of a run's page: its verdict and figures, and the nodes that need attention.

import { formatDuration } from "../../../text/duration.ts";
import { headline, rowCounts, secondsOn, shownDate, shownTime } from "../wording.ts";
import { AttentionList } from "./attention.tsx";
import type { Controls, Shown } from "./shown.ts";

function Figure({ name, value }: { name: string; value: string | false | undefined }) {
  return value ? (
    <div>
      <dt>{name}</dt>
      <dd>{value}</dd>
    </div>
  ) : null;
}

export function RunHeader({ shown: { head, rows, now }, controls }: { shown: Shown; controls: Controls | undefined }) {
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
