// Where runs are kept, and what each file in a run's folder is called.

import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { Mailbox } from "../../mailbox/mailbox.ts";
import { createIgnoredFolder } from "../../system/ignored-folder.ts";
import { OwnerLock } from "../../system/owner-lock.ts";
import { reasonOf } from "../../system/system-error.ts";
import { TeaError } from "../../text/diagnostic.ts";

export const runsFolder = (stateFolder: string) => `${stateFolder}/runs`;

export class RunFolder {
  readonly path: string;
  readonly journal: string;
  /** Held by the run's controller. */
  readonly lock: OwnerLock;
  readonly wrapper: string;
  readonly requests: string;

  /** Paths are put together as text, since a list makes thousands of these. */
  constructor(
    readonly stateFolder: string,
    readonly runId: string,
  ) {
    this.path = `${runsFolder(stateFolder)}/${runId}`;
    this.journal = `${this.path}/journal.ndjson`;
    this.wrapper = `${this.path}/wrapper.sh`;
    this.requests = `${this.path}/requests`;
    this.lock = new OwnerLock(`${this.path}/controllers`);
  }

  create(): void {
    const [state, runs] = [this.stateFolder, runsFolder(this.stateFolder)];
    const isNew = mkdirSync(state, { recursive: true, mode: 0o700 }) !== undefined;
    mkdirSync(runs, { recursive: true, mode: 0o700 });
    // A folder that was there already may hold the user's own files, which git must still see.
    createIgnoredFolder(isNew ? state : runs);
    mkdirSync(this.path, { mode: 0o700 });
    mkdirSync(join(this.path, "logs"), { mode: 0o700 });
  }

  /** Turns a failed write into a message that names the folder. */
  async writing<T>(write: () => T | Promise<T>): Promise<T> {
    try {
      return await write();
    } catch (error) {
      if (error instanceof TeaError) throw error;
      throw new TeaError(`Cannot keep the run in ${this.stateFolder}: ${reasonOf(error)}`, {
        hint: "That folder must be writable and have room. TEA_STATE_DIR moves it.",
      });
    }
  }

  log(window: string): string {
    return join(this.path, "logs", `${window}.log`);
  }

  mailbox(window: string): Mailbox {
    return new Mailbox(join(this.path, "attempts", window));
  }
}
