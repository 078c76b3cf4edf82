// Runs one turn of an agent's CLI, unattended.

import { appendFileSync, mkdirSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { PassThrough } from "node:stream";
import { setTimeout as pause } from "node:timers/promises";
import { runChild } from "../system/processes/child.ts";
import { ADAPTERS } from "./adapters/adapters.ts";
import { LineSplitter } from "./line-splitter.ts";
import type { AgentEvent, Turn, TurnEnding, TurnRequest } from "./turn.ts";
import { failure, TurnReader } from "./turn-reader.ts";

/** A program that is silent for so long may be waiting for the end of its input. */
const FIRST_EVENT_MS = 15_000;

const MOST_COLLISIONS = 5;

export function startTurn(request: TurnRequest): Turn {
  const { collision } = ADAPTERS[request.preset];
  let hasCollided = false;
  const onEvent = (event: AgentEvent) => {
    hasCollided ||= event.kind === "unknown" && collision?.test(event.line) === true;
    request.onEvent(event);
  };
  let turn = startOnce({ ...request, onEvent });
  async function run(): Promise<TurnEnding> {
    for (let tries = 1; ; tries++) {
      const ending = await turn.ended;
      // `exited` means that it gave no event, so it has done nothing that a second start would repeat.
      if (ending.kind !== "exited" || !hasCollided || tries === MOST_COLLISIONS) return ending;
      hasCollided = false;
      request.onEvent({ kind: "retry", why: `another ${request.preset} started at the same moment` });
      await pause(tries * 1000 * Math.random());
      turn = startOnce({ ...request, onEvent });
    }
  }
  return { ended: run(), say: (text) => turn.say(text) };
}

function startOnce(request: TurnRequest): Turn {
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
