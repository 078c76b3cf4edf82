// Takes the terminal from a view to a node's window, and back.

import type { NodeState, RunState } from "../../run/model/state.ts";
import type { Keyboard } from "../../system/processes/terminal.ts";
import { TeaError } from "../../text/diagnostic.ts";
import { nodeName } from "../../text/printable.ts";
import { attachTo } from "../../tmux/attach.ts";
import { Screens } from "../../tmux/screens.ts";
import { surroundingSocket } from "../../tmux/server.ts";

export const wayBack = ({ start }: RunState) => (surroundingSocket() === start.tmux.socket ? "prefix L" : "prefix d");

export class WindowVisit {
  private readonly ending = new AbortController();
  private visit: Promise<void> | undefined;
  isAway = false;

  constructor(
    private readonly state: RunState,
    private readonly keyboard: Keyboard,
  ) {}

  async goTo({ job, attempts, progress }: NodeState): Promise<void> {
    const { tmux, run_id } = this.state.start;
    const screens = new Screens(tmux.socket, run_id);
    const window = attempts.at(-1)?.window;
    const pane = window && (await screens.paneOf(window));
    if (!pane)
      throw new TeaError(`${nodeName(job)} has no open window: it is ${progress.status}`, {
        hint: window && "Press o for the end of its log.",
      });
    await screens.pinSizes();
    const { signal } = this.ending;
    if (this.isAway || signal.aborted) return;
    this.isAway = true;
    this.visit = this.keyboard.lend(() =>
      attachTo(tmux.socket, pane, { comesBack: true, signal }).finally(() => {
        this.isAway = false;
      }),
    );
    await this.visit;
  }

  /** Fetches the terminal back, so that the end of a run never waits for the user. */
  async end(): Promise<void> {
    this.ending.abort();
    await Promise.allSettled([this.visit]);
  }
}
