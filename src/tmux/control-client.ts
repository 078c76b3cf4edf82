// One tmux client in control mode: commands in, replies and notifications out. A process per command costs more.

import type { Readable, Writable } from "node:stream";
import { limitsScript, REPORT_LIMITS } from "../system/processes/inherited.ts";
import { sendSignal } from "../system/processes/process-tree.ts";
import { startTool } from "../system/processes/tool.ts";
import { commandLine } from "./quoting.ts";
import { clientEnvironment, type Server, serverArguments, versionMismatch } from "./server.ts";

export class TmuxError extends Error {}

interface Request {
  resolve(lines: string[]): void;
  reject(error: TmuxError): void;
}

// A client whose reader has died hangs, and then hangs the server's shutdown. The second cat reads on after tea is killed.
// The shell first reports its limits, which saves starting another for that.
const RELAY = `{\n${REPORT_LIMITS}\n} >&2 2>/dev/null
exec 2>/dev/null; tmux "$@" 2>&1 | { PATH=/usr/bin:/bin:$PATH; cat; cat >/dev/null; }`;
const GREETING = "tea-connected ";
const CONNECT_TIMEOUT_MS = 30_000;
const SILENCE_MS = 3000;

/** Resolves at the end of the stream. Loading readline for this would delay the first node. */
function readLines(stream: Readable, onLine: (line: string) => void): Promise<void> {
  let rest = "";
  stream.setEncoding("utf8").on("data", (text: string) => {
    const lines = (rest + text).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) onLine(line);
  });
  return new Promise((resolve) => stream.on("close", resolve));
}

export class ControlClient {
  /** Resolves with what followed the greeting, once the opening commands have run. */
  readonly connected: Promise<string>;
  readonly closed: Promise<void>;
  /** Shell text that gives a window this process's limits. */
  readonly limits: Promise<string>;
  private isOpen = true;
  private readonly input: Writable;
  private hasHeard = false;
  private readonly requests: Request[] = [];
  private opening: Request | undefined;
  private block: { guard: string; lines: string[] } | undefined;
  private complaint = "tmux closed the connection";

  /** The format that one of the opening commands must print. */
  static greeting(format: string): string {
    return GREETING + format;
  }

  constructor(
    server: Server,
    openingCommands: readonly string[],
    private readonly onNotification: (line: string) => void,
  ) {
    const words = ["-c", RELAY, "tea-tmux", ...serverArguments(server), "-C", ...openingCommands];
    const { child } = startTool("/bin/sh", words, { environment: clientEnvironment(server) });
    this.input = child.stdin;
    this.connected = new Promise((resolve, reject) => {
      this.opening = { resolve: ([line = ""]) => resolve(line.slice(GREETING.length)), reject };
    });
    const giveUp = (error: TmuxError) => {
      if (!this.opening || !this.isOpen) return;
      this.opening.reject(error);
      // A client that the server never took does not end with its input, and would keep tea alive.
      if (child.pid !== undefined) sendSignal(-child.pid, "SIGKILL");
    };
    setTimeout(() => giveUp(new TmuxError("tmux does not answer")), CONNECT_TIMEOUT_MS).unref();
    // Most versions work together. Those that do not say nothing, while the server answers other commands.
    setTimeout(async () => {
      const cause = this.hasHeard || !this.isOpen ? undefined : await versionMismatch(server);
      if (cause && !this.hasHeard) giveUp(new TmuxError(cause.message, { cause }));
    }, SILENCE_MS).unref();
    const report: string[] = [];
    this.limits = readLines(child.stderr, (line) => report.push(line)).then(() => limitsScript(report.join("\n")));
    this.closed = readLines(child.stdout, (line) => this.read(line)).then(() => {
      this.close();
      for (const request of [this.opening, ...this.requests.splice(0)]) request?.reject(new TmuxError(this.complaint));
    });
  }

  get usable(): boolean {
    return this.isOpen;
  }

  run(...words: string[]): Promise<string[]> {
    if (!this.isOpen) return Promise.reject(new TmuxError(this.complaint));
    this.input.write(`${commandLine(words)}\n`);
    return new Promise((resolve, reject) => this.requests.push({ resolve, reject }));
  }

  close(): void {
    this.isOpen = false;
    this.input.end();
  }

  private read(line: string): void {
    this.hasHeard = true;
    const { block } = this;
    if (!block) {
      if (line.startsWith("%begin ")) this.block = { guard: line.slice("%begin ".length), lines: [] };
      else if (line.startsWith("%exit")) {
        this.complaint = line.slice("%exit ".length) || this.complaint;
        this.close();
      } else if (line.startsWith("%")) this.onNotification(line);
      else this.complaint = line;
      return;
    }
    const failed = line === `%error ${block.guard}`;
    if (!failed && line !== `%end ${block.guard}`) {
      block.lines.push(line);
      return;
    }
    this.block = undefined;
    // Flag 1 marks a reply to a line of ours. Opening commands and the user's hooks have 0.
    if (block.guard.endsWith(" 1")) {
      const request = this.requests.shift();
      if (failed) request?.reject(new TmuxError(block.lines.join(" ")));
      else request?.resolve(block.lines);
    } else if (this.opening && failed) {
      this.complaint = block.lines.join(" ");
    } else if (block.lines[0]?.startsWith(GREETING)) {
      this.opening?.resolve([block.lines.join("\n")]);
      this.opening = undefined;
    }
  }
}
