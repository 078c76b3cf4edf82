// Keeps a terminal from holding this process up, and what is typed at it from going astray.

import { readFileSync } from "node:fs";
import { unlessMissing } from "./system-error.ts";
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

/** Reads the keys while a view is shown. Else their echo would tear it, and the shell would run them afterwards. */
export class Keyboard {
  private isHeld = false;
  private isClosed = false;
  private readonly poll: NodeJS.Timeout;
  private readonly onData = (keys: Buffer) => this.read(keys.toString());
  private readonly onContinue = () => {
    // The shell has had the terminal meanwhile, and may have put this process in the background.
    if (this.isHeld) process.stdin.off("data", this.onData).pause();
    this.isHeld = false;
    this.take();
    this.onReturn();
  };

  /** `onReturn` is called after a suspension. */
  constructor(private readonly onReturn: () => void) {
    // `fg` tells a job that is already running nothing.
    this.poll = setInterval(() => this.take(), FOREGROUND_POLL_MS).unref();
    process.on("SIGCONT", this.onContinue);
    if (process.stdin.isTTY) process.stdin.on("error", () => undefined);
    this.take();
  }

  close(): void {
    this.isClosed = true;
    clearInterval(this.poll);
    process.off("SIGCONT", this.onContinue);
    this.release();
  }

  private async take(): Promise<void> {
    if (this.isHeld || !process.stdin.isTTY || !(await isInForeground()) || this.isHeld || this.isClosed) return;
    this.isHeld = true;
    // Node skips a change to the mode that it last set, whatever the shell has done since.
    if (process.stdin.isRaw) process.stdin.setRawMode(false);
    process.stdin.setRawMode(true).on("data", this.onData).resume();
  }

  private release(): void {
    if (this.isHeld) process.stdin.off("data", this.onData).setRawMode(false).pause();
    this.isHeld = false;
  }

  /** In raw mode the terminal sends no signals, so this does as it would: to the whole job in the foreground. */
  private read(keys: string): void {
    for (const signal of [...keys].flatMap((key) => SIGNAL_KEYS[key] ?? [])) {
      if (signal !== "SIGINT") this.release();
      process.kill(0, signal);
    }
  }
}
