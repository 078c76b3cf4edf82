// The view on a terminal. listr2 is given only the rows that fit, so its cost follows the screen and not the plan.

import { activeSeconds } from "../../facts/times.ts";
import { writtenId } from "../../plan/foreach/instances.ts";
import type { RunEvent } from "../../run/model/events.ts";
import { failsTheRun, type NodeState, nodeOf, type RunState } from "../../run/model/state.ts";
import type { RunFolder } from "../../run/store/run-folder.ts";
import { Keyboard } from "../../system/processes/terminal.ts";
import { reasonOf } from "../../system/system-error.ts";
import { oneLine } from "../../text/printable.ts";
import { TimeLeft } from "../forecast.ts";
import { sendAction } from "../keys/actions.ts";
import { Keys } from "../keys/keys.ts";
import { WindowVisit } from "../keys/window-visit.ts";
import { beforePrinting, paintFor } from "../style.ts";
import { ringFor } from "../wording.ts";
import { frameRows, type Scene } from "./live-frame.ts";
import { PhaseTally } from "./phase-tally.ts";
import { isIdleButShown, listedNodes } from "./row-choice.ts";
import { RowList } from "./row-list.ts";

const AFTER_EVENT_MS = 100;
const CLOCK_MS = 1000;
const RECENT_SUCCESSES = 5;

export class LiveView {
  private readonly recent: NodeState[] = [];
  private readonly idle: Set<NodeState>;
  private readonly timeLeft: TimeLeft;
  private readonly phases: PhaseTally;
  private readonly clockStart: number;
  private readonly list = new RowList();
  private readonly keyboard: Keyboard;
  private readonly keys: Keys;
  private readonly visit: WindowVisit;
  private readonly draw = () => this.drawFrame();
  private readonly stepAside = () => {
    if (!this.visit.isAway) this.list.clear();
    setImmediate(this.draw);
  };
  private readonly clock = setInterval(this.draw, CLOCK_MS);
  private isClosed = false;
  private soon: NodeJS.Timeout | undefined;

  /** `stopWaiting` is given by a process that only looks on, and is not the run's controller. */
  constructor(
    private readonly state: RunState,
    private readonly folder: RunFolder,
    private readonly stopWaiting?: () => void,
  ) {
    this.phases = new PhaseTally(state);
    this.clockStart = Date.now() - activeSeconds(state, Date.now()) * 1000;
    this.timeLeft = new TimeLeft(state);
    this.idle = new Set([...state.nodes.values()].filter((node) => isIdleButShown(state, node)));
    this.keyboard = new Keyboard({
      onInput: (text) => this.keys.read(text),
      onTake: this.draw,
      onRelease: () => this.list.clear(),
      endsOn: stopWaiting ? ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] : ["SIGQUIT"],
    });
    this.visit = new WindowVisit(state, this.keyboard);
    this.keys = new Keys({
      folder,
      state: () => state,
      listed: () => listedNodes(state, this.idle),
      suggested: () => this.inNeed(),
      send: (action) => sendAction(folder, action),
      goTo: (node) => this.visit.goTo(node),
      leave: stopWaiting,
      redraw: this.draw,
    });
    process.stderr.on("resize", this.draw);
    beforePrinting.add(this.stepAside);
    this.draw();
  }

  show(event: RunEvent): void {
    ringFor(event, this.state);
    this.phases.notice(event);
    const moved = "node" in event && nodeOf(this.state, event.node);
    if (moved && isIdleButShown(this.state, moved)) this.idle.add(moved);
    if (event.type === "node_up_to_date" || (event.type === "node_complete" && event.success)) {
      const node = nodeOf(this.state, event.node);
      // One row stands for all the instances of a node.
      const earlier = this.recent.findIndex(({ job }) => writtenId(job) === writtenId(node.job));
      if (earlier === -1) this.recent.push(node);
      else this.recent[earlier] = node;
      if (this.recent.length > RECENT_SUCCESSES) this.recent.shift();
    }
    this.soon ??= setTimeout(() => {
      this.soon = undefined;
      this.draw();
    }, AFTER_EVENT_MS).unref();
  }

  async close(): Promise<void> {
    this.isClosed = true;
    clearInterval(this.clock);
    process.stderr.off("resize", this.draw);
    beforePrinting.delete(this.stepAside);
    this.keys.close();
    this.keyboard.close();
    await this.visit.end();
  }

  private inNeed(): NodeState | undefined {
    const [asking] = this.state.byStatus.waiting;
    const [failed] = this.state.byStatus.failed;
    return asking ?? (failed && failsTheRun(failed) ? failed : undefined);
  }

  private drawFrame(): void {
    if (this.isClosed || this.visit.isAway) return;
    try {
      this.list.show(frameRows(this.scene()));
    } catch (error) {
      // A log that cannot be read must not end the controller.
      this.list.show([{ key: "trouble", title: oneLine(`Cannot show the run, which goes on: ${reasonOf(error)}`) }]);
    }
  }

  private scene(): Scene {
    const { state, folder, phases, recent, idle, clockStart, keys } = this;
    // The cursor rests on a row of its own, and a full row would wrap on some terminals.
    const [columns, rows] = [(process.stderr.columns || 80) - 1, (process.stderr.rows || 24) - 1];
    const now = Date.now();
    const paint = paintFor(process.stderr);
    for (const node of idle) if (!isIdleButShown(state, node)) idle.delete(node);
    const hasKeys = this.keyboard.isHeld;
    const ctrlC = `Ctrl-C stops ${this.stopWaiting ? "waiting" : "the run"}`;
    return {
      ...{ state, folder, phases, recent, idle, clockStart, columns, rows, now, paint },
      secondsLeft: this.timeLeft.at(now),
      selected: hasKeys ? keys.selected : undefined,
      panel: keys.panel({ columns, rows: rows - 2 }, paint),
      keyHint: hasKeys ? `${keys.hint()} · ${ctrlC}` : ctrlC,
    };
  }
}
