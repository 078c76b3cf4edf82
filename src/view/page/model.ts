// What the live page and the report show, as plain data. Times are milliseconds since the epoch.

export type Status = "pending" | "queued" | "running" | "waiting" | "succeeded" | "failed" | "skipped" | "cancelled";
export type Verdict = "running" | "succeeded" | "failed" | "cancelled" | "interrupted";

export interface Period {
  readonly from: number;
  readonly to: number;
}

/** Seconds. With `since`, they have been growing from then on. */
export interface Clock {
  readonly seconds: number;
  readonly since?: number | undefined;
}

export interface Offer {
  readonly type: "retry" | "skip" | "cancel" | "pause" | "resume" | "say" | "undo";
  /** To be agreed to first. */
  readonly warning?: string | undefined;
}

export interface RunHead {
  readonly id: string;
  readonly plan: string;
  readonly verdict: Verdict;
  readonly isPaused: boolean;
  readonly isStopping: boolean;
  readonly startedAt: number;
  /** Undefined while it has a controller or a node at work. */
  readonly endedAt?: number | undefined;
  readonly time: Clock;
  readonly succeeded: number;
  /** Without the nodes that it leaves out, or that its plan no longer has. */
  readonly total: number;
  readonly expectedEnd?: number | undefined;
  readonly schedule: string;
  readonly cost: string;
  readonly usage: string;
  readonly resumeCommand: string;
  /** It had no controller, and nothing worked. These are no part of its time. */
  readonly stops: readonly Period[];
  readonly criticalPath: readonly string[];
  /** Each is the ids of its two ends, as `arrowKey` joins them. */
  readonly criticalArrows: readonly string[];
  readonly offers: readonly Offer[];
}

export const arrowKey = (from: string, to: string) => `${from}\n${to}`;

export interface Bar {
  readonly kind: "slot" | "service" | "wait";
  /** Each kind has lanes of its own. */
  readonly lane: number;
  readonly status: Status;
  readonly attempt: number;
  readonly from: number;
  /** Undefined while it goes on. */
  readonly to?: number | undefined;
}

export interface Question {
  readonly text: string;
  /** None when its agent asks on its own screen. */
  readonly choices: readonly string[];
  readonly command?: string | undefined;
  /** It is about work that has been done, and not a gate before it. */
  readonly isAboutWork?: boolean | undefined;
  /** There is an agent or a `fix` to read it. */
  readonly takesNote?: boolean | undefined;
  /** It waits for an agent's limit, and needs nobody. */
  readonly isOptional?: boolean | undefined;
}

/** What a task has to tell in the morning. */
export interface StoryView {
  /** Among the run's tasks, by when they ended. */
  readonly order: number;
  readonly commit?: string | undefined;
  readonly files: readonly string[];
  readonly reviews: readonly { readonly verdict: "approve" | "reject"; readonly findings: string }[];
  /** Its agent's last words. */
  readonly said?: string | undefined;
  readonly isUndone?: boolean | undefined;
  readonly offers: readonly Offer[];
}

export interface NodeRow {
  readonly id: string;
  readonly name: string;
  readonly phase: number;
  readonly status: Status;
  readonly note: string;
  readonly attempts: number;
  /** Of all its attempts. */
  readonly time: Clock;
  readonly waited: Clock;
  readonly cost?: string | undefined;
  readonly question?: Question | undefined;
  readonly attention?: "question" | "failure" | "allowed" | "look" | undefined;
  readonly concerns?: readonly string[] | undefined;
  /** Another whenever the node has moved on. An action names the one that its sender saw. */
  readonly moment: string;
  /** The `foreach` node of which it is an instance. */
  readonly of?: string | undefined;
  readonly isService?: true | undefined;
  /** The plan no longer has it. */
  readonly isFormer?: true | undefined;
  readonly story?: StoryView | undefined;
  readonly bars: readonly Bar[];
}

export interface RunView {
  readonly head: RunHead;
  readonly rows: readonly NodeRow[];
}

export interface BoxPlace {
  readonly x: number;
  readonly y: number;
  readonly width: number;
  readonly height: number;
}

export interface GraphBox extends BoxPlace {
  readonly id: string;
  readonly lines: readonly string[];
  /** The nodes that it stands for. A marker has none. */
  readonly members: readonly string[];
  /** For a box of several: the filter that lists them. */
  readonly filter?: string | undefined;
}

export interface GraphArrow {
  readonly key: string;
  readonly path: string;
  readonly label?: { readonly text: string; readonly x: number; readonly y: number } | undefined;
}

export interface GraphView {
  readonly width: number;
  readonly height: number;
  readonly note?: string | undefined;
  readonly phases: readonly (BoxPlace & { readonly label: string })[];
  readonly boxes: readonly GraphBox[];
  readonly arrows: readonly GraphArrow[];
}

/** Its style has CSS properties that tea has made, and nothing from the log. */
export type LogPiece =
  string | readonly [text: string, style: Readonly<Record<string, string>>] | { readonly drawnOver: readonly string[] };

export interface LogView {
  readonly pieces: readonly LogPiece[];
  readonly isMissing?: true | undefined;
  /** It has output, of which nothing stayed on the screen. */
  readonly isWiped?: true | undefined;
  /** For a part of a long log: its bytes, of how many. */
  readonly part?: { readonly from: number; readonly to: number; readonly size: number } | undefined;
  /** The place that was asked for. Without one, it is the log's end, which moves on as the log grows. */
  readonly at?: string | undefined;
}

export type Pairs = readonly (readonly [name: string, value: string])[];

export interface AgentAction {
  readonly at: number;
  readonly kind: "text" | "tool" | "denial" | "retry" | "needs_person";
  readonly text: string;
}

export interface AttemptView {
  readonly number: number;
  readonly status: Status;
  readonly ending: string;
  readonly startedAt: number;
  readonly endedAt?: number | undefined;
  readonly facts: Pairs;
  /** Its command and the like, as they were when it started. */
  readonly texts: Pairs;
  readonly outputs: Pairs;
  readonly actions: readonly AgentAction[];
  /** There was no room for the first of them. */
  readonly lacksActions?: boolean | undefined;
  readonly logFile: string;
  readonly log: LogView;
}

export interface NodeView {
  readonly id: string;
  readonly facts: Pairs;
  readonly needs: readonly string[];
  /** Those of the plan as it is now, unless its last attempt had the same. */
  readonly texts: Pairs;
  /** Unless an attempt shows them. */
  readonly outputs: Pairs;
  /** Newest first. */
  readonly attempts: readonly AttemptView[];
}

export interface Report extends RunView {
  readonly now: number;
  readonly graph: GraphView;
  readonly logFolder: string;
  readonly nodes: readonly NodeView[];
}

/** What the bundle of the same name exports. */
export interface Prerender {
  reportMarkup(report: Report): string;
}
