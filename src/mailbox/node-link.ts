// How a tea that runs in a node's window speaks to the run.

import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { hasAgent } from "../plan/attributes/task-settings.ts";
import { Mailbox } from "./mailbox.ts";
import type { Receipt } from "./messages.ts";

export class NodeLink {
  readonly mailbox: Mailbox<"guest">;
  /** For what shows as the node's own: its agent, its steps and its changes. A guest that only assists has no say there. */
  readonly record: Mailbox<"guest"> | undefined;
  private readonly verdict: Mailbox<"launched tea"> | undefined;

  private constructor(folder: string, wasLaunched: boolean) {
    this.mailbox = new Mailbox(folder);
    const assists = !wasLaunched && (process.env.TEA_STEP === "test" || this.hasAgent);
    this.record = assists ? undefined : this.mailbox;
    this.verdict = wasLaunched ? new Mailbox(folder) : undefined;
  }

  /** For the tea that the controller launched with this message as its argument. */
  static launchedWith(file: string): NodeLink {
    return new NodeLink(dirname(file), true);
  }

  /** For a tea that the user's own command started. Undefined outside a run. */
  static asGuest(): NodeLink | undefined {
    const folder = process.env.TEA_MAILBOX;
    return folder && existsSync(folder) ? new NodeLink(folder, false) : undefined;
  }

  /** Whether the node is a task with an agent. */
  get hasAgent(): boolean {
    return hasAgent(JSON.parse(this.mailbox.read("task.json") ?? "{}"));
  }

  get isGuest(): boolean {
    return this.verdict === undefined;
  }

  /** Says that the node's task is done. False for a guest, which is only a part of its node. */
  finish(receipt: Receipt): boolean {
    return this.verdict?.publish("receipt", receipt) !== undefined;
  }

  reject(reason: string): void {
    this.verdict?.write("rejected", true);
    this.fail(reason, { isFinal: true });
  }

  /** Says why the node is about to fail. A guest cannot: the command around it may go on, and decides for itself. */
  fail(reason: string, { isFinal, remedy }: { isFinal?: boolean | undefined; remedy?: string | undefined }): void {
    if (remedy) this.verdict?.write("remedy", remedy);
    this.verdict?.write("error", reason);
    if (isFinal) this.verdict?.write("final", true);
  }
}
