// Who may use the server. The page can run commands, so every request is checked, also one for a script or a style.

import { randomBytes, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";

/** Any port, since a tunnel may have another. A name that is not one of these may be a site that points here. */
const OWN_HOST = /^(?:127\.0\.0\.1|localhost|\[::1\])(?::\d{1,5})?$/i;

export const newSecret = () => randomBytes(24).toString("base64url");

function isSame(given: string | null, secret: string): boolean {
  const [one, other] = [Buffer.from(given ?? ""), Buffer.from(secret)];
  return one.length === other.length && timingSafeEqual(one, other);
}

export class RequestGuard {
  /** It travels in the address. A cookie would also be sent to every other port of this machine. */
  readonly token = newSecret();
  private ticket: string | undefined;

  /** It stands for the token once. A browser is started with it, since all users can read a command line. */
  newTicket(): string {
    this.ticket = newSecret();
    return this.ticket;
  }

  takesTicket(query: URLSearchParams): boolean {
    if (this.ticket === undefined || !isSame(query.get("ticket"), this.ticket)) return false;
    this.ticket = undefined;
    return true;
  }

  /** Why a request is not from this machine's own page, if it is not. */
  static refusalOfSender({ headers: { host = "", origin } }: IncomingMessage): string | undefined {
    if (!OWN_HOST.test(host)) return "tea ui answers only as 127.0.0.1 or localhost.";
    const isOwn = origin === undefined || origin.toLowerCase() === `http://${host.toLowerCase()}`;
    return isOwn ? undefined : "tea ui answers only its own page.";
  }

  refusalOf(request: IncomingMessage, query: URLSearchParams): string | undefined {
    const lacksToken = "Open the whole address that tea ui has printed. Its token is another at each start.";
    return RequestGuard.refusalOfSender(request) ?? (isSame(query.get("token"), this.token) ? undefined : lacksToken);
  }
}

/** Styles that the terminal makes need the `nonce`. */
export function safetyHeaders(nonce: string): Record<string, string> {
  const policy = [
    "default-src 'none'",
    "script-src 'self'",
    `style-src 'self' 'nonce-${nonce}'`,
    "connect-src 'self'",
    "img-src data:",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ];
  return {
    "Content-Security-Policy": policy.join("; "),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    // With `no-referrer`, a browser may send its POSTs with the origin `null`.
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
  };
}
