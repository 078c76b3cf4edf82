// tea watch

import type { Key } from "node:readline";
import { liveAttempt, type NodeState, type RunState } from "../../run/model/state.ts";
import { RunFollower } from "../../run/store/follow.ts";
import { observeRun } from "../../run/store/observe.ts";
import type { RunFolder } from "../../run/store/run-folder.ts";
import { readLogPart } from "../../system/log-file.ts";
import { StopSignals } from "../../system/stop-signals.ts";
import { EXIT, TeaError } from "../../text/diagnostic.ts";
import { attachTo } from "../../tmux/attach.ts";
import { type Capture, Screens } from "../../tmux/screens.ts";
import { requireTmux, surroundingSocket } from "../../tmux/server.ts";
import { summaryLines } from "../../view/progress/summary.ts";
import { TimeLeft } from "../../view/progress/time-left.ts";
import { isTerminal, paintFor, printLines } from "../../view/style.ts";
import { Board } from "../../view/watch/board.ts";
import { FullScreen } from "../../view/watch/full-screen.ts";
import type { Progress } from "../../view/watch/sidebar.ts";
import { jobNote, ringFor } from "../../view/wording.ts";
import type { RunFlag } from "../arguments/stored-run.ts";
import { namedFolder } from "../arguments/stored-run.ts";

const REFRESH_MS = 250;
const LOG_TAIL_BYTES = 8192;

const windowOf = (node: NodeState) => liveAttempt(node)?.window ?? "";

class Watch {
  private readonly follower: RunFollower;
  private readonly timeLeft: TimeLeft;
  private readonly screens: Screens;
  private readonly keys: Key[] = [];
  private readonly terminal = new FullScreen(
    (key) => this.keys.push(key) && this.wake(),
    () => this.wake(),
  );
  private readonly signals = new StopSignals(["SIGINT", "SIGTERM", "SIGHUP"]);
  private wake: () => void = () => undefined;
  private selectedId: string | undefined;
  private trouble: string | undefined;

  constructor(private readonly folder: RunFolder) {
    this.follower = new RunFollower(folder, (event) => ringFor(event, this.follower.state));
    this.timeLeft = new TimeLeft(this.follower.state);
    this.screens = new Screens(this.follower.state.start.tmux.socket, folder.runId);
  }

  /** Resolves when the user leaves or the run ends. */
  async show(): Promise<RunState> {
    const { state } = this.follower;
    this.terminal.open();
    try {
      for (;;) {
        const progress = await this.readProgress();
        if (state.end || this.signals.received) return state;
        const board = new Board(progress, this.selectedId, this.terminal.size);
        this.selectedId = board.selected?.job.id;
        this.draw(board, await this.screens.capture(board.shown.map(windowOf)));
        const key = await this.nextKey();
        if (key && (key.name === "q" || key.name === "escape" || (key.ctrl && key.name === "c"))) return state;
        if (key) await this.handleKey(key, board);
      }
    } finally {
      this.terminal.close();
    }
  }

  private async readProgress(): Promise<Progress> {
    const hasController = await this.folder.lock.owner();
    this.follower.catchUp();
    const { state, status } = hasController
      ? { state: this.follower.state, status: "running" as const }
      : await observeRun(this.folder);
    return { state, status, folder: this.folder, now: Date.now(), secondsLeft: this.timeLeft.at(Date.now()) };
  }

  private draw(board: Board, captures: ReadonlyMap<string, Capture>): void {
    const screenOf = (node: NodeState) => {
      if (node.progress.status === "queued") return { screen: `Waiting for Slurm\n${jobNote(node)}`, wraps: true };
      const capture = captures.get(windowOf(node));
      const screen = capture?.screen ?? readLogPart(this.folder.log(windowOf(node)), -LOG_TAIL_BYTES).bytes.toString();
      return { screen, wraps: !capture?.isFullScreen };
    };
    const back = surroundingSocket() === this.follower.state.start.tmux.socket ? "prefix L" : "prefix d";
    const hint = `Enter or 1-9 go to a node (back: ${back}) · Tab select · q quit`;
    this.terminal.draw(board.lines(screenOf, this.trouble ?? hint, paintFor(process.stdout)));
  }

  private async nextKey(): Promise<Key | undefined> {
    if (this.keys.length === 0) {
      const timer = setTimeout(() => this.wake(), REFRESH_MS);
      await new Promise<void>((resolve) => {
        this.wake = resolve;
      });
      clearTimeout(timer);
    }
    return this.keys.shift();
  }

  private async handleKey({ name = "", shift }: Key, { all, shown, selected, across }: Board): Promise<void> {
    this.trouble = undefined;
    const steps: Record<string, number> = {
      tab: shift ? -1 : 1,
      right: 1,
      l: 1,
      left: -1,
      h: -1,
      down: across,
      j: across,
      up: -across,
      k: -across,
    };
    const step = steps[name];
    if (step && selected) this.selectedId = all.at((all.indexOf(selected) + step) % all.length)?.job.id;
    const node = name === "return" || name === "enter" ? selected : shown[Number(name) - 1];
    if (node) await this.goTo(node);
  }

  private async goTo(node: NodeState): Promise<void> {
    this.selectedId = node.job.id;
    const pane = await this.screens.paneOf(windowOf(node));
    if (!pane) return;
    await this.screens.pinSizes();
    this.terminal.close();
    try {
      await attachTo(this.follower.state.start.tmux.socket, pane, { comesBack: true });
    } catch (error) {
      if (!(error instanceof TeaError)) throw error;
      this.trouble = error.message;
    }
    this.terminal.open();
  }
}

export async function watch(flags: RunFlag): Promise<number> {
  const folder = await namedFolder(flags, { prefersLive: true });
  if (!isTerminal(process.stdout) || !process.stdin.isTTY)
    throw new TeaError("tea watch needs a terminal", {
      hint: "In a script, use tea status or tea logs NODE --follow.",
    });
  await requireTmux();
  const state = await new Watch(folder).show();
  if (state.end) printLines(process.stderr, summaryLines(state, folder, paintFor(process.stderr)));
  return EXIT.success;
}
