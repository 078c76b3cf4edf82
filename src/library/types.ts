// The types of the library. They are a promise to its users, so they are written out and follow no internal type.

/** What is left out is the process's own. */
export interface Context {
  /** Relative paths start here, and a new run works here. */
  readonly directory?: string | undefined;
  /** The whole environment of the nodes, and of tmux. */
  readonly environment?: Readonly<Record<string, string | undefined>> | undefined;
  /** By default `TEA_STATE_DIR`, else `.tea` in the directory. */
  readonly stateFolder?: string | undefined;
  /** Cancels the run. */
  readonly signal?: AbortSignal | undefined;
}

export interface LoadOptions {
  /** Values for `{{ placeholders }}`. */
  readonly input?: Readonly<Record<string, unknown>> | undefined;
}

export interface Warning {
  readonly message: string;
  readonly hint: string | undefined;
  /** In the plan's file, from 1. */
  readonly line: number | undefined;
}

export interface PlanNode {
  readonly id: string;
  readonly label: string;
  /** Its direct predecessors, markers included. */
  readonly needs: readonly string[];
  /** From 1. Null for a marker. */
  readonly phase: number | null;
}

/** Only `loadPlan` makes one. */
export interface Plan {
  readonly file: string;
  readonly nodes: readonly PlanNode[];
  readonly warnings: readonly Warning[];
}

export interface RunOptions {
  /** How many nodes run at once. */
  readonly maxParallel?: number | undefined;
  readonly schedule?: "phases" | "eager" | undefined;
  readonly onFailure?: "stop" | "continue" | "keep_going" | undefined;
  /** Seconds, for each node without its own; 0 is none. */
  readonly timeout?: number | undefined;
  /** With `wait`, a question stays open until `tea answer`. Otherwise it gets its safe answer at once. */
  readonly ask?: "wait" | "never" | undefined;
  /** Leave these nodes out. Their dependents run. */
  readonly skip?: readonly string[] | undefined;
  /** Nothing counts as up to date. */
  readonly fresh?: boolean | undefined;
  /** As `--force`. */
  readonly force?: boolean | undefined;
}

export interface StartOptions extends RunOptions {
  /** Run only these nodes and their ancestors. */
  readonly only?: readonly string[] | undefined;
  /** The tmux session. */
  readonly session?: string | undefined;
  /** A separate tmux server, as for `tmux -L`. */
  readonly socket?: string | undefined;
}

export interface ResumeOptions extends RunOptions, LoadOptions {
  /** Also run these nodes and their descendants again. */
  readonly from?: readonly string[] | undefined;
}

export interface NodeResult {
  readonly id: string;
  readonly label: string;
  readonly phase: number;
  readonly status: "pending" | "queued" | "running" | "waiting" | "succeeded" | "failed" | "skipped" | "cancelled";
  readonly success: boolean;
  readonly exit_code: number | null;
  readonly error: string | null;
  /** Seconds. */
  readonly elapsed: number;
  readonly attempts: number;
  readonly window: string | null;
  /** The path of its last attempt's log. */
  readonly log: string | null;
  readonly outputs?: Readonly<Record<string, string>> | undefined;
  /** The command reference has the fields that only some nodes have. */
  readonly [field: string]: unknown;
}

/** What `--output` writes. */
export interface RunResult {
  readonly version: number;
  readonly run_id: string;
  readonly status: "running" | "succeeded" | "failed" | "cancelled" | "interrupted";
  readonly skipped_phases: readonly number[];
  readonly nodes: readonly NodeResult[];
}

/** A line of `--stream`. Later releases add types, so pass over those that you do not know. */
export interface RunEvent {
  readonly type: string;
  readonly timestamp: string;
  /** The node's id, in an event about one. */
  readonly node?: string;
  readonly [field: string]: unknown;
}

export interface Run {
  readonly id: string;
  /** Of its plan, as that was read for this start or resume. */
  readonly warnings: readonly Warning[];
  /** Each loop over it gets all events, from `start` to `complete`. The run does not wait for a loop. */
  readonly events: AsyncIterable<RunEvent>;
  /** It resolves however the nodes ended, and rejects only when the run cannot be recorded. */
  readonly result: Promise<RunResult>;
  /** Stops the run with all that it started, and returns `result`. */
  cancel(): Promise<RunResult>;
}
