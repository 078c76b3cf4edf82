// An agent's events as lines for a person to read.
import type { LoggedAction } from "../mailbox/messages.ts";
import { printable, shorten, withoutEscapes } from "../text/printable.ts";
import { brief } from "./adapters/trouble.ts";
import type { AgentEvent } from "./turn.ts";

const LONGEST_UNKNOWN = 4000;

function linesOf(text: string): string[] {
  return withoutEscapes(text)
    .split(/\r\n?|\n/)
    .map((line) => printable(line.replaceAll("\t", "    ")));
}

export function eventLines(event: AgentEvent): string[] {
  switch (event.kind) {
    case "text":
      return linesOf(event.text);
    case "tool":
      return [`> ${brief(`${event.name} ${event.summary}`)}`];
    case "denial":
      return [`! Denied: ${brief(event.what)}`];
    case "retry":
      return [`! Trying again: ${brief(event.why)}`];
    case "needs_person":
      return event.text === undefined ? [] : [`? ${brief(event.text)}`];
    case "unknown":
      return linesOf(event.line.length > LONGEST_UNKNOWN ? `${event.line.slice(0, LONGEST_UNKNOWN)}…` : event.line);
    case "conversation":
    case "usage":
      return [];
  }
}

/** For the list of what an agent has done. */
export function actionOf(event: AgentEvent): LoggedAction | undefined {
  const made = (kind: LoggedAction["kind"], text: string | undefined) =>
    text?.trim() ? { at: Date.now(), kind, text: shorten(text.trim(), LONGEST_UNKNOWN) } : undefined;
  if (event.kind === "tool") return made("tool", `${event.name} ${event.summary}`);
  if (event.kind === "denial") return made("denial", event.what);
  if (event.kind === "retry") return made("retry", event.why);
  return event.kind === "text" || event.kind === "needs_person" ? made(event.kind, event.text) : undefined;
}
