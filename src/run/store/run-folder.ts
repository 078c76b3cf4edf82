// What each file in a run's folder is called.

import { join } from "node:path";
import { Mailbox } from "../../mailbox/mailbox.ts";
import { OwnerLock } from "../../system/files/owner-lock.ts";
import { reasonOf } from "../../system/system-error.ts";
import { TeaError } from "../../text/diagnostic.ts";

export class RunFolder {
  readonly journal: string;
  /** Held by the run's controller. */
  readonly lock: OwnerLock;
  readonly wrapper: string;
  readonly requests: string;

  /** Paths are put together as text, since a list makes thousands of these. */
  constructor(
    readonly stateFolder: string,
    readonly runId: string,
    readonly path: string,
  ) {
    this.journal = `${this.path}/journal.ndjson`;
    this.wrapper = `${this.path}/wrapper.sh`;
    this.requests = `${this.path}/requests`;
    this.lock = new OwnerLock(`${this.path}/controllers`);
  }

  writing<T>(write: () => T | Promise<T>): Promise<T> {
    return writingIn(this.stateFolder, write);
  }

  log(window: string): string {
    return join(this.path, "logs", `${window}.log`);
  }

  mailbox(window: string): Mailbox {
    return new Mailbox(join(this.path, "attempts", window));
  }
}

/** Turns a failed write into a message that names the folder. */
export async function writingIn<T>(stateFolder: string, write: () => T | Promise<T>): Promise<T> {
  try {
    return await write();
  } catch (error) {
    if (error instanceof TeaError) throw error;
    const hint = "That folder must be writable and have room. TEA_STATE_DIR moves it.";
    throw Object.assign(new TeaError(`Cannot keep the run in ${stateFolder}: ${reasonOf(error)}`, { hint }), {
      cause: error,
    });
  }
}
