// Appends events to a run's journal, applies them to its state, and tells the displays. In that order.
import { closeSync, fdatasyncSync, openSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { syncFolder } from "../../system/files/replace-file.ts";
import { type NewEvent, type RunEvent, stamped } from "../model/events.ts";
import { applyEvent } from "../model/reducer.ts";
import type { RunState } from "../model/state.ts";

/** Every write outlasts a crash of tea at once. Against a power cut, writes that nothing waits for share one sync. */
const LONGEST_UNSYNCED_MS = 200;

export type Listener = (event: RunEvent, state: RunState) => void;

export class JournalWriter {
  private readonly descriptor: number;
  private readonly listeners: Listener[] = [];
  private opening: RunEvent[] | undefined = [];
  private syncTimer: NodeJS.Timeout | undefined;
  private hasUnsyncedResult = false;
  private failure: unknown;
  private isClosed = false;

  constructor(
    path: string,
    readonly state: RunState,
  ) {
    this.descriptor = openSync(path, "a", 0o600);
    syncFolder(dirname(path));
    syncFolder(dirname(dirname(path)));
  }

  /** The events that were recorded before there was a display. */
  takeOpening(): RunEvent[] {
    const events = this.opening ?? [];
    this.opening = undefined;
    return events;
  }

  subscribe(listener: Listener): void {
    this.listeners.push(listener);
  }

  record(...events: NewEvent[]): void {
    this.recordAll(events);
  }

  recordAll(newEvents: readonly NewEvent[]): void {
    if (newEvents.length === 0) return;
    const events: RunEvent[] = newEvents.map(stamped);
    this.guarded(() => writeFileSync(this.descriptor, events.map((event) => `${JSON.stringify(event)}\n`).join("")));
    this.syncTimer ??= setTimeout(() => this.syncLate(), LONGEST_UNSYNCED_MS).unref();
    for (const event of events) {
      this.hasUnsyncedResult ||= event.type === "node_complete";
      applyEvent(this.state, event);
      this.opening?.push(event);
      for (const listener of this.listeners) listener(event, this.state);
    }
  }

  /** Makes what was recorded outlast a power cut. Call it before acting on it. */
  sync(): void {
    this.hasUnsyncedResult = false;
    const isDue = this.syncTimer !== undefined;
    clearTimeout(this.syncTimer);
    this.syncTimer = undefined;
    this.guarded(() => isDue && fdatasyncSync(this.descriptor));
  }

  syncResults(): void {
    if (this.hasUnsyncedResult) this.sync();
  }

  close(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    clearTimeout(this.syncTimer);
    this.failure ??= new Error("the journal is closed");
    closeSync(this.descriptor);
  }

  private syncLate(): void {
    try {
      this.sync();
    } catch {
      // The failure is kept, and stops the run at its next event.
    }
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
