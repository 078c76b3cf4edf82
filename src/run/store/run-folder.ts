// Where runs are kept, and what each file in a run's folder is called.

import { mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { Mailbox } from "../../mailbox/mailbox.ts";
import { createIgnoredFolder } from "../../system/ignored-folder.ts";
import { OwnerLock } from "../../system/owner-lock.ts";

export function stateFolder(): string {
  return resolve(process.env.TEA_STATE_DIR || ".tea");
}

export function runsFolder(): string {
  return join(stateFolder(), "runs");
}

/** The part of a run's id that window names carry. */
export const shortId = (runId: string) => runId.slice(0, 4);

export class RunFolder {
  readonly path: string;
  readonly journal: string;
  /** Held by the run's controller. */
  readonly lock: OwnerLock;
  readonly wrapper: string;
  readonly requests: string;

  /** Paths are put together as text, since a list makes thousands of these. */
  constructor(
    readonly runId: string,
    parent = runsFolder(),
  ) {
    this.path = `${parent}/${runId}`;
    this.journal = `${this.path}/journal.ndjson`;
    this.wrapper = `${this.path}/wrapper.sh`;
    this.requests = `${this.path}/requests`;
    this.lock = new OwnerLock(`${this.path}/controllers`);
  }

  create(): void {
    const state = stateFolder();
    const isNew = mkdirSync(state, { recursive: true, mode: 0o700 }) !== undefined;
    mkdirSync(runsFolder(), { recursive: true, mode: 0o700 });
    // A folder that was there already may hold the user's own files, which git must still see.
    createIgnoredFolder(isNew ? state : runsFolder());
    mkdirSync(this.path, { mode: 0o700 });
    mkdirSync(join(this.path, "logs"), { mode: 0o700 });
  }

  log(window: string): string {
    return join(this.path, "logs", `${window}.log`);
  }

  mailbox(window: string): Mailbox {
    return new Mailbox(join(this.path, "attempts", window));
  }
}
