// Folds a journal back into a run's state. A torn last line is dropped; any other damage is reported.

import { readFileSync } from "node:fs";
import * as z from "zod/mini";
import { unlessMissing } from "../../system/system-error.ts";
import { messageOf, TeaError } from "../../text/diagnostic.ts";
import { completeEvent, type EventOf, JOURNAL_VERSION, type RunEvent, runEvent } from "../model/events.ts";
import { applyEvent } from "../model/reducer.ts";
import { initialState, type RunState } from "../model/state.ts";

export interface Journal {
  readonly state: RunState;
  /** Up to the end of the last whole line. */
  readonly wholeBytes: number;
}

/** Compiling the check takes as long as using it on this many lines. */
const LINES_WORTH_COMPILING = 1000;

type Shapes = ReadonlyMap<unknown, z.ZodMiniType<RunEvent>>;

/** For the events of which a large run's journal is made. */
function compiledShapes(): Shapes {
  const bulk = runEvent.def.options.filter(({ shape }) =>
    ["plan", "node_start", "node_complete"].includes(shape.type.def.values[0] ?? ""),
  );
  return new Map(bulk.map((option) => [option.shape.type.def.values[0], z.compile(option)]));
}

function parseEvent(line: string, shapes?: Shapes): RunEvent {
  const record: unknown = JSON.parse(line);
  const { type, version } = Object(record) as { type?: unknown; version?: unknown };
  if (typeof version === "number" && version > JOURNAL_VERSION) {
    throw new TeaError(`has format version ${version}, and this tea reads up to ${JOURNAL_VERSION}`, {
      hint: "Use a newer tea. The file was left as it is.",
    });
  }
  const parsed = (shapes?.get(type) ?? runEvent).safeParse(record);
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
  const shapes = rest.length > LINES_WORTH_COMPILING ? compiledShapes() : undefined;
  for (const [index, line] of rest.entries())
    atLine(path, index + 2, () => applyEvent(state, parseEvent(line, shapes)));
  return { state, wholeBytes };
}

export function readJournal(path: string): Journal | undefined {
  const bytes = unlessMissing(() => readFileSync(path));
  return bytes && foldJournal(path, bytes);
}
