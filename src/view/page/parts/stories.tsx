// The morning view of a run with tasks: each with its commit, its cost, its reviews and its changes.

import { useState } from "preact/hooks";
import type { NodeRow, StoryView } from "../model.ts";
import { shownTime } from "../wording.ts";
import { Badge, LinkToNode, ShowMore } from "./basics.tsx";
import type { Controls, Shown } from "./shown.ts";

const AT_FIRST = 30;
const MOST_FILES = 6;

function Reviews({ reviews }: Pick<StoryView, "reviews">) {
  const last = reviews.at(-1);
  if (!last) return null;
  return (
    <details class="reviews" open={last.verdict === "reject"}>
      <summary>
        Review: {last.verdict === "approve" ? "approved" : "rejected"} in round {reviews.length}
      </summary>
      <ol>
        {reviews.map(({ verdict, findings }, place) => (
          <li key={place} class={verdict === "approve" ? "succeeded" : "failed"}>
            <span class="badge">
              Round {place + 1}: {verdict}
            </span>
            <p class="text">{findings || "It gave no findings."}</p>
          </li>
        ))}
      </ol>
    </details>
  );
}

function Card({
  row,
  story,
  shown,
  controls,
}: {
  row: NodeRow;
  story: StoryView;
  shown: Shown;
  controls: Controls | undefined;
}) {
  const { commit, files, said, isUndone } = story;
  const names = files.slice(0, MOST_FILES).join(", ") + (files.length > MOST_FILES ? ", …" : "");
  const facts = [
    row.id !== row.name && row.id,
    row.cost,
    row.attempts > 0 && shownTime(row.time, shown.now),
    names,
    row.note,
  ];
  return (
    <li class={isUndone ? "cancelled" : row.status}>
      <div class="bar">
        <h3>
          <LinkToNode row={row} /> {isUndone ? <span class="badge">undone</span> : <Badge status={row.status} />}
        </h3>
        {controls?.offersOf(row)}
      </div>
      <p>
        {commit && <code title={commit}>{commit.slice(0, 7)} </code>}
        {facts.filter(Boolean).join(" · ")}
      </p>
      {said && <blockquote class="text">{said}</blockquote>}
      <Reviews reviews={story.reviews} />
      {(row.attempts > 0 || commit) && controls?.changesOf(row)}
    </li>
  );
}

/** In the plan's order while the run goes on, so that no card moves. Afterwards, what needs a look comes first. */
export function Stories({ shown, controls }: { shown: Shown; controls: Controls | undefined }) {
  const [most, setMost] = useState(AT_FIRST);
  const [isOver] = useState(shown.head.verdict !== "running");
  const [places] = useState(() => new Map<string, number>());
  const all = shown.rows.flatMap((row) => (row.story ? { row, story: row.story } : []));
  const ranked = isOver
    ? all.toSorted((a, b) => Number(!a.row.attention) - Number(!b.row.attention) || a.story.order - b.story.order)
    : all;
  for (const { row } of ranked) if (!places.has(row.id)) places.set(row.id, places.size);
  const cards = all
    .filter(({ row }) => shown.matches?.has(row.id) ?? true)
    .sort((a, b) => (places.get(a.row.id) ?? 0) - (places.get(b.row.id) ?? 0));
  const done = all.filter(({ row, story }) => row.status === "succeeded" && !story.isUndone).length;
  return all.length === 0 ? null : (
    <section aria-label="Tasks">
      <div class="bar">
        <h2>Tasks</h2>
        <p>
          {done} of {all.length} done
        </p>
      </div>
      <ul class="stories">
        {cards.slice(0, most).map(({ row, story }) => (
          <Card key={row.id} row={row} story={story} shown={shown} controls={controls} />
        ))}
      </ul>
      {cards.length > most && <ShowMore of={`${cards.length} tasks`} onPress={() => setMost(3 * most)} />}
    </section>
  );
}
