// A run of which this process is the controller: it has the lock, and the journal is open for writing.
import type { JournalWriter } from "../store/journal-writer.ts";
import type { RunResources } from "./resources.ts";

export interface OpenRun {
  readonly journal: JournalWriter;
  readonly resources: RunResources;
}

/** Lets another controller have it. A process that ends does so anyway. */
export function releaseRun({ journal, resources }: OpenRun): void {
  journal.close();
  resources.poller.close();
  resources.folder.lock.release();
}
