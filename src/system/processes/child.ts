// Runs a program whose output tea reads, and that a timeout ends together with all that it started.

import { constants } from "node:os";
import type { Readable } from "node:stream";
import { LONGEST_TIMER_MS } from "../../text/duration.ts";
import { reasonOf } from "../system-error.ts";
import type { Environment } from "./environment.ts";
import { noteTags, stopTree, TAGS_VARIABLE, tagsWith } from "./process-tree.ts";
import { spawn } from "./spawn.ts";

export interface ChildOptions {
  /** Marks the processes of the work that this child belongs to. */
  readonly tag: string;
  /** Marks them too, for work that outlasts this process. */
  readonly outerTag?: string | undefined;
  /** Added to tea's own variables. One that is undefined is taken away. */
  readonly env?: Environment | undefined;
  readonly cwd?: string | undefined;
  /** Without it, the child has tea's own standard input. */
  readonly input?: string | Readable | undefined;
  /** Ends it as a timeout does. */
  readonly signal?: AbortSignal | undefined;
  readonly timeoutSeconds?: number | undefined;
  readonly onStart?: ((pid: number) => void) | undefined;
  /** It has tea's own standard output, even with `onOutput`. */
  readonly keepsStdout?: boolean | undefined;
  /** Without it, the child has tea's own output. */
  readonly onOutput?: ((chunk: Buffer, stream: "stdout" | "stderr") => void) | undefined;
}

export type ChildResult =
  | { readonly kind: "exited"; readonly code: number }
  | { readonly kind: "timeout" }
  | { readonly kind: "unstartable"; readonly reason: string };

export const CHILD_GRACE_SECONDS = 2;
const DRAIN_MS = 250;
let started = 0;

/** As a shell reports it. */
export function exitCodeOf(code: number | null, signal: NodeJS.Signals | null): number {
  return code ?? 128 + (signal ? constants.signals[signal] : 0);
}

/** A daemon that the child left behind may hold the pipe open for ever, so its end is not waited for long. */
function drained(stream: Readable | null): Promise<void> {
  return new Promise((resolve) => {
    if (!stream || stream.readableEnded || stream.destroyed) return resolve();
    // The immediate lets a busy event loop read what is already in the pipe.
    const timer = setTimeout(() => setImmediate(() => stream.destroy()), DRAIN_MS);
    stream.once("close", () => {
      clearTimeout(timer);
      resolve();
    });
  });
}

export async function runChild(
  [program = "", ...args]: readonly string[],
  options: ChildOptions,
): Promise<ChildResult> {
  const ownTag = `${options.tag}/${++started}`;
  const tags = tagsWith([options.outerTag, options.tag, ownTag].filter(Boolean).join("><"));
  const child = spawn(program, args, {
    cwd: options.cwd,
    env: { ...options.env, [TAGS_VARIABLE]: tags },
    stdin: options.input === undefined ? "inherit" : "pipe",
    stdout: options.onOutput && !options.keepsStdout ? "pipe" : "inherit",
    stderr: options.onOutput ? "pipe" : "inherit",
    buffer: false,
  });
  if (child.pid === undefined) return { kind: "unstartable", reason: reasonOf((await child).cause) };
  noteTags(child, tags);
  options.onStart?.(child.pid);
  const stdin = child.stdin?.on("error", () => undefined);
  if (typeof options.input === "string") stdin?.end(options.input);
  else if (stdin) options.input?.pipe(stdin);
  for (const name of ["stdout", "stderr"] as const) child[name]?.on("data", (chunk) => options.onOutput?.(chunk, name));
  let stopping: Promise<unknown> | undefined;
  const stop = () => {
    stopping = stopTree({ tag: ownTag, root: child.pid }, { seconds: CHILD_GRACE_SECONDS });
  };
  options.signal?.addEventListener("abort", stop);
  const timer = options.timeoutSeconds
    ? setTimeout(stop, Math.min(options.timeoutSeconds * 1000, LONGEST_TIMER_MS))
    : undefined;
  const code = await new Promise<number>((resolve) =>
    child.once("exit", (...ending) => resolve(exitCodeOf(...ending))),
  );
  clearTimeout(timer);
  await Promise.all([stopping, drained(child.stdout), drained(child.stderr)]);
  return stopping ? { kind: "timeout" } : { kind: "exited", code };
}
