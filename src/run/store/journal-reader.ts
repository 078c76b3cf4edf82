// Folds a journal back into a run's state. A torn last line is dropped; any other damage is reported.

import * as z from "zod/mini";
import { chunksOf, forEachLine } from "../../system/files/lines.ts";
import { messageOf, orFault, TeaError } from "../../text/diagnostic.ts";
import { upgradedLine } from "../../upgrade/journal.ts";
import { type EventOf, eventShapes, JOURNAL_VERSION, type RunEvent } from "../model/events.ts";
import { applyEvent } from "../model/reducer.ts";
import { initialState, type RunState } from "../model/state.ts";

export interface Journal {
  readonly state: RunState;
  /** Up to the end of the last whole line. */
  readonly wholeBytes: number;
}

/** Compiling the check takes as long as using it on this many lines, or on this many characters of a plan. */
const CHARACTERS_WORTH_COMPILING = 100_000;
const LINES_WORTH_COMPILING = 1000;

type Shapes = ReadonlyMap<unknown, z.ZodMiniType<RunEvent>>;

/** For the events of which a large run's journal is made. */
function compiledShapes(): Shapes {
  const bulk = eventShapes().anyEvent.def.options.filter(({ shape }) =>
    ["plan", "node_start", "node_complete"].includes(shape.type.def.values[0] ?? ""),
  );
  return new Map(bulk.map((option) => [option.shape.type.def.values[0], z.compile(option)]));
}

function parseEvent(line: string, state: RunState | undefined, shapes?: Shapes): RunEvent {
  const record: { type?: string; version?: unknown } = Object(JSON.parse(line));
  const { type, version } = record;
  if (typeof version === "number" && version > JOURNAL_VERSION) {
    throw new TeaError(`has format version ${version}, and this tea reads up to ${JOURNAL_VERSION}`, {
      hint: "Use a newer tea. The file was left as it is.",
    });
  }
  const parsed = (shapes?.get(type) ?? eventShapes().anyEvent).safeParse(state ? upgradedLine(state, record) : record);
  if (!parsed.success) throw new Error(`bad field "${parsed.error.issues[0]?.path.join(".")}"`);
  return parsed.data;
}

function atLine<T>(path: string, line: number | string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (error instanceof TeaError) throw new TeaError(`The journal ${path} ${error.message}`, error);
    const reason = error instanceof SyntaxError ? "not JSON" : messageOf(error);
    const hint = "The file was left as it is. Mend that line, or start a new run.";
    const place = typeof line === "number" ? `line ${line}` : line;
    throw new TeaError(`The journal ${path} is damaged at ${place}: ${reason}`, { hint });
  }
}

export function parseStart(path: string, line: string): EventOf<"start"> {
  return atLine(path, 1, () => {
    const event = parseEvent(line, undefined);
    if (event.type !== "start") throw new Error("it does not open with a start event");
    return event;
  });
}

/** Applies the whole lines that were added after `offset`. Returns the offset that it has read up to. */
export function readLater(path: string, offset: number, state: RunState, onEvent: (event: RunEvent) => void): number {
  const take = (line: string) => {
    const event = atLine(path, "its last line", () => parseEvent(line, state));
    applyEvent(state, event);
    onEvent(event);
  };
  return offset + forEachLine(chunksOf(path, offset), take);
}

/** Undefined when not even the first line was written. */
export function foldJournal(path: string, chunks: Iterable<Buffer>): Journal | undefined {
  let state: RunState | undefined;
  let shapes: Shapes | undefined;
  let count = 0;
  const wholeBytes = forEachLine(chunks, (line) => {
    const known = state;
    if (++count > LINES_WORTH_COMPILING || line.length > CHARACTERS_WORTH_COMPILING) shapes ??= compiledShapes();
    if (known) atLine(path, count, () => applyEvent(known, parseEvent(line, known, shapes)));
    else state = initialState(parseStart(path, line));
  });
  return state && { state, wholeBytes };
}

export function readJournal(path: string): Journal | undefined {
  return foldJournal(path, chunksOf(path, 0));
}

/** For a reader to which a damaged run is no run. */
export function soundStateOf({ journal }: { journal: string }): RunState | undefined {
  const read = orFault(() => readJournal(journal));
  return read instanceof TeaError ? undefined : read?.state;
}
