// Which nodes a filter lets through, and the order of the table.

import type { NodeRow } from "./model.ts";
import { secondsOn } from "./wording.ts";

const PHASES = /^phase:(\d+)(?:-(\d+))?$/;

/** Undefined when there is no filter. Each word must be in a node's name, id or note, or be as `phase:2-5`. */
export function matchesOf(rows: readonly NodeRow[], text = "", status = ""): Set<string> | undefined {
  const tests = text
    .toLowerCase()
    .split(/\s+/)
    .filter(Boolean)
    .map((word) => {
      const [, first, last = first] = PHASES.exec(word) ?? [];
      return ({ phase, name, id, note }: NodeRow) =>
        first ? phase >= Number(first) && phase <= Number(last) : `${name} ${id} ${note}`.toLowerCase().includes(word);
    });
  if (status) tests.push((row) => row.status === status);
  if (tests.length === 0) return undefined;
  return new Set(rows.filter((row) => tests.every((passes) => passes(row))).map(({ id }) => id));
}

export const COLUMNS = {
  Node: (row: NodeRow) => row.name,
  Status: (row: NodeRow) => row.status,
  Phase: (row: NodeRow) => row.phase,
  Time: (row: NodeRow, now: number) => secondsOn(row.time, now),
  Waited: (row: NodeRow, now: number) => secondsOn(row.waited, now),
  Attempts: (row: NodeRow) => row.attempts,
  Note: (row: NodeRow) => row.note,
};

const { compare } = new Intl.Collator(undefined, { numeric: true });

/** `order` is a column's name, with a minus before it for the other way round. */
export function sortedRows(rows: readonly NodeRow[], order: string, now: number): readonly NodeRow[] {
  const [, keyOf] = Object.entries(COLUMNS).find(([name]) => name === order.replace(/^-/, "")) ?? [];
  if (!keyOf) return rows;
  const direction = order.startsWith("-") ? -1 : 1;
  return rows.toSorted((one, other) => {
    const [a, b] = [keyOf(one, now), keyOf(other, now)];
    return direction * (typeof a === "number" && typeof b === "number" ? a - b : compare(String(a), String(b)));
  });
}
