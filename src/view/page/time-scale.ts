// Places times on the timeline. A stop takes a small, fixed room, however long it was.

import type { Period } from "./model.ts";

const TICK_SECONDS = [
  0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200,
  21_600, 43_200, 86_400,
];
/** A shorter one, such as the handover to a background controller, takes no room at all. */
const SHORTEST_MARKED_MS = 1000;
const SHARE_OF_A_STOP = 0.025;
const SHARE_OF_ALL_STOPS = 0.15;

export class TimeScale {
  /** Milliseconds, without the stops. */
  private readonly length: number;
  readonly stopShare: number;
  readonly stops: readonly Period[];

  constructor(
    private readonly start: number,
    end: number,
    private readonly allStops: readonly Period[],
  ) {
    this.stops = allStops.filter(({ from, to }) => from < end && to - from >= SHORTEST_MARKED_MS);
    this.length = Math.max(1, this.runTimeAt(end));
    this.stopShare = Math.min(SHARE_OF_A_STOP, SHARE_OF_ALL_STOPS / this.stops.length);
  }

  /** From 0 to 1. */
  shareAt(time: number): number {
    const passed = this.stops.reduce((sum, { from, to }) => sum + clamped((time - from) / (to - from)), 0);
    return this.shareOf(this.runTimeAt(time), passed);
  }

  /** At most so many, at round values of the run's own time. */
  ticks(most: number): { share: number; label: string }[] {
    const seconds = this.length / 1000;
    const step = TICK_SECONDS.find((each) => seconds / each <= most) ?? seconds / most;
    return Array.from({ length: Math.max(1, Math.ceil(seconds / step - 0.4)) }, (_, count) => {
      const tick = count * step * 1000;
      const passed = this.stops.filter(({ from }) => this.runTimeAt(from) < tick).length;
      return { share: this.shareOf(tick, passed), label: tickLabel(tick) };
    });
  }

  private shareOf(runTime: number, stopsPassed: number): number {
    return (runTime / this.length) * (1 - this.stopShare * this.stops.length) + stopsPassed * this.stopShare;
  }

  private runTimeAt(time: number): number {
    return this.allStops.reduce(
      (rest, { from, to }) => rest - Math.max(0, Math.min(time, to) - from),
      time - this.start,
    );
  }
}

const clamped = (share: number) => Math.max(0, Math.min(1, share));

/** With all the digits in which it differs from its neighbours. */
function tickLabel(milliseconds: number): string {
  const whole = Math.round(milliseconds);
  const parts = { h: Math.floor(whole / 3_600_000), m: Math.floor(whole / 60_000) % 60, s: (whole % 60_000) / 1000 };
  return (
    Object.entries(parts)
      .map(([unit, amount]) => (amount > 0 ? amount + unit : ""))
      .join("") || "0s"
  );
}
