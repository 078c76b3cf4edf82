// What tea needs to know of one CLI: how it is started, and what its lines mean.

import type { Environment } from "../../system/processes/environment.ts";
import type { TurnRequest } from "../turn.ts";
import type { Account } from "./account.ts";
import type { Json } from "./json.ts";

export type Choices = Pick<TurnRequest, "permissions" | "model" | "args" | "conversation">;

export interface Launch {
  readonly args: readonly string[];
  readonly env?: Environment;
  /** For a CLI that takes messages while it runs: the line of stdin that gives it one. */
  readonly messageLine?: ((text: string) => string) | undefined;
}

export interface Adapter {
  /** A command that installs it. */
  readonly install: string;
  /** How it gets a key, as part of a sentence. */
  readonly login: string;
  /** Words that make it exit 0 only when it is logged in, and the variables that make a login needless. */
  readonly loginCheck?: { readonly args: readonly string[]; readonly keys: readonly string[] };
  /** The version that tea is tested with. */
  readonly tried: string;
  /** What it prints when it could not start because another copy was starting too. */
  readonly collision?: RegExp;
  launch(request: Choices & Pick<TurnRequest, "maxCostUsd" | "scratchFolder">, environment: Environment): Launch;
  /** The whole command that opens its own screen. */
  screen(choices: Choices, prompt: string | undefined, environment: Environment): string[];
  reader(account: Account): Reader;
}

export interface Reader {
  /** False for one that it does not know. */
  event(event: Json): boolean;
  /** True for a line that is not to be shown. */
  stderr?(line: string): boolean;
  /** The output is over. */
  finish?(): void;
}

/** A flag with its value, or nothing without one. */
export function flag(name: string, value: string | number | undefined): string[] {
  return value === undefined || value === "" ? [] : [name, String(value)];
}
