// A run as the parts of its page are given it.

import type { ComponentChildren } from "preact";
import { useContext, useMemo } from "preact/hooks";
import { matchesOf } from "../filter.ts";
import type { NodeRow, RunView } from "../model.ts";
import { AddressContext } from "./address.ts";

export interface Shown extends RunView {
  readonly now: number;
  readonly byId: ReadonlyMap<string, NodeRow>;
  readonly critical: ReadonlySet<string>;
  /** Undefined when there is no filter. */
  readonly matches: ReadonlySet<string> | undefined;
}

export function useShown({ head, rows }: RunView, now: number): Shown {
  const { filter, status } = useContext(AddressContext).where;
  const byId = useMemo(() => new Map(rows.map((row) => [row.id, row])), [rows]);
  const matches = useMemo(() => matchesOf(rows, filter, status), [rows, filter, status]);
  return { head, rows, now, byId, matches, critical: new Set(head.criticalPath) };
}

/** What the live page adds to what a report has. */
export interface Controls {
  readonly ofRun: ComponentChildren;
  readonly answerOf: (row: NodeRow) => ComponentChildren;
  readonly offersOf: (row: NodeRow) => ComponentChildren;
  readonly changesOf: (row: NodeRow) => ComponentChildren;
}
