// Which runs use what one attempt has set up. The last of them to let go stops it and tears it down.
//
// Each has a file in a folder of that attempt's mailbox. A file cannot be made in a folder that is gone, and a folder
// cannot be removed while it has a file. So no run joins a lease that is coming down, and no two runs leave it to each other.

import { mkdirSync, readdirSync, readlinkSync, rmdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Origin } from "../run/model/state.ts";
import { isRunOver } from "../run/store/list-runs.ts";
import type { RunFolder } from "../run/store/run-folder.ts";
import { RunStore } from "../run/store/run-store.ts";
import { createdFirst, errorCode, unlessMissing } from "../system/system-error.ts";

export class LeaseUsers {
  private readonly store: RunStore;
  private readonly folder: string;

  /** `own` is the run that asks. */
  constructor(
    private readonly own: RunFolder,
    { run, window }: Origin,
  ) {
    this.store = new RunStore(own.stateFolder);
    this.folder = join(this.store.folderOf(run).mailbox(window).folder, "users");
  }

  open(): void {
    mkdirSync(this.folder, { recursive: true });
    this.join();
  }

  /** False when it is too late. */
  join(): boolean {
    const write = () => createdFirst(() => writeFileSync(join(this.folder, this.own.runId), ""));
    return unlessMissing(write) === true;
  }

  /** Those that have not ended, without the one that asks. */
  others(): string[] {
    return this.listed().filter((run) => run !== this.own.runId && !isRunOver(this.store.folderOf(run)));
  }

  /** Returns the run to which it is left, or undefined to the one that must undo it. Asking again gives the same answer. */
  leave(): string | undefined {
    for (;;) {
      for (const run of this.listed())
        if (run === this.own.runId || isRunOver(this.store.folderOf(run)))
          rmSync(join(this.folder, run), { force: true });
      // Only a look after its own file is gone counts. Before that, the other might be leaving it to this one.
      const [other] = this.others();
      if (other) return other;
      try {
        unlessMissing(() => rmdirSync(this.folder));
        return this.lastToLeave();
      } catch (error) {
        if (errorCode(error) !== "ENOTEMPTY") throw error;
      }
    }
  }

  /** Two may find the folder gone at the same moment. */
  private lastToLeave(): string | undefined {
    const path = `${this.folder}-last`;
    const last = unlessMissing(() =>
      createdFirst(() => symlinkSync(this.own.runId, path)) ? undefined : readlinkSync(path),
    );
    return last === this.own.runId ? undefined : last;
  }

  private listed(): string[] {
    return unlessMissing(() => readdirSync(this.folder)) ?? [];
  }
}
