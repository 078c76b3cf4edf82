// Catches the signals that ask tea to stop. The first starts an orderly stop, and the second hurries it.
import { constants } from "node:os";
import { setImmediate as nextTurn } from "node:timers/promises";

export class StopSignals<Signal extends NodeJS.Signals = NodeJS.Signals> {
  received: Signal | undefined;
  private readonly killRequest = new AbortController();
  private handler: ((signal: Signal) => void) | undefined;

  constructor(signals: readonly Signal[]) {
    for (const signal of signals) {
      process.on(signal, () => {
        if (this.received) return this.killRequest.abort();
        this.received = signal;
        this.handler?.(signal);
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
}
