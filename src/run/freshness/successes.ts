// What is remembered of each node's last attempt, from one run to the next.

import { randomUUID } from "node:crypto";
import { relative, resolve } from "node:path";
import type { Fingerprint } from "../model/fingerprint.ts";
import type { RunState } from "../model/state.ts";
import { CacheFolder } from "./cache-folder.ts";
import type { Files } from "./file-digests.ts";

export interface LastAttempt {
  /** It is another whenever the node has run. */
  readonly mark: string;
  /** Only for a success of a node with sources. */
  readonly success?: { readonly fingerprint: Fingerprint; readonly outputs?: [string, string][] | undefined };
}

/** Only read to say which file has changed. */
interface Listing {
  readonly sources: Files;
  readonly generated: Files;
}

export class Successes {
  private readonly attempts: CacheFolder<LastAttempt>;
  private readonly listings: CacheFolder<Listing>;
  private readonly plan: string;

  constructor({ cwd, plan_file }: RunState["start"], stateFolder: string, isReadOnly: boolean) {
    this.attempts = new CacheFolder(stateFolder, "nodes", isReadOnly);
    this.listings = new CacheFolder(stateFolder, "listings", isReadOnly);
    // Relative, so that a project that has moved stays up to date.
    this.plan = [cwd, plan_file ?? cwd].map((path) => relative(stateFolder, resolve(path))).join("\0");
  }

  lastOf(id: string): LastAttempt | undefined {
    return this.attempts.read(this.keyOf(id));
  }

  listingOf(id: string): Listing | undefined {
    return this.listings.read(this.keyOf(id));
  }

  /** A node of which nothing is known may have run at any time, so it gets a mark that nobody has seen. */
  markOf(id: string): string {
    const last = this.lastOf(id);
    if (last) return last.mark;
    const mark = randomUUID();
    this.set(id, { mark });
    return mark;
  }

  set(id: string, last: LastAttempt | undefined): void {
    this.attempts.write(this.keyOf(id), last);
  }

  keep(id: string, success: NonNullable<LastAttempt["success"]>, listing: Listing): void {
    this.listings.write(this.keyOf(id), listing);
    this.set(id, { mark: randomUUID(), success });
  }

  private keyOf(id: string): string {
    return `${this.plan}\0${id}`;
  }
}
