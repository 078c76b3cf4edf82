// Runs one turn of an agent's CLI, unattended.

import { appendFileSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { PassThrough } from "node:stream";
import { StringDecoder } from "node:string_decoder";
import { setTimeout as pause } from "node:timers/promises";
import { CHILD_GRACE_SECONDS, runChild } from "../system/processes/child.ts";
import { stopTree } from "../system/processes/process-tree.ts";
import { ADAPTERS } from "./adapters/adapters.ts";
import { confinedCommand } from "./confinement.ts";
import { heldToReading } from "./only-read.ts";
import type { AgentEvent, Turn, TurnEnding, TurnRequest } from "./turn.ts";
import { failure, TurnReader } from "./turn-reader.ts";

// Cuts a stream into lines, however its chunks fall.

const LONGEST_LINE = 32_000_000;

/** Of a line that is longer than `longest`, only the start is kept. */
export class LineSplitter {
  private readonly decoder = new StringDecoder("utf8");
  private readonly onLine: (line: string) => void;
  private readonly longest: number;
  private line = "";

  constructor(onLine: (line: string) => void, longest = LONGEST_LINE) {
    this.onLine = onLine;
    this.longest = longest;
  }

  write(chunk: Buffer): void {
    for (const [index, piece] of this.decoder.write(chunk).split("\n").entries()) {
      if (index > 0) this.flush();
      this.line += piece.slice(0, this.longest - this.line.length);
    }
  }

  end(): void {
    this.line += this.decoder.end();
    if (this.line) this.flush();
  }

  private flush(): void {
    const { line } = this;
    this.line = "";
    this.onLine(line.endsWith("\r") ? line.slice(0, -1) : line);
  }
}

/** A program that is silent for so long may be waiting for the end of its input. */
const FIRST_EVENT_MS = 15_000;

/** After its result, a CLI may wait for a job in the background, and go on. It would wait for a server for ever. */
const BACKGROUND_SECONDS = 45;
const METER_MS = 1000;
const MOST_COLLISIONS = 5;

let turns = 0;

export const startTurn = (request: TurnRequest): Turn => heldToReading(request, () => startUntilAlone(request));

function startUntilAlone(request: TurnRequest): Turn {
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
  const { preset, child, streamFile, stallSeconds } = request;
  const reader = new TurnReader(request, { ...process.env, ...child.env });
  const { account } = reader;
  const input = new PassThrough();
  const stop = new AbortController();
  const abort = () => stop.abort();
  let messageLine: ((text: string) => string) | undefined;
  const send = (text: string) => {
    account.untaken++;
    input.write(messageLine?.(text) ?? text);
  };

  let background: NodeJS.Timeout | undefined;
  function onLine(line: string): void {
    reader.stdout(line);
    // It still answers the messages that it has been sent. Later ones are refused, so none is lost.
    if (account.outcome) input.end();
    if (!account.outcome || account.hasHelpers) {
      clearTimeout(background);
      background = undefined;
      return;
    }
    // A finished turn must not pass for a stalled one.
    const seconds = Math.min(BACKGROUND_SECONDS, (stallSeconds || Infinity) * 0.75);
    background ??= setTimeout(() => {
      account.emit({ kind: "unknown", line: `${preset} has finished, so tea ends what it left in the background.` });
      // What it prints as it is ended must not undo its result.
      account.givenUp = true;
      abort();
    }, seconds * 1000);
  }

  async function run(): Promise<TurnEnding> {
    const command = await confinedCommand(request);
    if ("refusal" in command) return command.refusal;
    ({ messageLine } = command);
    send((await command.prompt?.(request.prompt)) ?? request.prompt);
    if (!messageLine) input.end();
    if (child.signal?.aborted) return { kind: "stopped" };
    mkdirSync(dirname(streamFile), { recursive: true });
    const lines = { stdout: new LineSplitter(onLine), stderr: new LineSplitter((line) => reader.stderr(line)) };
    child.signal?.addEventListener("abort", abort);
    const timer = setTimeout(() => reader.recognised || input.end(), FIRST_EVENT_MS);
    const meter = setInterval(() => reader.meter(), METER_MS);
    let thrown: { error: unknown } | undefined;
    const tag = `turn-${process.pid}-${Date.now()}-${++turns}`;
    const result = await runChild(command.words, {
      ...child,
      outerTag: [child.outerTag, child.tag].filter(Boolean).join("><"),
      tag,
      env: command.env,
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
    clearInterval(meter);
    child.signal?.removeEventListener("abort", abort);
    if (result.kind === "unstartable") return failure(preset, "missing", result.reason);
    if (!thrown) lines.stdout.end();
    lines.stderr.end();
    clearTimeout(background);
    await stopTree({ tag }, { seconds: CHILD_GRACE_SECONDS });
    if (thrown) throw thrown.error;
    await reader.meter();
    const ending = reader.ending(result.kind === "exited" ? result.code : undefined);
    // A turn that has come to its end is not paid for again.
    return child.signal?.aborted && (ending.kind !== "done" || account.hasHelpers || !reader.recognised)
      ? { kind: "stopped" }
      : ending;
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
