// How the page words a run.

import { formatDuration } from "../../text/duration.ts";
import type { Clock, NodeRow, RunHead, Status } from "./model.ts";

export const SYMBOLS: Record<Status, string> = {
  pending: "·",
  queued: "…",
  running: "▸",
  waiting: "?",
  succeeded: "✓",
  failed: "✗",
  skipped: "-",
  cancelled: "■",
};

export const VERBS = {
  running: "is still running",
  succeeded: "succeeded",
  failed: "failed",
  cancelled: "was cancelled",
  interrupted: "was interrupted",
};

/** Counts are listed in this order, and a box of several nodes shows the first status that it has. */
export const BY_URGENCY: readonly Status[] = [
  "failed",
  "waiting",
  "running",
  "queued",
  "cancelled",
  "pending",
  "succeeded",
  "skipped",
];

export const secondsOn = ({ seconds, since }: Clock, now: number) =>
  seconds + (since === undefined ? 0 : Math.max(0, now - since) / 1000);

/** Tenths would flicker while it ticks. */
export function shownTime(clock: Clock, now: number): string {
  const seconds = secondsOn(clock, now);
  return formatDuration(clock.since === undefined ? seconds : Math.floor(seconds));
}

export function headline({ plan, verdict, isPaused, isStopping }: RunHead): string {
  if (verdict === "running" && isStopping) return `${plan} is stopping`;
  return `${plan} ${verdict === "running" && isPaused ? "is paused" : VERBS[verdict]}`;
}

/** The most urgent status first. */
export function rowCounts(rows: readonly NodeRow[]): [Status, number][] {
  const counts = new Map<Status, number>();
  for (const { status } of rows) counts.set(status, (counts.get(status) ?? 0) + 1);
  return [...counts].sort(([a], [b]) => BY_URGENCY.indexOf(a) - BY_URGENCY.indexOf(b));
}

export const shownDate = (time: number) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "long" });
