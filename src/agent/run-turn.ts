// Runs one turn of an agent's CLI, unattended.

import { appendFileSync, mkdirSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { PassThrough } from "node:stream";
import { runChild } from "../system/child.ts";
import { ADAPTERS } from "./adapters/adapters.ts";
import { LineSplitter } from "./line-splitter.ts";
import type { Turn, TurnEnding, TurnRequest } from "./turn.ts";
import { failure, TurnReader } from "./turn-reader.ts";

/** A program that is silent for so long may be waiting for the end of its input. */
const FIRST_EVENT_MS = 15_000;

export function startTurn(request: TurnRequest): Turn {
  const { preset, child, streamFile } = request;
  const { args, env, messageLine } = ADAPTERS[preset].launch(request, { ...process.env, ...child.env });
  const reader = new TurnReader(request);
  const { account } = reader;
  const input = new PassThrough();
  const stop = new AbortController();
  const send = (text: string) => {
    account.untaken++;
    input.write(messageLine?.(text) ?? text);
  };
  send(request.prompt);
  if (!messageLine) input.end();

  async function run(): Promise<TurnEnding> {
    if (child.signal?.aborted) return { kind: "stopped" };
    mkdirSync(dirname(streamFile), { recursive: true });
    const lines = {
      stdout: new LineSplitter((line) => {
        reader.stdout(line);
        // It still answers the messages that it has been sent. Later ones are refused, so none is lost.
        if (account.outcome) input.end();
      }),
      stderr: new LineSplitter((line) => reader.stderr(line)),
    };
    const abort = () => stop.abort();
    child.signal?.addEventListener("abort", abort);
    const timer = setTimeout(() => reader.recognised || input.end(), FIRST_EVENT_MS);
    let thrown: { error: unknown } | undefined;
    const result = await runChild([preset, ...args], {
      ...child,
      // opencode believes PWD, and would work in tea's own folder.
      env: { ...child.env, ...env, PWD: resolve(child.cwd ?? ".") },
      input,
      signal: stop.signal,
      onOutput(chunk, stream) {
        try {
          if (stream === "stdout") appendFileSync(streamFile, chunk, { mode: 0o600 });
          lines[stream].write(chunk);
        } catch (error) {
          // Thrown from here, a full disk would end tea and leave the agent running.
          thrown ??= { error };
        }
        if (account.givenUp || thrown) abort();
      },
    });
    input.end();
    clearTimeout(timer);
    child.signal?.removeEventListener("abort", abort);
    if (thrown) throw thrown.error;
    if (result.kind === "unstartable") return failure(preset, "missing", result.reason);
    lines.stdout.end();
    lines.stderr.end();
    const ending = reader.ending(result.kind === "exited" ? result.code : undefined);
    return child.signal?.aborted ? { kind: "stopped" } : ending;
  }

  return {
    ended: run(),
    say(text) {
      const isHeard = reader.recognised && !input.writableEnded && !stop.signal.aborted;
      if (isHeard) send(text);
      return isHeard;
    },
  };
}
