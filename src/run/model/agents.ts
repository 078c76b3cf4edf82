// What a run's state holds of its agents: their usage, their limits, and when they need a person. Pure.

import type { Job } from "../../plan/plan.ts";
import { presetNamed } from "../../text/presets.ts";
import { addUsage, NO_USAGE } from "../../text/usage.ts";
import type { EventOf } from "./events.ts";
import { type Attempt, liveAttempts, type RunState } from "./state.ts";

export function applyAgentStatus(state: RunState, attempt: Attempt, event: EventOf<"node_agent">): void {
  const { type, timestamp, node, ...status } = event;
  const earlier = attempt.agent;
  state.usage = addUsage(addUsage(state.usage ?? NO_USAGE, earlier?.usage ?? NO_USAGE, -1), status.usage);
  for (const [preset, until] of Object.entries(earlier?.limits ?? {}))
    if (state.limits.get(preset) === until && !status.limits?.[preset]) state.limits.delete(preset);
  for (const [preset, until] of Object.entries(status.limits ?? {}))
    if (until !== earlier?.limits?.[preset]) state.limits.set(preset, until);
  attempt.agent = status;
}

/** A resume may come with another account, so only a limit that a live node has met still holds others back. */
export function forgetOldLimits(state: RunState): void {
  const met = new Set(liveAttempts(state).flatMap(({ attempt }) => Object.keys(attempt.agent?.limits ?? {})));
  for (const preset of state.limits.keys()) if (!met.has(preset)) state.limits.delete(preset);
}

/** When the first of a node's presets is free of its limit, in milliseconds since the epoch. 0 when one is already. */
export function heldUntil({ limits }: RunState, { work }: Job): number {
  const own = limits.size > 0 && work.prompt !== undefined ? presetNamed(work.agent) : undefined;
  return own ? Math.min(...[own, work.fallback ?? own].map((preset) => Date.parse(limits.get(preset) ?? "") || 0)) : 0;
}
