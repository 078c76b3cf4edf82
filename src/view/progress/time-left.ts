// The time left of a run, worked out again only as often as its cost allows.

import type { RunState } from "../../run/model/state.ts";
import { secondsLeft } from "../forecast.ts";

/** Keeps forecasting under 0.5% of a core. */
const PAUSE_PER_MS_SPENT = 200;

export class TimeLeft {
  private endsAt: number | undefined;
  private freshUntil = 0;

  constructor(private readonly state: RunState) {}

  /** Seconds; undefined when there is nothing to go by. */
  at(now: number): number | undefined {
    if (now >= this.freshUntil) {
      const startedAt = performance.now();
      const seconds = secondsLeft(this.state, now);
      this.endsAt = seconds === undefined ? undefined : now + seconds * 1000;
      this.freshUntil = now + PAUSE_PER_MS_SPENT * (performance.now() - startedAt);
    }
    return this.endsAt === undefined ? undefined : Math.max(0, this.endsAt - now) / 1000;
  }
}
