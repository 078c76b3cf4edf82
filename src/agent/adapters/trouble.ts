// Tells a CLI's errors apart by their status and their words.

import { oneLine, shorten } from "../../text/printable.ts";
import type { FailureCause, TurnEnding } from "../turn.ts";

export type Trouble =
  | Extract<TurnEnding, { kind: "limit" | "budget" }>
  | { readonly kind: "fault"; readonly cause: FailureCause; readonly detail: string };

/** A CLI would try for minutes more, and hold its slot meanwhile. */
export const MOST_TRIES_AT_A_LIMIT = 3;

const CONTEXT =
  /prompt is too long|prompt_too_long|context.?(window|length|overflow)|token count.*exceeds|exceeds the maximum number of tokens/i;
const LIMIT = /(usage|rate).?limit|hit your .*limit|too many requests|quota|resource.?exhausted|status:? 429/i;
const KEY =
  /status:? 401|unauthori[sz]ed|unauthenticated|authenticat|not logged in|auth method|api.?key|refresh token|ProviderAuthError/i;
const LOST =
  /no conversation found|no rollout found|no saved session found|session not found|invalid session identifier|no previous sessions found/i;
// No wait mends these, though some come with the status of a limit.
const UNPAID = /insufficient_quota|credit balance|^quota exceeded\. check your plan/i;
const UNIT_MS: Record<string, number> = { ms: 1, s: 1e3, m: 6e4, h: 36e5, d: 864e5 };
const PIECE = /(\d+(?:\.\d+)?) ?(ms|s|m|h|d)(?:ec(?:ond)?s?|in(?:ute)?s?|ours?|ays?)?(?![a-z])/gi;

/** From "try again in 2 hours 5 minutes", or "at Dec 27th, 2026 9:07 AM", which is in this machine's zone. */
export function resetTimeIn(text: string, now: number): number | undefined {
  const wait = /(?:again in|retry in|resets? (?:in|after)) ((?:[\d.]+ ?[a-z]+,? ?(?:and )?)+)/i.exec(text)?.[1] ?? "";
  const pieces = [...wait.matchAll(PIECE)].map(
    ([, count, unit = ""]) => Number(count) * (UNIT_MS[unit.toLowerCase()] ?? 0),
  );
  if (pieces.length > 0) return Math.ceil(pieces.reduce((sum, piece) => sum + piece, now));
  const [, day, year, hour, minute, half] =
    /again at (?:(\w{3} \d+)(?:st|nd|rd|th)?, (\d{4}) )?(\d+):(\d\d)\s*([AP])M/i.exec(text) ?? [];
  if (!half) return undefined;
  const date = day ? new Date(`${day} ${year}`) : new Date(now);
  // The seconds are not told, so only the end of that minute is safe.
  return (
    date.setHours((Number(hour) % 12) + (half.toUpperCase() === "P" ? 12 : 0), Number(minute) + 1, 0, 0) || undefined
  );
}

export const fault = (cause: FailureCause, detail: string): Trouble => ({ kind: "fault", cause, detail });

export function troubleIn(detail: string, status?: number, until?: number): Trouble {
  if (status === 401) return fault("key", detail);
  if (UNPAID.test(detail)) return fault("error", detail);
  if (LOST.test(detail)) return fault("conversation", detail);
  if (status !== 429 && CONTEXT.test(detail)) return fault("context", detail);
  if (status === 429 || LIMIT.test(detail))
    return { kind: "limit", until: until ?? resetTimeIn(detail, Date.now()), message: brief(detail) };
  return fault(KEY.test(detail) ? "key" : "error", detail);
}

export function brief(text: string): string {
  return shorten(oneLine(text.slice(0, 2000)).trim(), 300);
}

/** What a CLI says on stderr when it ends before its first event. Only its very words count, as a script may say anything. */
export function troubleAtStart(detail: string): Trouble | undefined {
  if (LOST.test(detail)) return fault("conversation", detail);
  if (/not logged in|please set an auth method|must specify the GEMINI_API_KEY|invalid auth method/i.test(detail))
    return fault("key", detail);
  if (/^(?:error: )?(?:unknown (?:option|arguments?:)|unexpected argument|invalid value for flag)/i.test(detail.trim()))
    return fault("flags", detail);
  if (/cannot be used with root|sandbox required but unavailable/i.test(detail)) return fault("error", detail);
  return undefined;
}
