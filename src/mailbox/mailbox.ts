// An attempt's folder in the run's folder. A node outlives its controller, so what they tell each other is kept here.

import {
  appendFileSync,
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { replaceFile } from "../system/files/replace-file.ts";
import { createdFirst, unlessMissing } from "../system/system-error.ts";
import { exitCode, type MessageName, type Party, shapeOf, type ValueOf, type WrittenBy } from "./messages.ts";

export interface Exit {
  readonly code: number;
  /** When the command ended, in milliseconds since the epoch. */
  readonly at: number;
}

export function readExitFile(path: string): Exit | undefined {
  const stats = unlessMissing(() => statSync(path, { throwIfNoEntry: false }));
  const code = stats?.size ? exitCode.decode(unlessMissing(() => readFileSync(path, "utf8")) ?? "") : undefined;
  return stats && code !== undefined ? { code, at: stats.mtimeMs } : undefined;
}

/** Anyone may read any message, but `Writer` can write only its own. */
export class Mailbox<Writer extends Party = "controller"> {
  constructor(readonly folder: string) {}

  path(name: MessageName): string {
    return `${this.folder}/${name}`;
  }

  /** Never the run's folder: that would bring back a project folder that was renamed, and nodes would work in it. */
  create(): void {
    const make = (folder: string) => createdFirst(() => mkdirSync(folder, { mode: 0o700 }));
    if (unlessMissing(() => make(this.folder)) !== undefined) return;
    make(dirname(this.folder));
    make(this.folder);
  }

  has(name: MessageName): boolean {
    return existsSync(this.path(name));
  }

  read<Name extends MessageName>(name: Name): ValueOf<Name> | undefined {
    const text = this.has(name) ? unlessMissing(() => readFileSync(this.path(name), "utf8")) : undefined;
    return text === undefined ? undefined : shapeOf(name).decode(text);
  }

  /** Returns the file's path. */
  write<Name extends WrittenBy<Writer> & MessageName>(name: Name, value: ValueOf<Name>): string {
    writeFileSync(this.path(name), shapeOf(name).encode(value), { mode: 0o600 });
    return this.path(name);
  }

  /** For a message that changes while it is being read. */
  replace<Name extends WrittenBy<Writer> & MessageName>(name: Name, value: ValueOf<Name>): void {
    replaceFile(this.path(name), shapeOf(name).encode(value));
  }

  append<Name extends WrittenBy<Writer> & MessageName>(name: Name, value: ValueOf<Name>): void {
    appendFileSync(this.path(name), shapeOf(name).encode(value), { mode: 0o600 });
  }

  /** Writes a file whole, unless it is there already. False when it was. A rename would let the last writer win. */
  publish<Name extends WrittenBy<Writer> & MessageName>(name: Name, value: ValueOf<Name>): boolean {
    const draft = join(this.folder, `draft-${process.pid}`);
    writeFileSync(draft, shapeOf(name).encode(value), { mode: 0o600 });
    try {
      return createdFirst(() => linkSync(draft, this.path(name)));
    } finally {
      rmSync(draft);
    }
  }

  /** Publishes a numbered message under the first free number, and returns that. */
  post<Kind extends "question" | "inner" | "say" | "workplace" | "spent">(
    kind: Kind,
    value: ValueOf<`${Kind}-1`>,
  ): number {
    for (let number = 1; ; number++) {
      const name = `${kind}-${number}` as `${Kind}-1` & WrittenBy<Writer> & MessageName;
      if (!this.has(name) && this.publish(name, value as never)) return number;
    }
  }

  writtenAt(name: MessageName): number | undefined {
    return statSync(this.path(name), { throwIfNoEntry: false })?.mtimeMs;
  }

  /** When the wrapper took the claim and started the command, if it did. */
  claimedAt(): number | undefined {
    const claim = statSync(this.path("claim"), { throwIfNoEntry: false });
    return claim?.isFile() ? claim.mtimeMs : undefined;
  }

  /**
   * Takes the claim away from the wrapper, by making it a folder. True when the command never started and never will.
   * Only looking would not do: the wrapper could start the command a moment later, beside the node's next attempt.
   */
  revoke(): boolean {
    this.create();
    return createdFirst(() => mkdirSync(this.path("claim"))) || this.claimedAt() === undefined;
  }

  exit(): Exit | undefined {
    const exit = readExitFile(this.path("exit"));
    if (exit || !this.has("exit")) return exit;
    const [, code] = /(?:^|\/)exited-(\d+)/.exec(unlessMissing(() => readdirSync(this.folder))?.join("/") ?? "") ?? [];
    return code ? { code: Number(code), at: this.writtenAt(`exited-${Number(code)}`) ?? Date.now() } : undefined;
  }

  error(): string | undefined {
    return this.read("error")?.trim() || undefined;
  }
}

/** The raw output of an attempt's agent, beside the attempt's log. */
export function streamFileOf({ folder }: { folder: string }): string {
  return join(folder, "../../logs", `${basename(folder)}.ndjson`);
}

export const logFileOf = (mailbox: { folder: string }) => streamFileOf(mailbox).replace(/ndjson$/, "log");
