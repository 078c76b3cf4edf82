// The nodes that need a person, the most urgent first. Once a row is there it keeps its place and its height, whatever
// becomes of its node, so that no button moves under a finger that is on its way.

import { Fragment } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { NodeRow } from "../model.ts";
import { Badge, LinkToNode } from "./basics.tsx";
import type { Controls } from "./shown.ts";

const AT_FIRST = 8;
const URGENCY = ["question", "failure", "look"];

const urgencyOf = ({ attention = "allowed" }: NodeRow) => URGENCY.indexOf(attention);

function Item({ row, controls }: { row: NodeRow; controls: Controls | undefined }) {
  const item = useRef<HTMLLIElement>(null);
  const { question, concerns = [], note, attention } = row;
  useLayoutEffect(() => {
    if (item.current && question) item.current.style.minHeight = `${item.current.getBoundingClientRect().height}px`;
  });
  const texts = [question?.text ?? (attention === "look" && concerns.length > 0 ? "" : note), ...concerns];
  return (
    <li ref={item} class={urgencyOf(row) === -1 ? "settled" : undefined}>
      {row.story?.isUndone ? <span class="badge cancelled">undone</span> : <Badge status={row.status} />}{" "}
      <LinkToNode row={row} /> <span class="text">{texts.filter(Boolean).join("\n")}</span>
      {controls ? controls.answerOf(row) : question?.command && <code>{question.command}</code>}
    </li>
  );
}

function Allowed({ rows }: { rows: readonly NodeRow[] }) {
  return rows.length === 0 ? null : (
    <p>
      Failed, and allowed to:{" "}
      {rows.slice(0, AT_FIRST).map((row, place) => (
        <Fragment key={row.id}>
          {place > 0 && ", "}
          <LinkToNode row={row} />
        </Fragment>
      ))}
      {rows.length > AT_FIRST && ` and ${rows.length - AT_FIRST} more`}
    </p>
  );
}

export function AttentionList({ rows, controls }: { rows: readonly NodeRow[]; controls: Controls | undefined }) {
  const placed = useRef(new Set<string>()).current;
  const [most, setMost] = useState(AT_FIRST);
  const urgent = rows.filter((row) => urgencyOf(row) !== -1).sort((a, b) => urgencyOf(a) - urgencyOf(b));
  // Each kind has room of its own, so that many of one cannot keep another out.
  for (const kind of URGENCY)
    for (const row of urgent.filter(({ attention }) => attention === kind).slice(0, most)) placed.add(row.id);
  const byId = new Map(rows.flatMap((row) => (placed.has(row.id) ? [[row.id, row]] : [])));
  const listed = [...placed].flatMap((id) => byId.get(id) ?? []);
  const [settled, hidden] = [listed.filter((row) => urgencyOf(row) === -1), urgent.filter(({ id }) => !placed.has(id))];
  const [, setCleared] = useState(0);
  const clear = () => {
    placed.clear();
    setCleared((count) => count + 1);
  };
  return (
    <>
      {listed.length > 0 && (
        <ul class="attention" aria-label="To look at">
          {listed.map((row) => (
            <Item key={row.id} row={row} controls={controls} />
          ))}
        </ul>
      )}
      {hidden.length + settled.length > 0 && (
        <p class="joined-left">
          {hidden.length > 0 && (
            <button type="button" onClick={() => setMost(4 * most)}>
              Show {hidden.length} more
            </button>
          )}
          {settled.length > 0 && (
            <button type="button" onClick={clear}>
              Clear what is settled
            </button>
          )}
        </p>
      )}
      <Allowed rows={rows.filter(({ attention }) => attention === "allowed")} />
    </>
  );
}
