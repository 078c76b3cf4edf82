// Folds a journal back into a run's state. A torn last line is dropped; any other damage is reported.
import { readFileSync } from "node:fs";
import { unlessMissing } from "../system/system-error.ts";
import { messageOf, TeaError } from "../text/diagnostic.ts";
import { completeEvent, type EventOf, JOURNAL_VERSION, type RunEvent, runEvent } from "./events.ts";
import { applyEvent } from "./reducer.ts";
import { initialState, type RunState } from "./state.ts";

export interface Journal {
  readonly state: RunState;
  /** Up to the end of the last whole line. */
  readonly wholeBytes: number;
}

function parseEvent(line: string): RunEvent {
  const record: unknown = JSON.parse(line);
  const version = typeof record === "object" && record !== null && "version" in record ? record.version : undefined;
  if (typeof version === "number" && version > JOURNAL_VERSION) {
    throw new TeaError(`has format version ${version}, and this tea reads up to ${JOURNAL_VERSION}`, {
      hint: "Use a newer tea. The file was left as it is.",
    });
  }
  const parsed = runEvent.safeParse(record);
  if (!parsed.success) throw new Error(`bad field "${parsed.error.issues[0]?.path.join(".")}"`);
  return parsed.data;
}

function atLine<T>(path: string, line: number | string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (error instanceof TeaError) throw new TeaError(`The journal ${path} ${error.message}`, error);
    const reason = error instanceof SyntaxError ? "not JSON" : messageOf(error);
    throw new TeaError(
      `The journal ${path} is damaged at ${typeof line === "number" ? `line ${line}` : line}: ${reason}`,
      {
        hint: "The file was left as it is. Mend that line, or start a new run.",
      },
    );
  }
}

export function parseStart(path: string, line: string): EventOf<"start"> {
  return atLine(path, 1, () => {
    const event = parseEvent(line);
    if (event.type !== "start") throw new Error("it does not open with a start event");
    return event;
  });
}

/** From the end of a journal: its last line, if that says that the run is over. */
export function parseEnd(tail: string): EventOf<"complete"> | undefined {
  const line = /\n(\{"type":"complete".*\})\n$/.exec(tail)?.[1];
  try {
    return line === undefined ? undefined : completeEvent.parse(JSON.parse(line));
  } catch {
    // Reading the whole journal reports it.
    return undefined;
  }
}

/** Whole lines that were added after the journal was read. */
export function parseLater(path: string, lines: string): RunEvent[] {
  return lines
    .split("\n")
    .slice(0, -1)
    .map((line) => atLine(path, "its last line", () => parseEvent(line)));
}

/** Undefined when not even the first line was written. */
export function foldJournal(path: string, bytes: Buffer): Journal | undefined {
  const wholeBytes = bytes.lastIndexOf("\n") + 1;
  const [first, ...rest] = bytes.toString("utf8", 0, wholeBytes).split("\n").slice(0, -1);
  if (first === undefined) return undefined;
  const state = initialState(parseStart(path, first));
  for (const [index, line] of rest.entries()) atLine(path, index + 2, () => applyEvent(state, parseEvent(line)));
  return { state, wholeBytes };
}

export function readJournal(path: string): Journal | undefined {
  const bytes = unlessMissing(() => readFileSync(path));
  return bytes && foldJournal(path, bytes);
}
