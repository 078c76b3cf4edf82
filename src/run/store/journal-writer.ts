// Appends events to a run's journal, applies them to its state, and tells the displays. In that order.
import { closeSync, fdatasyncSync, openSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { ClockWatch } from "../../system/clock-watch.ts";
import { syncFolder } from "../../system/files/replace-file.ts";
import { type NewEvent, type RunEvent, stamped } from "../model/events.ts";
import { applyEvent } from "../model/reducer.ts";
import { JUMP_NOTICE_MS, type RunState } from "../model/state.ts";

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
  private readonly clock = new ClockWatch(JUMP_NOTICE_MS, () => this.orLater(() => this.noticeJump()));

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
    this.noticeJump();
    const events: RunEvent[] = newEvents.map(stamped);
    this.guarded(() => writeFileSync(this.descriptor, events.map((event) => `${JSON.stringify(event)}\n`).join("")));
    this.syncTimer ??= setTimeout(() => this.orLater(() => this.sync()), LONGEST_UNSYNCED_MS).unref();
    for (const event of events) {
      this.hasUnsyncedResult ||= event.type === "node_complete";
      applyEvent(this.state, event);
      this.opening?.push(event);
      for (const listener of this.listeners) listener(event, this.state);
    }
  }

  /** Call it before going by the time of day. A laptop's sleep is no stall and no timeout. */
  noticeJump(): void {
    const from = this.clock.jumpedFrom();
    if (from !== undefined && this.state.byStatus.running.size > 0)
      this.record({ type: "clock", from: new Date(from).toISOString() });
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
    this.clock.close();
    this.failure ??= new Error("the journal is closed");
    closeSync(this.descriptor);
  }

  private orLater(write: () => void): void {
    try {
      write();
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
