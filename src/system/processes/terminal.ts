// Keeps a terminal from holding this process up, and what is typed at it from going astray.

import { readFileSync } from "node:fs";
import { StringDecoder } from "node:string_decoder";
import { unlessMissing } from "../system-error.ts";
import { runTool } from "./tool.ts";

/** Node waits for each write to a terminal, so Ctrl-S or a stalled ssh would stop the whole process. */
export function neverWaitForTerminal(): void {
  for (const stream of [process.stdout, process.stderr]) {
    // Node has no public way to say this.
    const { _handle } = stream as { _handle?: { setBlocking?(isBlocking: boolean): void } };
    if (stream.isTTY) _handle?.setBlocking?.(false);
  }
}

/** A process in the background is stopped when it reads its terminal or changes its mode. */
async function isInForeground(): Promise<boolean> {
  const stat = unlessMissing(() => readFileSync("/proc/self/stat", "utf8"))
    ?.replace(/.*\) /s, "")
    .split(" ");
  const ofPs = async () =>
    (await runTool("ps", ["-o", "pgid=", "-o", "tpgid=", "-p", String(process.pid)])).stdout.trim().split(/\s+/);
  const [group, foreground] = stat ? [stat[2], stat[5]] : await ofPs();
  return group !== undefined && group === foreground;
}

const SIGNAL_KEYS: Record<string, NodeJS.Signals> = { "\x03": "SIGINT", "\x1c": "SIGQUIT", "\x1a": "SIGTSTP" };
const FOREGROUND_POLL_MS = 2000;

export interface KeyboardUser {
  /** All that arrived at once. */
  onInput(text: string): void;
  /** The terminal is this process's, at first and again after each time away. */
  onTake(): void;
  /** Someone else is about to have the terminal. */
  onRelease(): void;
  /** The signals that end this process, as nothing else catches them. */
  readonly endsOn: readonly NodeJS.Signals[];
  /** In place of the SIGINT that the whole job would get. */
  onCtrlC?(): void;
}

/** Reads the keys while a view is shown. Else their echo would tear it, and the shell would run them afterwards. */
export class Keyboard {
  isHeld = false;
  private isLent = false;
  private isClosed = false;
  private readonly poll: NodeJS.Timeout;
  private readonly decoder = new StringDecoder();
  private readonly onData = (bytes: Buffer) => this.read(this.decoder.write(bytes));
  private readonly onExit = () => this.close();
  private readonly onSuspend = () => this.suspend(process.pid);
  private readonly onEnd = (signal: NodeJS.Signals) => {
    this.close();
    process.kill(process.pid, signal);
  };
  private readonly onContinue = () => {
    // The shell may have had the terminal meanwhile, and put this process in the background.
    if (this.isHeld) process.stdin.off("data", this.onData).pause();
    this.isHeld = false;
    this.take();
  };

  constructor(private readonly user: KeyboardUser) {
    // `fg` tells a job that is already running nothing.
    this.poll = setInterval(() => this.take(), FOREGROUND_POLL_MS).unref();
    process.on("SIGCONT", this.onContinue).on("SIGTSTP", this.onSuspend).on("exit", this.onExit);
    for (const signal of user.endsOn) process.on(signal, this.onEnd);
    if (process.stdin.isTTY) process.stdin.on("error", () => undefined);
    this.take();
  }

  /** Leaves the terminal to another program for as long as that takes. */
  async lend(use: () => Promise<void>): Promise<void> {
    this.isLent = true;
    this.release();
    try {
      await use();
    } finally {
      this.isLent = false;
      await this.take();
    }
  }

  close(): void {
    this.isClosed = true;
    clearInterval(this.poll);
    this.release();
    process.off("SIGCONT", this.onContinue).off("SIGTSTP", this.onSuspend).off("exit", this.onExit);
    for (const signal of this.user.endsOn) process.off(signal, this.onEnd);
  }

  private async take(): Promise<void> {
    const isWanted = () => !this.isHeld && !this.isLent && !this.isClosed;
    if (!isWanted() || !process.stdin.isTTY || !(await isInForeground()) || !isWanted()) return;
    this.isHeld = true;
    // Node skips a change to the mode that it last set, whatever the shell has done since.
    if (process.stdin.isRaw) process.stdin.setRawMode(false);
    process.stdin.setRawMode(true).on("data", this.onData).resume();
    this.user.onTake();
  }

  private release(): void {
    this.user.onRelease();
    if (this.isHeld) process.stdin.off("data", this.onData).setRawMode(false).pause();
    this.isHeld = false;
  }

  private suspend(pid: number): void {
    this.release();
    // While a listener is there, the signal stops nothing.
    process.off("SIGTSTP", this.onSuspend).kill(pid, "SIGTSTP");
    process.on("SIGTSTP", this.onSuspend);
    // Without a shell above it the process is not stopped, and so no SIGCONT comes.
    this.take();
  }

  /** In raw mode the terminal sends no signals, so this does as it would: to the whole job in the foreground. */
  private read(text: string): void {
    const signals = [...text].flatMap((key) => SIGNAL_KEYS[key] ?? []);
    if (signals.length === 0) this.user.onInput(text);
    for (const signal of signals) {
      if (signal === "SIGQUIT") this.release();
      if (signal === "SIGTSTP") this.suspend(0);
      else if (signal === "SIGINT" && this.user.onCtrlC) this.user.onCtrlC();
      else process.kill(0, signal);
    }
  }
}
