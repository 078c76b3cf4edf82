// An attempt's folder in the run's folder. A node outlives its controller, so what they tell each other is kept here.
import {
  appendFileSync,
  existsSync,
  linkSync,
  mkdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { createdFirst, unlessMissing } from "../system/system-error.ts";

export interface Exit {
  readonly code: number;
  /** When the command ended, in milliseconds since the epoch. */
  readonly at: number;
}

/** A file without its line end is still being written. */
export function readExitFile(path: string): Exit | undefined {
  const stats = unlessMissing(() => statSync(path, { throwIfNoEntry: false }));
  const text = stats?.size ? unlessMissing(() => readFileSync(path, "utf8")) : undefined;
  return stats && text && /^\d+\n$/.test(text) ? { code: Number(text), at: stats.mtimeMs } : undefined;
}

export class Mailbox {
  constructor(readonly folder: string) {}

  path(name: string): string {
    return join(this.folder, name);
  }

  create(): void {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
  }

  has(name: string): boolean {
    return existsSync(this.path(name));
  }

  read(name: string): string | undefined {
    return this.has(name) ? unlessMissing(() => readFileSync(this.path(name), "utf8")) : undefined;
  }

  /** Returns the file's path. */
  write(name: string, text: string): string {
    writeFileSync(this.path(name), text, { mode: 0o600 });
    return this.path(name);
  }

  append(name: string, text: string): void {
    appendFileSync(this.path(name), text, { mode: 0o600 });
  }

  /** Writes a file whole, unless it is there already. False when it was. */
  publish(name: string, text: string): boolean {
    const draft = this.write(`draft-${process.pid}`, text);
    try {
      return createdFirst(() => linkSync(draft, this.path(name)));
    } finally {
      rmSync(draft);
    }
  }

  writtenAt(name: string): number | undefined {
    return statSync(this.path(name), { throwIfNoEntry: false })?.mtimeMs;
  }

  /** Says why the node is about to fail, and that a retry would not help. */
  failForGood(reason: string): void {
    this.write("error", reason);
    this.write("final", "");
  }

  /** When the wrapper took the claim and started the command, if it did. */
  claimedAt(): number | undefined {
    const claim = statSync(this.path("claim"), { throwIfNoEntry: false });
    return claim?.isFile() ? claim.mtimeMs : undefined;
  }

  /** Takes the claim away from the wrapper, by making it a folder. True when the command never started and never will. */
  revoke(): boolean {
    this.create();
    return createdFirst(() => mkdirSync(this.path("claim"))) || this.claimedAt() === undefined;
  }

  exit(): Exit | undefined {
    return readExitFile(this.path("exit"));
  }

  /** Why the node failed, where there is more to say than its exit code. */
  error(): string | undefined {
    return this.read("error")?.trim() || undefined;
  }
}

/** That of the node in which this process runs. */
export function ownMailbox(): Mailbox | undefined {
  const folder = process.env.TEA_MAILBOX;
  return folder && existsSync(folder) ? new Mailbox(folder) : undefined;
}
