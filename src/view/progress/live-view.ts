// The view on a terminal. A whole run is one listr2 task, so its cost follows the screen and not the plan.

import { Listr } from "listr2";
import type { RunEvent } from "../../run/model/events.ts";
import { type NodeState, nodeOf, type RunState } from "../../run/model/state.ts";
import { activeSeconds } from "../../run/model/timeline.ts";
import type { RunFolder } from "../../run/store/run-folder.ts";
import { Keyboard } from "../../system/terminal.ts";
import { paintFor } from "../style.ts";
import { phaseCount, ringFor } from "../wording.ts";
import { FrameRenderer } from "./frame-renderer.ts";
import { frameRows, progressLine, type Scene } from "./live-frame.ts";
import { TimeLeft } from "./time-left.ts";

const AFTER_EVENT_MS = 100;
const CLOCK_MS = 1000;
const RECENT_SUCCESSES = 5;

export class LiveView {
  private readonly recent: NodeState[] = [];
  private readonly retrying: Set<NodeState>;
  private readonly timeLeft: TimeLeft;
  private readonly phases: number;
  private readonly clockStart: number;
  private readonly closed: Promise<unknown>;
  private readonly keyboard = new Keyboard(() => this.wake());
  private isClosing = false;
  private wake: () => void = () => undefined;
  private soon: NodeJS.Timeout | undefined;

  constructor(
    private readonly state: RunState,
    private readonly folder: RunFolder,
    private readonly keyHint = "Ctrl-C stops the run",
  ) {
    this.phases = phaseCount(state);
    this.clockStart = Date.now() - activeSeconds(state, Date.now()) * 1000;
    this.timeLeft = new TimeLeft(state);
    this.retrying = new Set([...state.byStatus.pending].filter(({ retried }) => retried > 0));
    const list = new Listr<unknown, typeof FrameRenderer>(
      { title: "tea", task: (_, task) => this.keepDrawing(task) },
      { renderer: FrameRenderer, registerSignalListeners: false, exitOnError: false },
    );
    this.closed = list.run();
  }

  show(event: RunEvent): void {
    ringFor(event, this.state);
    if (event.type === "node_retry") this.retrying.add(nodeOf(this.state, event.node));
    if (event.type === "node_complete" && event.success) {
      this.recent.push(nodeOf(this.state, event.node));
      if (this.recent.length > RECENT_SUCCESSES) this.recent.shift();
    }
    this.soon ??= setTimeout(() => {
      this.soon = undefined;
      this.wake();
    }, AFTER_EVENT_MS).unref();
  }

  async close(): Promise<void> {
    this.isClosing = true;
    this.wake();
    await this.closed;
    this.keyboard.close();
  }

  private async keepDrawing(task: { title: string; output: string }): Promise<void> {
    const clock = setInterval(() => this.wake(), CLOCK_MS);
    while (!this.isClosing) {
      const scene = this.scene();
      task.title = progressLine(scene);
      task.output = frameRows(scene).join("\n");
      await new Promise<void>((resolve) => {
        this.wake = resolve;
      });
    }
    clearInterval(clock);
  }

  private scene(): Scene {
    const { state, folder, phases, recent, keyHint, clockStart } = this;
    // The cursor rests on a row of its own, and a full row would wrap on some terminals.
    const size = { columns: (process.stderr.columns || 80) - 1, rows: (process.stderr.rows || 24) - 1 };
    const now = Date.now();
    for (const node of this.retrying) if (node.progress.status !== "pending") this.retrying.delete(node);
    const ahead = { retrying: this.retrying, secondsLeft: this.timeLeft.at(now) };
    return {
      state,
      folder,
      phases,
      recent,
      keyHint,
      clockStart,
      ...size,
      ...ahead,
      now,
      paint: paintFor(process.stderr),
    };
  }
}
