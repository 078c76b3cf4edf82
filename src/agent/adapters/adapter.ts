// What tea needs to know of one CLI: how it is started, and what its lines mean.

import { readFileSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { Environment } from "../../system/processes/environment.ts";
import { findProgram } from "../../system/processes/find-program.ts";
import type { Preset } from "../../text/presets.ts";
import type { TurnRequest } from "../turn.ts";
import type { Account } from "./account.ts";
import type { Json } from "./json.ts";

const SMALL_SCRIPT_BYTES = 256 * 1024;

/** The sandboxes that hold an agent. */
export interface Confinement {
  readonly byTea: boolean;
  readonly byItself: boolean;
}

export interface Choices
  extends Pick<TurnRequest, "permissions" | "model" | "args" | "conversation" | "maxCostUsd" | "scratchFolder">,
    Confinement {
  readonly cwd: string;
  /** It opens its own screen, with this first message. */
  readonly screen?: { readonly prompt: string } | undefined;
}

export interface CliLaunch {
  readonly args: readonly string[];
  readonly env?: Environment;
  /** In tea's sandbox, each of these files shows the other one's content. */
  readonly masks?: readonly (readonly [path: string, shown: string])[];
  /** For a CLI that would change the words of a prompt: what to give it instead. */
  readonly prompt?: (text: string) => Promise<string>;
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
  /** The folders that it writes for itself, and any files, which end in `.json`. */
  state(environment: Environment): string[];
  /** It throws a `TeaError` for settings that cannot be used. */
  launch(choices: Choices, environment: Environment): CliLaunch | Promise<CliLaunch>;
  reader(account: Account, environment: Environment): Reader;
}

export interface Reader {
  /** False for one that it does not know. */
  event(event: Json): boolean;
  /** True for a line that is not to be shown. */
  stderr?(line: string): boolean;
  /** Looks in the CLI's own records for what it has spent and not told. */
  meter?(): Promise<void> | void;
  /** The output is over. */
  finish?(): void;
}

/** A flag with its value, or nothing without one. */
export function flag(name: string, value: string | number | undefined): string[] {
  return value === undefined || value === "" ? [] : [name, String(value)];
}

export const atHome = ({ HOME }: Environment, ...names: string[]) => join(HOME || homedir(), ...names);

/** The text of a script of the preset's name, unless that only hands over to the real CLI. */
export function standInFor(preset: Preset, environment: Environment): string | undefined {
  const program = findProgram(preset, environment);
  if (!program || statSync(program).size > SMALL_SCRIPT_BYTES || realpathSync(program).includes("/node_modules/"))
    return undefined;
  const text = readFileSync(program, "latin1");
  const handsOver = new RegExp(`[\\s/"']${preset}(?:[.-](?:[cm]?js|exe|real|orig))?["'/\\s].*"\\$@"`);
  return text.startsWith("#!") && !handsOver.test(text) ? text : undefined;
}
