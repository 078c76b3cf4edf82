// Appends events to a run's journal, applies them to its state, and tells the displays. In that order.
import { closeSync, fdatasyncSync, fsyncSync, openSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { NewEvent, RunEvent } from "./events.ts";
import { applyEvent, type RunState } from "./state.ts";

export type Listener = (event: RunEvent, state: RunState) => void;

export function stamped<Event extends NewEvent>(event: Event): Event & { timestamp: string } {
  return Object.assign({ type: event.type, timestamp: new Date().toISOString() }, event);
}

function syncFolder(path: string): void {
  const descriptor = openSync(path, "r");
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

export class JournalWriter {
  private readonly descriptor: number;
  private readonly listeners: Listener[] = [];
  private readonly opening: RunEvent[];
  private unsynced = false;
  private failure: unknown;

  constructor(
    path: string,
    readonly state: RunState,
    opening: readonly NewEvent[],
  ) {
    this.descriptor = openSync(path, "a", 0o600);
    this.opening = opening.map(stamped);
    this.recordAll(this.opening);
    syncFolder(dirname(path));
    syncFolder(dirname(dirname(path)));
  }

  /** A new listener first hears the events that opened the run. */
  subscribe(listener: Listener): void {
    for (const event of this.opening) listener(event, this.state);
    this.listeners.push(listener);
  }

  record(...events: NewEvent[]): void {
    this.recordAll(events);
  }

  recordAll(newEvents: readonly NewEvent[]): void {
    if (newEvents.length === 0) return;
    const events: RunEvent[] = newEvents.map(stamped);
    this.guarded(() => writeFileSync(this.descriptor, events.map((event) => `${JSON.stringify(event)}\n`).join("")));
    this.unsynced = true;
    for (const event of events) {
      applyEvent(this.state, event);
      for (const listener of this.listeners) listener(event, this.state);
    }
  }

  /** Makes what was recorded outlast a power cut. Call it before acting on it. */
  sync(): void {
    if (this.unsynced) this.guarded(() => fdatasyncSync(this.descriptor));
    this.unsynced = false;
  }

  close(): void {
    this.failure ??= new Error("the journal is closed");
    closeSync(this.descriptor);
  }

  /** After a failed write the last line may be torn. Another line after it would turn that into damage. */
  private guarded(write: () => void): void {
    if (this.failure) throw this.failure;
    try {
      write();
    } catch (error) {
      this.failure = error;
      throw error;
    }
  }
}
