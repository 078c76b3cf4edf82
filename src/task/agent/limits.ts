// Which of a task's presets is free of its rate or usage limit, and the wait when none is.

import { RETRY_OR_HANDOFF } from "../../mailbox/questions.ts";
import { formatClockTime } from "../../text/duration.ts";
import type { Preset } from "../../text/presets.ts";
import { say, TaskFailure } from "../task.ts";
import type { AgentHost } from "./host.ts";

/** For a CLI that does not tell when its limit lifts. The wait doubles. */
const GUESS_MS = { first: 30_000, longest: 15 * 60_000 };
/** About a day of guesses. */
const MOST_IN_A_ROW = 100;
/** The service's clock may be a little behind. */
const MARGIN_MS = 1000;

export class Limits {
  /** The ones that this try has run into, as times. */
  found: Record<string, string> = {};
  /** Those that other nodes had run into when this one started. */
  private known: Readonly<Record<string, string>>;
  private inARow = 0;
  private readonly presets: readonly Preset[];

  constructor(
    private readonly host: AgentHost,
    own: Preset,
  ) {
    this.presets = [...new Set([own, host.task.fallback ?? own])];
    this.known = host.task.limits ?? {};
  }

  note(preset: Preset, { until = 0, message }: { until: number | undefined; message: string }): void {
    if (++this.inARow > MOST_IN_A_ROW)
      throw new TaskFailure(`Usage limit: ${preset} stays at its limit`, {
        isPermanent: true,
        more: message,
        remedy: "Check the account's plan and credit, or give a fallback.",
      });
    const guess = Math.min(GUESS_MS.first * 2 ** (this.inARow - 1), GUESS_MS.longest);
    // A time that has passed would have it try again at once, and for ever.
    const at = until > Date.now() ? until + MARGIN_MS : Date.now() + guess;
    this.found = { ...this.found, [preset]: new Date(at).toISOString() };
    say(`${preset} is at its limit: ${message}`);
  }

  turnSucceeded(): void {
    this.inARow = 0;
  }

  async freePreset(): Promise<Preset> {
    const liftsAt = (preset: Preset) => Date.parse(this.found[preset] ?? this.known[preset] ?? "") || 0;
    for (;;) {
      const free = this.presets.find((preset) => liftsAt(preset) <= Date.now());
      if (free) return free;
      const until = Math.min(...this.presets.map(liftsAt));
      const trouble = `${this.presets.join(" and ")} ${this.presets.length > 1 ? "are at their" : "is at its"} limit`;
      const text = `${trouble}. It goes on by itself at ${formatClockTime(until, Date.now())}`;
      const question = { text, choices: RETRY_OR_HANDOFF, isGate: false, until: new Date(until).toISOString() };
      if ((await this.host.ask(question, () => Date.now() >= until)) === "handoff")
        throw new TaskFailure(`Usage limit: ${trouble}`, { isPermanent: true, handsOff: true });
      // A person who says so earlier may have changed the account.
      if (Date.now() < until) [this.found, this.known] = [{}, {}];
    }
  }
}
