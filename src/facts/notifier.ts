// Runs the user's `--notify` command when a node needs a person or fails, and when the run ends. The run never waits for it.

import { join } from "node:path";
import type { RunEvent } from "../run/model/events.ts";
import { nodeOf, type RunState } from "../run/model/state.ts";
import type { RunFolder } from "../run/store/run-folder.ts";
import type { Environment } from "../system/processes/environment.ts";
import { shellWords } from "../system/processes/find-program.ts";
import { sendSignal } from "../system/processes/process-tree.ts";
import { nodeName, oneLine, shorten } from "../text/printable.ts";
import { callForPerson } from "./notes.ts";

const MOST_AT_ONCE = 4;
const MOST_WAITING = 100;
const TIMEOUT_MS = 30_000;
/** After the run's end. */
const LAST_WAIT_MS = 5000;

interface Notice {
  readonly TEA_EVENT: "waiting" | "failed" | "ended";
  readonly TEA_NODE: string;
  readonly TEA_MESSAGE: string;
}

function noticeOf(event: RunEvent, state: RunState): Notice | undefined {
  const notice = (TEA_EVENT: Notice["TEA_EVENT"], TEA_NODE: string, text: string) => ({
    TEA_EVENT,
    TEA_NODE,
    TEA_MESSAGE: shorten(oneLine(text), 500),
  });
  const verdict = event.type === "complete" && (event.status === "cancelled" ? "was cancelled" : event.status);
  if (verdict) return notice("ended", "", `Run ${state.start.run_id} ${verdict}`);
  if (!("node" in event)) return undefined;
  const name = () => nodeName(nodeOf(state, event.node).job);
  if (event.type === "node_complete" && event.status === "failed")
    return notice("failed", event.node, `${name()} failed: ${event.error}`);
  const question = callForPerson(event, state);
  return question === undefined ? undefined : notice("waiting", event.node, `${name()} asks: ${question}`);
}

export class Notifier {
  private readonly waiting: Notice[] = [];
  private readonly running = new Map<Promise<unknown>, () => void>();
  private readonly command: string | undefined;

  constructor(
    private readonly state: RunState,
    private readonly folder: RunFolder,
    private readonly environment: Environment,
  ) {
    this.command = state.options.notify ?? (environment.TEA_NOTIFY?.trim() || undefined);
  }

  notice(event: RunEvent): void {
    const notice = this.command === undefined ? undefined : noticeOf(event, this.state);
    // The run around this one has the same TEA_NOTIFY, and tells of the result itself.
    const isParents = this.state.start.parent && !this.state.options.notify && notice?.TEA_EVENT !== "waiting";
    if (!notice || isParents) return;
    // A flood of failures, or commands that hang, must not keep back the word that matters most.
    if (notice.TEA_EVENT === "ended") this.start(notice);
    else if (this.waiting.length < MOST_WAITING) this.waiting.push(notice);
    this.startWaiting();
  }

  async close(): Promise<void> {
    const timer = setTimeout(() => {
      this.waiting.length = 0;
      for (const kill of this.running.values()) kill();
    }, LAST_WAIT_MS);
    while (this.running.size > 0) await Promise.all(this.running.keys());
    clearTimeout(timer);
  }

  private startWaiting(): void {
    for (const notice of this.waiting.splice(0, Math.max(0, MOST_AT_ONCE - this.running.size))) this.start(notice);
  }

  private start(notice: Notice): void {
    const stop = new AbortController();
    const timer = setTimeout(() => stop.abort(), TIMEOUT_MS);
    const ended = this.deliver(notice, stop.signal).then(() => {
      clearTimeout(timer);
      this.running.delete(ended);
      this.startWaiting();
    });
    this.running.set(ended, () => stop.abort());
  }

  private async deliver(notice: Notice, stop: AbortSignal): Promise<void> {
    // A run without notices does not wait for execa to load.
    const { spawn } = await import("../system/processes/spawn.ts");
    const { environment, folder } = this;
    const words = [join(folder.path, "notify.log"), ...shellWords(undefined, environment), "-c", this.command ?? ""];
    const child = spawn("/bin/sh", ["-c", 'true >>"$0" && exec >>"$0" 2>&1; exec "$@"', ...words], {
      cwd: this.state.start.cwd,
      env: { ...environment, ...notice, TEA_RUN_ID: folder.runId, TEA_STATE_DIR: folder.stateFolder },
      extendEnv: false,
      stdio: "ignore",
      // A group of its own, so that all of it can be ended, and Ctrl-C does not end it.
      detached: true,
    });
    stop.addEventListener("abort", () => child.pid !== undefined && sendSignal(-child.pid, "SIGKILL"));
    await child;
  }
}
