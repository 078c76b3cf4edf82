// One turn of a conversation with a coding agent: what it is given, what it does meanwhile, and how it ends.

import type { ChildOptions } from "../system/processes/child.ts";
import type { Permissions, Preset } from "../text/presets.ts";
import type { Usage } from "../text/usage.ts";

export const INTERRUPTED = "Your last turn was cut off. See what is done already, and go on from there.";

/** All that is needed to go on with a conversation. It is plain data, which the caller stores. */
export interface StoredConversation {
  readonly id: string;
  /** The running totals that its CLI last told, so that they are not counted twice. */
  readonly totals?: Usage | undefined;
}

/** Its texts are the agent's own, and may hold anything. */
export type AgentEvent =
  /** As soon as the CLI has it, and whenever it changes. */
  | { readonly kind: "conversation"; readonly conversation: StoredConversation }
  /** Whole lines. */
  | { readonly kind: "text"; readonly text: string }
  /** `summary` is the command, the file or the like. */
  | { readonly kind: "tool"; readonly name: string; readonly summary: string }
  /** What was spent since the last such event. */
  | { readonly kind: "usage"; readonly usage: Usage }
  | { readonly kind: "denial"; readonly what: string }
  /** The CLI tries a request again by itself. */
  | { readonly kind: "retry"; readonly why: string }
  /** Its screen waits for a person. With no text, it no longer does. */
  | { readonly kind: "needs_person"; readonly text: string | undefined }
  /** A line of stderr, or one that the adapter does not know. */
  | { readonly kind: "unknown"; readonly line: string };

export interface TurnRequest {
  readonly preset: Preset;
  readonly prompt: string;
  readonly permissions: Permissions;
  /** False lets it write anywhere. */
  readonly confine?: boolean | undefined;
  /** What it may change with `edit`, if that is more than where it starts. */
  readonly folder?: string | undefined;
  /** Files and folders of tea's own that it has to write, whatever its permissions. */
  readonly writable?: readonly string[] | undefined;
  /** After this long without an event, the caller gives up on it. */
  readonly stallSeconds?: number | undefined;
  readonly model?: string | undefined;
  /** Further words for its command line. */
  readonly args: readonly string[];
  /** Without one, a new one begins. */
  readonly conversation?: StoredConversation | undefined;
  /** A CLI that can keep to it by itself stops past this many dollars in this turn. */
  readonly maxCostUsd?: number | undefined;
  /** The CLI's raw output is appended here. */
  readonly streamFile: string;
  /** A private folder for files that the turn needs. */
  readonly scratchFolder: string;
  /** `signal` ends the turn with all that it started. */
  readonly child: Pick<ChildOptions, "tag" | "outerTag" | "cwd" | "env" | "signal" | "onStart">;
  readonly onEvent: (event: AgentEvent) => void;
}

export type FailureCause =
  | "key"
  | "context"
  | "crash"
  /** Its program is not installed. */
  | "missing"
  /** The conversation that was to go on is not there. */
  | "conversation"
  /** A hook of the user's stopped it. */
  | "hook"
  /** Its CLI found that it goes round in circles. */
  | "loop"
  /** Its CLI ended the turn at a refused permission. */
  | "refusal"
  /** The model was never asked. */
  | "unsent"
  /** Its events stopped before the turn's end. */
  | "cut"
  /** It was only to read. */
  | "wrote"
  /** Nothing here can confine it. */
  | "sandbox"
  /** Its CLI does not know the command line. */
  | "flags"
  /** The model's service, or the CLI, gave another error. */
  | "error";

export type TurnEnding =
  /** `answer` is its last message. */
  | { readonly kind: "done"; readonly answer: string }
  /** A program that gave no event of its CLI at all, such as a script of the same name, failed. */
  | { readonly kind: "exited"; readonly code: number }
  /** A rate or usage limit. `until` is in milliseconds since the epoch, where the CLI tells it. */
  | { readonly kind: "limit"; readonly until: number | undefined; readonly message: string }
  /** It went past `maxCostUsd`. */
  | { readonly kind: "budget" }
  /** `message` is one line that names the cause; `remedy` says what to do. */
  | { readonly kind: "failed"; readonly cause: FailureCause; readonly message: string; readonly remedy: string }
  /** By `child.signal`. */
  | { readonly kind: "stopped" };

export interface Turn {
  readonly ended: Promise<TurnEnding>;
  /** True when the agent gets the message within this turn. Otherwise it is the caller's to give as the next. */
  say(text: string): boolean;
}
