// Catches the signals that ask tea to stop. The first starts an orderly stop, and the second hurries it.
import { constants } from "node:os";
import { setImmediate as nextTurn } from "node:timers/promises";

/** A wrapper such as npm or timeout gets a Ctrl-C too, and passes it on. Within this time, that is the same press. */
const ECHO_MS = 200;

export class StopSignals<Signal extends NodeJS.Signals = NodeJS.Signals> {
  received: Signal | undefined;
  private mayBeEcho = true;
  private readonly killRequest = new AbortController();
  private handler: ((signal: Signal) => void) | undefined;

  constructor(signals: readonly Signal[]) {
    for (const signal of signals) {
      process.on(signal, () => {
        if (!this.received) this.begin(signal);
        else if (!this.mayBeEcho) this.killRequest.abort();
      });
    }
  }

  /** Aborts when the user will not wait for a grace period. */
  get killNow(): AbortSignal {
    return this.killRequest.signal;
  }

  get exitCode(): number {
    return 128 + constants.signals[this.received ?? "SIGINT"];
  }

  /** Also called for a signal that came earlier. */
  onStop(handler: (signal: Signal) => void): void {
    this.handler = handler;
    if (this.received) handler(this.received);
  }

  /** Ctrl-C reaches children too, and their end may be noticed first. This lets a pending signal through. */
  async settled(): Promise<Signal | undefined> {
    await nextTurn();
    await nextTurn();
    return this.received;
  }

  private begin(signal: Signal): void {
    this.received = signal;
    // If this process was busy for all that time, the echo has yet to be delivered when the timer fires.
    setTimeout(async () => {
      await this.settled();
      this.mayBeEcho = false;
    }, ECHO_MS).unref();
    this.handler?.(signal);
  }
}
