// What the live page and its server tell each other. The page sends actions as POSTs, and all else over one WebSocket.
import type { GraphView, NodeRow, NodeView, Offer, RunHead, Verdict } from "../view/page/model.ts";

export const PATHS = {
  live: "/live",
  act: "/act",
  log: "/log",
  find: "/find",
  diff: "/diff",
  script: "/ui.js",
  style: "/ui.css",
} as const;

/** Of a long log, so much is shown at a time. */
export const LOG_PART_BYTES = 128 << 10;

/** The server speaks at least so often, and a page that has heard nothing for that long takes its link for lost. */
export const BEAT_MS = { every: 1500, silence: 5000 };

/** What a page has open, and so wants to be kept up to date on. */
export interface Watch {
  readonly run?: string | undefined;
  readonly node?: string | undefined;
  readonly tab?: string | undefined;
  /** A part of a long log other than its end, as `ATTEMPT:BYTE` for one that begins there, or `ATTEMPT:-BYTE` for one that ends there. */
  readonly at?: string | undefined;
}

export type FromPage =
  | ({ readonly type: "watch" } & Watch)
  /** `beat` is the last that the page had heard, which tells how long the keys were on their way. */
  | { readonly type: "keys"; readonly window: string; readonly data: string; readonly beat: number };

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
  /** The first of the nodes that failed. */
  readonly failures: readonly string[];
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
  readonly cursorRow: number;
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

export interface Changes {
  /** It names these very changes. */
  readonly candidate: string;
  readonly files: readonly FileDiff[] | undefined;
}

export interface Hit {
  readonly line: number;
  /** In bytes. */
  readonly at: number;
  readonly text: string;
}

export interface Found {
  readonly hits: readonly Hit[];
  /** There are more, on the lines from this one on. */
  readonly next?: number | undefined;
}

/** Each replaces the last of its type. Of a run's rows, only those that changed are sent. */
export type ToPage =
  | { readonly type: "beat"; readonly count: number }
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
  | ({ readonly type: "diff"; readonly run: string; readonly node: string; readonly moment: string } & Changes);

export interface PageAction {
  readonly run: string;
  readonly type: Offer["type"] | "answer";
  readonly node?: string | undefined;
  /** The node's, as the sender saw it. */
  readonly moment?: string | undefined;
  /** The changes that the sender has had on screen since the question was asked. */
  readonly candidate?: string | undefined;
  /** The key of the preview to which a person has agreed. */
  readonly agreed?: string | undefined;
  readonly choice?: string | undefined;
  /** An answer's note, or what to say. */
  readonly text?: string | undefined;
}

export interface ActionResult {
  readonly isDone: boolean;
  readonly message: string;
  /** Nothing was done, since a person must first agree to all this. `message` is the question. */
  readonly preview?: { readonly key: string; readonly lines: readonly string[] } | undefined;
}
