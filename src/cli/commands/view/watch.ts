// tea watch

import { jobNote } from "../../../facts/notes.ts";
import { liveAttempt, type NodeState, type RunState } from "../../../run/model/state.ts";
import { observeRun, RunFollower } from "../../../run/store/observe.ts";
import type { RunFolder } from "../../../run/store/run-folder.ts";
import { logText, readMasked } from "../../../secrets/logs.ts";
import { StopSignals } from "../../../system/processes/stop-signals.ts";
import { Keyboard } from "../../../system/processes/terminal.ts";
import { EXIT, TeaError } from "../../../text/diagnostic.ts";
import { masked } from "../../../text/secrets.ts";
import { Screens } from "../../../tmux/screens.ts";
import { requireTmux } from "../../../tmux/server.ts";
import { TimeLeft } from "../../../view/forecast.ts";
import { sendAction } from "../../../view/keys/actions.ts";
import { Keys } from "../../../view/keys/keys.ts";
import { WindowVisit, wayBack } from "../../../view/keys/window-visit.ts";
import { summaryLines } from "../../../view/progress/summary.ts";
import { isTerminal, paintFor, printLines } from "../../../view/style.ts";
import { Board, type RunTally, tiledNodes } from "../../../view/watch/board.ts";
import { FullScreen } from "../../../view/watch/full-screen.ts";
import { ringFor } from "../../../view/wording.ts";
import { namedFolder, type RunFlag } from "../../arguments/stored-run.ts";

const REFRESH_MS = 250;
const LOG_TAIL_BYTES = 8192;

const windowOf = ({ attempts }: NodeState) => attempts.at(-1)?.window ?? "";

class Watch {
  private readonly follower: RunFollower;
  private readonly timeLeft: TimeLeft;
  private readonly screens: Screens;
  private readonly keys: Keys;
  private readonly signals = new StopSignals(["SIGINT", "SIGTERM", "SIGHUP"]);
  private readonly terminal = new FullScreen(() => this.wake());
  private readonly keyboard = new Keyboard({
    onInput: (text) => this.keys.read(text),
    onTake: () => this.terminal.open(),
    onRelease: () => this.terminal.close(),
    onCtrlC: () => this.leave(),
    endsOn: ["SIGQUIT"],
  });
  private readonly visit: WindowVisit;
  private wake: () => void = () => undefined;
  private isStale = false;
  private isLeaving = false;
  private state: RunState;
  private board: Board | undefined;

  constructor(private readonly folder: RunFolder) {
    this.follower = new RunFollower(folder, (event) => ringFor(event, this.follower.state));
    this.state = this.follower.state;
    this.timeLeft = new TimeLeft(this.state);
    this.screens = new Screens(this.state.start.tmux.socket, folder.runId);
    this.visit = new WindowVisit(this.state, this.keyboard);
    this.keys = new Keys({
      folder,
      state: () => this.state,
      listed: () => tiledNodes(this.state),
      suggested: () => tiledNodes(this.state)[0],
      tiles: () => this.board,
      send: (action) => sendAction(folder, action),
      goTo: (node) => this.visit.goTo(node),
      leave: () => this.leave(),
      redraw: () => {
        this.isStale = true;
        this.wake();
      },
    });
  }

  /** Resolves when the user leaves or the run ends. */
  async show(): Promise<RunState> {
    const { state } = this.follower;
    try {
      for (;;) {
        this.isStale = false;
        const progress = await this.readProgress();
        if (this.signals.received || this.isLeaving || (state.end && !this.visit.isAway)) return state;
        if (this.keyboard.isHeld) await this.draw(progress);
        if (!this.isStale) await this.rest();
      }
    } finally {
      this.keys.close();
      this.keyboard.close();
      await this.visit.end();
    }
  }

  private leave(): void {
    this.isLeaving = true;
    this.wake();
  }

  private async readProgress(): Promise<RunTally> {
    const hasController = await this.folder.lock.owner();
    this.follower.catchUp();
    const { state, status } = hasController
      ? { state: this.follower.state, status: "running" as const }
      : await observeRun(this.folder);
    this.state = state;
    return { state, status, folder: this.folder, now: Date.now(), secondsLeft: this.timeLeft.at(Date.now()) };
  }

  private async draw(progress: RunTally): Promise<void> {
    const { columns, rows } = this.terminal.size;
    const paint = paintFor(process.stdout);
    const panel = this.keys.panel({ columns: columns - 1, rows: rows - 2 }, paint);
    const board = new Board(progress, this.keys.selected, { columns, rows: rows - panel.length });
    this.board = board;
    const captures = await this.screens.capture(board.shown.filter(liveAttempt).map(windowOf));
    const screenOf = (node: NodeState) => {
      if (node.progress.status === "queued") return { screen: `Waiting for Slurm\n${jobNote(node)}`, wraps: true };
      if (node.attempts.length === 0) return { screen: "", wraps: true };
      const capture = captures.get(windowOf(node));
      const screen = capture?.screen ?? logText(readMasked(this.folder.log(windowOf(node)), -LOG_TAIL_BYTES).bytes);
      return { screen: masked(screen), wraps: !capture?.isFullScreen };
    };
    const hint = `${this.keys.hint()} · q quit · Enter or 1-9 go to a node (back: ${wayBack(this.state)})`;
    const lines = board.lines(screenOf, hint, paint);
    this.terminal.draw([...lines.slice(0, -1), ...panel, ...lines.slice(-1)]);
  }

  private async rest(): Promise<void> {
    const timer = setTimeout(() => this.wake(), REFRESH_MS);
    await new Promise<void>((resolve) => {
      this.wake = resolve;
    });
    clearTimeout(timer);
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
