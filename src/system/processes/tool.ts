// Runs tea's own tools, such as tmux or git. Loading execa would be a fifth of the time before a run's first node.
// biome-ignore lint/style/noRestrictedImports: this is the one place beside spawn.ts
import { spawn, spawnSync } from "node:child_process";
import { messageOf } from "../../text/diagnostic.ts";
import type { Environment } from "./environment.ts";

export interface ToolResult {
  readonly isOk: boolean;
  /** The one that ended it, if any. */
  readonly signal: NodeJS.Signals | null;
  readonly stdout: string;
  /** Its stderr, or else why it did not run. */
  readonly complaint: string;
}

interface ToolOptions {
  readonly cwd?: string | undefined;
  /** In milliseconds. */
  readonly timeout?: number | undefined;
  /** The whole of it. */
  readonly environment?: Environment | undefined;
}

/** It has a process group of its own, out of reach of Ctrl-C, since the clean-up needs it. */
export function startTool(program: string, words: readonly string[], { environment, ...options }: ToolOptions = {}) {
  const child = spawn(program, words, { ...options, env: environment, detached: true, killSignal: "SIGKILL" });
  /** With why it failed, if it did. */
  const ended = new Promise<string | undefined>((resolve) => {
    child.on("error", ({ message }) => resolve(message));
    child.on("close", (code, signal) =>
      resolve(code === 0 ? undefined : `${program} ended with ${signal ?? `exit code ${code}`}`),
    );
  });
  child.stdin.on("error", () => undefined);
  return { child, ended };
}

/** Ctrl-C does reach a tool in the moment before it has its own group. It has not begun then, and the stop may need it. */
const wasHitEarly = (signal: string | null | undefined, stdout: string) => signal === "SIGINT" && stdout === "";

/** Collects what it prints. A failure is a result, and not an exception. */
export async function runTool(...parts: Parameters<typeof runOnce>): Promise<ToolResult> {
  const result = await runOnce(...parts);
  return wasHitEarly(result.signal, result.stdout) ? runOnce(...parts) : result;
}

async function runOnce(
  program: string,
  words: readonly string[],
  { input = "", ...options }: ToolOptions & { readonly input?: string } = {},
): Promise<ToolResult> {
  const printed = { stdout: "", stderr: "" };
  let failure: string | undefined;
  let signal: ToolResult["signal"] = null;
  try {
    const { child, ended } = startTool(program, words, options);
    for (const name of ["stdout", "stderr"] as const)
      child[name].setEncoding("utf8").on("data", (text) => {
        printed[name] += text;
      });
    child.stdin.end(input || undefined);
    failure = await ended;
    signal = child.signalCode;
  } catch (error) {
    failure = messageOf(error);
  }
  const stdout = printed.stdout.replace(/\r?\n$/, "");
  return { isOk: failure === undefined, signal, stdout, complaint: printed.stderr.trim() || (failure ?? "") };
}

/** For a question that is answered at once. It throws on a failure, and is out of reach of Ctrl-C too. */
export function askShell(script: string): string {
  // Node's types leave `detached` out of the synchronous calls, which do honour it.
  const apart = { detached: true };
  const ask = () =>
    spawnSync("/bin/sh", ["-c", script], { ...apart, env: {}, encoding: "utf8", stdio: ["ignore", "pipe", "ignore"] });
  const first = ask();
  const { error, signal, status, stdout } = wasHitEarly(first.signal, first.stdout) ? ask() : first;
  if (status !== 0) throw error ?? new Error(`/bin/sh ended with ${signal ?? `exit code ${status}`}`);
  return stdout;
}
