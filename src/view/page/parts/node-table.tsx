// Every node in a table that can be sorted.

import { Component } from "preact";
import { useContext, useEffect, useRef, useState } from "preact/hooks";
import { COLUMNS, sortedRows } from "../filter.ts";
import type { NodeRow } from "../model.ts";
import { secondsOn, shownTime } from "../wording.ts";
import { AddressContext, nodeLinksFrom } from "./address.ts";
import { Badge, ShowMore } from "./basics.tsx";
import { useArrowKeys } from "./frame.tsx";
import type { Shown } from "./shown.ts";

const ROWS_UNASKED = 2000;
/** The page is shown with so many, and the others follow in such steps, so that it answers at once. */
const ROWS_AT_A_TIME = 200;
const PAUSE_MS = 60;

interface RowProps {
  readonly row: NodeRow;
  readonly href: string;
  readonly isCritical: boolean;
  readonly time: string;
  readonly waited: string;
}

class Row extends Component<RowProps> {
  /** Of thousands of rows, few change at a time. */
  override shouldComponentUpdate(next: RowProps): boolean {
    return (Object.keys(next) as (keyof RowProps)[]).some((key) => next[key] !== this.props[key]);
  }

  override render({ row, href, isCritical, time, waited }: RowProps) {
    return (
      <tr>
        <td>
          <a class="link" data-item tabindex={-1} href={href}>
            {row.name}
          </a>
          {isCritical && <span class="tag"> critical</span>}
        </td>
        <td>
          <Badge status={row.status} />
        </td>
        <td>{row.phase}</td>
        <td>{time}</td>
        <td>{waited}</td>
        <td>{row.attempts}</td>
        <td>{[row.cost, row.note].filter(Boolean).join(" · ")}</td>
      </tr>
    );
  }
}

export function NodeTable({ shown: { rows, matches, critical, now } }: { shown: Shown }) {
  const { where, adjust } = useContext(AddressContext);
  const [most, setMost] = useState(typeof document === "undefined" ? ROWS_UNASKED : ROWS_AT_A_TIME);
  const isFilling = most < Math.min(rows.length, ROWS_UNASKED);
  useEffect(() => {
    const timer = isFilling ? setTimeout(() => setMost(most + ROWS_AT_A_TIME), PAUSE_MS) : undefined;
    return () => clearTimeout(timer);
  }, [most, isFilling]);
  const body = useRef<HTMLTableSectionElement>(null);
  useArrowKeys(body);
  const linkTo = nodeLinksFrom(where);
  const passing = sortedRows(matches ? rows.filter(({ id }) => matches.has(id)) : rows, where.sort ?? "", now);
  const order = (name: string) =>
    where.sort === name ? "ascending" : where.sort === `-${name}` ? "descending" : undefined;
  return (
    <section aria-label="Nodes">
      <div class="bar">
        <h2>Nodes</h2>
      </div>
      <div class="frame">
        <table>
          <thead>
            <tr>
              {Object.keys(COLUMNS).map((name) => (
                <th key={name} scope="col" aria-sort={order(name)}>
                  <button type="button" onClick={() => adjust({ sort: where.sort === name ? `-${name}` : name })}>
                    {name}
                  </button>
                </th>
              ))}
            </tr>
          </thead>
          <tbody ref={body}>
            {passing.slice(0, most).map((row) => (
              <Row
                key={row.id}
                row={row}
                href={linkTo(row.id)}
                isCritical={critical.has(row.id)}
                time={row.attempts > 0 ? shownTime(row.time, now) : ""}
                waited={secondsOn(row.waited, now) > 0 ? shownTime(row.waited, now) : ""}
              />
            ))}
          </tbody>
        </table>
        {passing.length === 0 && <p class="empty">No node matches.</p>}
        {passing.length > most && !isFilling && (
          <ShowMore of={`${passing.length} nodes`} onPress={() => setMost(2 * most)} />
        )}
      </div>
    </section>
  );
}
