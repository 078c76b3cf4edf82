// A lock that is free again when its process ends, however that ends.
// Each holder adds the next numbered file, so two processes cannot both replace a dead one.

import { linkSync, mkdirSync, readFileSync, statSync, unlinkSync, utimes, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { bootId, isThisMachine, thisProcess } from "../machine.ts";
import { readProcesses } from "../processes/process-table.ts";
import { createdFirst, unlessMissing } from "../system-error.ts";
import { highestNumberIn } from "./replace-file.ts";

export interface Owner {
  readonly pid: number;
  readonly host: string;
  /** Whether it is on this machine, whatever that was called at the time. Only then can `pid` be signalled. */
  readonly isHere: boolean;
}

const POLL_MS = 40;
const HEARTBEAT_MS = 10_000;

/** With the boot, since after a restart the same pid and start time may belong to another process. */
async function identityOf(pid: number): Promise<string | undefined> {
  const [entry] = await readProcesses([pid]);
  return entry && `${bootId()} ${entry.started}`;
}

let drafts = 0;
let ownIdentity: string | undefined;

export class OwnerLock {
  /** Set while this object has the lock. */
  private held: { readonly number: number; readonly heartbeat: NodeJS.Timeout } | undefined;

  constructor(private readonly folder: string) {}

  async owner(): Promise<Owner | undefined> {
    return this.holderOf(this.latest());
  }

  /** Undefined on success, else the process that has it. `from` is a holder that is handing it over. */
  async take(from?: number): Promise<Owner | undefined> {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    const draft = join(this.folder, `draft-${process.pid}-${++drafts}`);
    try {
      const { pid, host, machine } = await thisProcess();
      ownIdentity ??= await identityOf(pid);
      writeFileSync(draft, [pid, host, ownIdentity, machine].join("\n"));
      for (;;) {
        const latest = this.latest();
        const owner = await this.holderOf(latest);
        if (owner && owner.pid !== from) return owner;
        const mine = join(this.folder, String(latest + 1));
        if (!createdFirst(() => linkSync(draft, mine))) continue;
        // Old files are removed, so a process that was held up may have taken a number that is long past.
        // Without this check, it and the holder of the latest number would both think that they have the lock.
        if (this.latest() !== latest + 1) continue;
        const beat = () => utimes(mine, new Date(), new Date(), () => undefined);
        this.held = { number: latest + 1, heartbeat: setInterval(beat, HEARTBEAT_MS).unref() };
        return undefined;
      }
    } finally {
      unlessMissing(() => unlinkSync(draft));
    }
  }

  /** Until this object has it. */
  async wait(signal?: AbortSignal): Promise<void> {
    while ((await this.owner()) || (await this.take())) {
      signal?.throwIfAborted();
      await pause(POLL_MS);
    }
  }

  /** Waits for the lock, and frees it again after the work. */
  async hold<T>(work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    await this.wait(signal);
    try {
      return await work();
    } finally {
      this.release();
    }
  }

  /** Does nothing unless this object has the lock. A file with no owner in it frees it. */
  release(): void {
    if (!this.held) return;
    const { number, heartbeat } = this.held;
    this.held = undefined;
    clearInterval(heartbeat);
    // After a handover, the next file is the successor's.
    if (this.latest() !== number) return;
    createdFirst(() => writeFileSync(join(this.folder, String(number + 1)), "", { flag: "wx" }));
    for (const old of [number - 1, number]) unlessMissing(() => unlinkSync(join(this.folder, String(old))));
  }

  private latest(): number {
    return highestNumberIn(this.folder);
  }

  private async holderOf(number: number): Promise<Owner | undefined> {
    const file = join(this.folder, String(number));
    const [pid, host, identity, machine] = unlessMissing(() => readFileSync(file, "utf8"))?.split("\n") ?? [];
    if (!pid || !host || !identity) return undefined;
    // Older locks name no machine, but their identity has the boot.
    const isOfThisBoot = !machine && bootId() !== "" && identity.startsWith(bootId());
    const isHere = isOfThisBoot || (await isThisMachine({ host, machine }));
    // Another machine's processes cannot be seen through a shared folder. Its heartbeat can.
    const isAlive = isHere
      ? (await identityOf(Number(pid))) === identity
      : Date.now() - (statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0) < 3 * HEARTBEAT_MS;
    return isAlive ? { pid: Number(pid), host, isHere } : undefined;
  }
}
