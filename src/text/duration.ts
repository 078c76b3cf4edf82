// Durations, always held as seconds.

const SECONDS_PER_UNIT: Record<string, number> = { ms: 0.001, s: 1, m: 60, h: 3600, d: 86400 };
const NUMBER = String.raw`(?:\d+(?:\.\d*)?|\.\d+)`;
const PLAIN = new RegExp(`^${NUMBER}$`);
const PART = new RegExp(String.raw`(${NUMBER})\s*(ms|s|m|h|d)\s*`, "gy");

/** A timer that is set for longer fires at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const DURATION_HINT = "Give seconds or use units: 90, 1.5s, 500ms, 10m, 1h30m.";

/** Undefined when the text is no duration. */
export function parseDuration(text: string): number | undefined {
  const typed = text.trim().toLowerCase();
  let seconds = 0;
  let consumed = 0;
  if (PLAIN.test(typed)) {
    seconds = Number(typed);
    consumed = typed.length;
  }
  for (const [part, amount, unit] of typed.matchAll(PART)) {
    seconds += Number(amount) * (SECONDS_PER_UNIT[unit ?? ""] ?? 0);
    consumed += part.length;
  }
  return consumed > 0 && consumed === typed.length && Number.isFinite(seconds) ? seconds : undefined;
}

/** `0.4s`, `42s`, `3m05s`, `2h07m`, `3d04h`. */
export function formatDuration(seconds: number): string {
  if (seconds < 9.95) return `${Number(Math.max(0, seconds).toFixed(1))}s`;
  const whole = Math.round(seconds);
  const pair = (large: number, largeUnit: string, small: number, smallUnit: string) =>
    `${Math.floor(large)}${largeUnit}${String(Math.floor(small)).padStart(2, "0")}${smallUnit}`;
  if (whole < 60) return `${whole}s`;
  if (whole < 3600) return pair(whole / 60, "m", whole % 60, "s");
  if (whole < 86400) return pair(whole / 3600, "h", (whole % 3600) / 60, "m");
  return pair(whole / 86400, "d", (whole % 86400) / 3600, "h");
}

/** Local time, with the date unless that is today's. */
export function formatClockTime(time: number, now: number): string {
  const date = new Date(time);
  const clock = date.toTimeString().slice(0, time - now < 600_000 ? 8 : 5);
  return date.toDateString() === new Date(now).toDateString()
    ? clock
    : `${clock} on ${date.toDateString().slice(0, 10)}`;
}
