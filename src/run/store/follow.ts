// Keeps a run's state up to date from its journal, for a process that is not its controller.

import { setTimeout as pause } from "node:timers/promises";
import type { RunEvent } from "../model/events.ts";
import type { RunState } from "../model/state.ts";
import { loadRun } from "./find-run.ts";
import { readLater } from "./journal-reader.ts";
import type { RunFolder } from "./run-folder.ts";

const POLL_MS = 100;

export class RunFollower {
  readonly state: RunState;
  private offset: number;

  constructor(
    readonly folder: RunFolder,
    private readonly listener: (event: RunEvent) => void = () => undefined,
  ) {
    ({ state: this.state, wholeBytes: this.offset } = loadRun(folder));
  }

  /** Reads on while the run has a controller and `isDone` says no. True when it said yes. */
  async until(isDone: () => boolean | Promise<boolean>): Promise<boolean> {
    for (;;) {
      const controller = await this.folder.lock.owner();
      this.catchUp();
      if (await isDone()) return true;
      if (!controller) return false;
      await pause(POLL_MS);
    }
  }

  catchUp(): void {
    this.offset = readLater(this.folder.journal, this.offset, this.state, this.listener);
  }
}
