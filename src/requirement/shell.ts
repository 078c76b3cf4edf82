// Runs a requirement's test or one of its hooks, in the project's root.
import { shellWords } from "../system/processes/find-program.ts";
import { EXIT, TeaError } from "../text/diagnostic.ts";
import type { Requirement } from "./store/store.ts";

export type HookVariables = Readonly<Record<string, string>>;

/** Returns the exit code. Its output goes to stderr, since stdout is for results. */
export async function runShell(
  { root, folder, record }: Requirement,
  script: string,
  variables: HookVariables,
  input?: string,
): Promise<number> {
  const { runChild } = await import("../system/processes/child.ts");
  const stop = new AbortController();
  const signals = ["SIGINT", "SIGTERM"] as const;
  const onSignal = (signal: NodeJS.Signals) =>
    stop.abort(
      new TeaError(`Stopped by ${signal}`, { exitCode: signal === "SIGINT" ? EXIT.interrupted : EXIT.terminated }),
    );
  for (const signal of signals) process.on(signal, onSignal);
  const env = { TEA_REQ_ID: record.id, TEA_REQ_PATH: folder, TEA_REQ_ROOT: root, PWD: root, ...variables };
  const words = ["/bin/sh", "-c", 'exec "$@" >&2', "sh", ...shellWords(undefined), "-c", script];
  const ending = await runChild(words, { tag: `req-${process.pid}`, cwd: root, env, input, signal: stop.signal });
  for (const signal of signals) process.off(signal, onSignal);
  stop.signal.throwIfAborted();
  return ending.kind === "exited" ? ending.code : EXIT.failure;
}
