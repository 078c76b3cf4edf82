// Where and with what a run works. Nothing below the command line asks the process for these.

import { resolve } from "node:path";
import type { Environment } from "../../system/processes/environment.ts";

export interface Context {
  /** Absolute. A new run works here. */
  readonly directory: string;
  readonly environment: Environment;
  /** Absolute. Runs are kept here. */
  readonly stateFolder: string;
  /** Otherwise it is the default, and stored runs are also looked for in the folders above the directory. */
  readonly isStateGiven: boolean;
  /** Cancels a run that was started or resumed in this context. */
  readonly signal?: AbortSignal | undefined;
}

/** What is not given is this process's. */
export function contextOf(given: { readonly [Key in keyof Context]?: Context[Key] | undefined } = {}): Context {
  const directory = resolve(given.directory ?? ".");
  const environment = { ...(given.environment ?? process.env) };
  const stateFolder = resolve(directory, given.stateFolder ?? (environment.TEA_STATE_DIR || ".tea"));
  const isStateGiven = Boolean(given.stateFolder ?? environment.TEA_STATE_DIR);
  return { directory, environment, stateFolder, isStateGiven, signal: given.signal };
}
