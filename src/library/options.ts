// Checks a caller's options, which may come from untyped code. A bad value in the journal would make the run unreadable.

import { statSync } from "node:fs";
import * as z from "zod/mini";
import { contextOf } from "../run/store/context.ts";
import { TeaError } from "../text/diagnostic.ts";
import type { Context, RunOptions } from "./types.ts";

const names = z.optional(z.array(z.string()));
const name = z.optional(z.string().check(z.minLength(1)));
const shared = {
  maxParallel: z.optional(z.int().check(z.gte(1))),
  schedule: z.optional(z.enum(["phases", "eager"])),
  onFailure: z.optional(z.enum(["stop", "continue", "keep_going"])),
  timeout: z.optional(z.number().check(z.gte(0))),
  ask: z.optional(z.enum(["wait", "never"])),
  force: z.optional(z.boolean()),
  fresh: z.optional(z.boolean()),
};
const input = z.optional(z.record(z.string(), z.unknown()));

function isEnvironment(value: unknown): boolean {
  if (typeof value !== "object" || value === null || Symbol.iterator in value) return false;
  return Object.values(value).every((each) => each === undefined || typeof each === "string");
}

const SHAPES = {
  loadPlan: z.strictObject({ input }),
  startRun: z.strictObject({ ...shared, only: names, skip: names, session: name, socket: name }),
  resumeRun: z.strictObject({ ...shared, from: names, skip: names, input }),
  "The context": z.strictObject({
    directory: name,
    // Not a record, which process.env is too exotic to pass for.
    environment: z.optional(z.custom(isEnvironment)),
    stateFolder: name,
    signal: z.optional(z.instanceof(AbortSignal)),
  }),
};

export function checkOptions(of: keyof typeof SHAPES, options: unknown): void {
  const [issue] = SHAPES[of].safeParse(options).error?.issues ?? [];
  if (!issue) return;
  throw new TeaError(
    issue.code === "unrecognized_keys"
      ? `${of} has no option "${issue.keys[0]}"`
      : `${of} got a bad value for "${issue.path.join(".") || "options"}"`,
  );
}

/** A misspelt field or folder would otherwise run the plan in the wrong place. */
export function checkedContext(given: Context) {
  checkOptions("The context", given);
  const context = contextOf(given);
  if (!statSync(context.directory, { throwIfNoEntry: false })?.isDirectory())
    throw new TeaError(`The context's directory ${context.directory} is not a folder`);
  return context;
}

export function checkRunId(of: string, id: unknown): void {
  if (id === undefined || (typeof id === "string" && id !== "")) return;
  throw new TeaError(`${of} takes a run's id first`, { hint: "For the latest run, pass undefined." });
}

export function settingsOf({ maxParallel, schedule, onFailure, timeout, ask, force, fresh }: RunOptions) {
  return { ask, force, options: { max_parallel: maxParallel, schedule, on_failure: onFailure, timeout, fresh } };
}
