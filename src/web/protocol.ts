// What the live page and its server tell each other. The page sends actions as POSTs, and all else over one WebSocket.
import type { GraphView, NodeRow, NodeView, Offer, RunHead, Verdict } from "../view/page/model.ts";

export const PATHS = { live: "/live", act: "/act", log: "/log", script: "/ui.js", style: "/ui.css" } as const;

/** Of a long log, so much is shown at a time. */
export const LOG_PART_BYTES = 128 << 10;

/** What a page has open, and so wants to be kept up to date on. */
export interface Watch {
  readonly run?: string | undefined;
  readonly node?: string | undefined;
  readonly tab?: string | undefined;
  /** A part of a long log other than its end, as `ATTEMPT:BYTE`. The part begins there. */
  readonly at?: string | undefined;
}

export type FromPage =
  ({ readonly type: "watch" } & Watch) | { readonly type: "keys"; readonly window: string; readonly data: string };

export interface Call {
  /** The same for as long as this question is open. */
  readonly key: string;
  readonly node: string;
  readonly name: string;
  readonly text: string;
}

export interface ListEntry {
  readonly id: string;
  readonly plan: string;
  readonly verdict: Verdict | "unreadable";
  readonly startedAt: number;
  readonly seconds?: number | undefined;
  readonly succeeded: number;
  readonly failed: number;
  readonly total: number;
  readonly note: string;
  /** Its questions that wait for a person. */
  readonly calls: readonly Call[];
}

export interface LiveNode extends NodeView {
  readonly offers: readonly Offer[];
  readonly logFolder: string;
  readonly isTask: boolean;
  /** While it has one. */
  readonly window: string | undefined;
}

export interface Screen {
  readonly window: string;
  readonly columns: number;
  readonly rows: number;
  /** Draws all of it on a terminal of that size. */
  readonly drawing: string;
}

export interface FileDiff {
  readonly path: string;
  /** Such as "new", or "renamed from x". */
  readonly change: string;
  readonly added: number;
  readonly removed: number;
  /** Those of the patch, from its first `@@` on. */
  readonly lines: readonly string[];
  readonly leftOut: number;
}

/** Each replaces the last of its type. Of a run's rows, only those that changed are sent. */
export type ToPage =
  | { readonly type: "runs"; readonly project: string; readonly now: number; readonly runs: readonly ListEntry[] }
  | {
      readonly type: "run";
      readonly head: RunHead;
      readonly changed: readonly NodeRow[];
      readonly order?: readonly string[] | undefined;
    }
  | { readonly type: "problem"; readonly run: string; readonly text: string }
  | { readonly type: "graph"; readonly run: string; readonly graph: GraphView }
  | { readonly type: "node"; readonly run: string; readonly node: LiveNode }
  | { readonly type: "screen"; readonly screen: Screen }
  | {
      readonly type: "diff";
      readonly run: string;
      readonly node: string;
      readonly files: readonly FileDiff[] | undefined;
    };

export interface Action {
  readonly run: string;
  readonly type: Offer["type"] | "answer";
  readonly node?: string | undefined;
  /** The node's, as the sender saw it. */
  readonly standing?: string | undefined;
  readonly choice?: string | undefined;
  /** An answer's note, or what to say. */
  readonly text?: string | undefined;
}

export interface ActionResult {
  readonly isDone: boolean;
  readonly message: string;
}
