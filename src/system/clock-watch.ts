// Notices time that did not pass for this process: a sleep of the machine, or a step of its clock.
//
// The monotonic clock shows a step. It does not show a sleep everywhere, since macOS counts that, so a tick that comes far
// too late stands for one.

const LEAST_STEP_MS = 1000;
const LEAST_SLEEP_MS = 2000;

// `performance` is the same clock, but loading it would delay the first node.
const readClocks = () => ({ wall: Date.now(), steady: process.uptime() * 1000 });

export class ClockWatch {
  private last = readClocks();
  private readonly timer: NodeJS.Timeout;

  /** `onTick` must ask `jumpedFrom`. */
  constructor(
    private readonly tickMs: number,
    onTick: () => void,
  ) {
    this.timer = setInterval(onTick, tickMs).unref();
  }

  /** What the time of day would be without the jump since the last call. Undefined if there was none. */
  jumpedFrom(): number | undefined {
    const [before, now] = [this.last, readClocks()];
    this.last = now;
    const passed = now.steady - before.steady;
    const expected = before.wall + (passed > this.tickMs + LEAST_SLEEP_MS ? 0 : passed);
    return Math.abs(now.wall - expected) > LEAST_STEP_MS ? expected : undefined;
  }

  close(): void {
    clearInterval(this.timer);
  }
}
