// Checks a caller's options, which may come from untyped code. A bad value in the journal would make the run unreadable.
import * as z from "zod/mini";
import { TeaError } from "../text/diagnostic.ts";
import type { RunOptions } from "./types.ts";

const names = z.optional(z.array(z.string()));
const name = z.optional(z.string().check(z.minLength(1)));
const shared = {
  maxParallel: z.optional(z.int().check(z.gte(1))),
  schedule: z.optional(z.enum(["phases", "eager"])),
  onFailure: z.optional(z.enum(["stop", "continue", "keep_going"])),
  timeout: z.optional(z.number().check(z.gte(0))),
  ask: z.optional(z.enum(["wait", "never"])),
  force: z.optional(z.boolean()),
};
const input = z.optional(z.record(z.string(), z.unknown()));

const SHAPES = {
  loadPlan: z.strictObject({ input }),
  startRun: z.strictObject({ ...shared, only: names, session: name, socket: name }),
  resumeRun: z.strictObject({ ...shared, from: names, input }),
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

export function settingsOf({ maxParallel, schedule, onFailure, timeout, ask, force }: RunOptions) {
  return { ask, force, options: { max_parallel: maxParallel, schedule, on_failure: onFailure, timeout } };
}
