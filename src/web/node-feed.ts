// Keeps a page up to date on the node that it has open: its attempts, and its terminal or its diff when that is shown.

import { existsSync } from "node:fs";
import { runsTask } from "../plan/plan.ts";
import { type Attempt, liveAttempt, type NodeState } from "../run/model/state.ts";
import { learnSecretsOfRun } from "../run/store/secrets.ts";
import { readMasked, textOf } from "../secrets/logs.ts";
import { readLogPart } from "../system/files/log-file.ts";
import { masked, maskedData } from "../text/secrets.ts";
import { RemoteTerminal } from "../tmux/remote-terminal.ts";
import { diffOfNode } from "../view/node-diff.ts";
import type { LogView } from "../view/page/model.ts";
import { logView } from "../view/page-data/log-view.ts";
import { logFolderOf, nodeView } from "../view/page-data/node-view.ts";
import type { ReportedRun } from "../view/report/facts.ts";
import { offersFor } from "./actions.ts";
import { filesOfPatch } from "./file-diffs.ts";
import type { LiveRun } from "./live-run.ts";
import { LOG_PART_BYTES, type ToPage, type Watch } from "./protocol.ts";
import { Refresher } from "./refresher.ts";

const EARLIER_LOG_BYTES = 32 << 10;
/** A longer line is cut where the part begins. */
const LONGEST_WHOLE_LINE = 4096;
const ROOM = { characters: 100_000, actionBytes: 100_000 };
const PACES = {
  node: { gapMs: 150, everyMs: 2000 },
  screen: { gapMs: 30, everyMs: 10_000 },
  diff: { gapMs: 2000 },
};

/** `start` counts from the end when it is negative. Parts that follow each other share no line, and lose none. */
async function logPart(path: string, start: number, length: number): Promise<LogView> {
  if (!existsSync(path)) return { pieces: [], isMissing: true };
  const { size } = readLogPart(path, 0, 0);
  const lineStartFrom = (at: number) =>
    at <= 0 || at >= size
      ? Math.max(0, Math.min(at, size))
      : at + Math.max(0, readLogPart(path, at - 1, LONGEST_WHOLE_LINE).bytes.indexOf("\n"));
  const wanted = start < 0 ? size + start : start;
  const [from, to] = [lineStartFrom(wanted), lineStartFrom(wanted + length)];
  const view = await logView(textOf(readMasked(path, from, to - from).bytes));
  return { ...view, part: to - from < size ? { from: Math.max(0, wanted), to, size } : undefined };
}

export class NodeFeed {
  private readonly refreshers: Refresher[];
  private readonly sent = new Map<ToPage["type"], string>();
  /** By window, with the size that its log had. */
  private readonly logs = new Map<string, { size: number; view: LogView }>();
  private terminal: RemoteTerminal | undefined;
  private isClosed = false;

  constructor(
    private readonly live: LiveRun,
    private readonly watched: Watch & { readonly node: string },
    private readonly sendNow: (message: ToPage) => void,
  ) {
    this.refreshers = [
      this.refresherOf((run, node) => this.sendNode(run, node), PACES.node),
      ...(watched.tab === "terminal"
        ? [this.refresherOf((run, node) => this.sendScreen(run, node), PACES.screen)]
        : []),
      ...(watched.tab === "changes" ? [this.refresherOf((run, node) => this.sendDiff(run, node), PACES.diff)] : []),
    ];
  }

  prompt(): void {
    for (const refresher of this.refreshers) refresher.prompt();
  }

  /** Keys that were meant for an earlier attempt are dropped. */
  type(window: string, data: string): void {
    if (this.terminal?.window === window) this.terminal.type(data);
  }

  close(): void {
    this.isClosed = true;
    for (const refresher of this.refreshers) refresher.close();
  }

  private refresherOf(send: (run: ReportedRun, node: NodeState) => Promise<void>, pace: { gapMs: number }): Refresher {
    const refresher: Refresher = new Refresher(async () => {
      const { run, folder } = this.live;
      const node = run?.state.nodes.get(this.watched.node);
      const attempt = node && liveAttempt(node);
      refresher.watch(attempt ? [folder.log(attempt.window), folder.mailbox(attempt.window).folder] : []);
      if (run) learnSecretsOfRun(folder, run.state);
      if (run && node) await send(run, node);
    }, pace);
    return refresher;
  }

  private send(message: ToPage): void {
    const text = JSON.stringify(message);
    if (!this.isClosed && this.sent.get(message.type) !== text) this.sendNow(message);
    this.sent.set(message.type, text);
  }

  private async logOf(node: NodeState, attempt: Attempt): Promise<LogView> {
    const { tab, at = "" } = this.watched;
    if (tab === "terminal" || tab === "changes") return { pieces: [] };
    const path = this.live.folder.log(attempt.window);
    const { size } = readLogPart(path, 0, 0);
    const known = this.logs.get(attempt.window);
    if (known?.size === size && size > 0) return known.view;
    const [, number, start] = /^(\d+):(\d{1,15})$/.exec(at) ?? [];
    const isNamed = Number(number) === attempt.number;
    const length = isNamed || attempt === node.attempts.at(-1) ? LOG_PART_BYTES : EARLIER_LOG_BYTES;
    const view = await logPart(path, isNamed ? Number(start) : -length, length);
    this.logs.set(attempt.window, { size, view });
    // A window that is only opening has no log yet.
    return view.isMissing && !attempt.ended ? { pieces: [] } : view;
  }

  private async sendNode(run: ReportedRun, node: NodeState): Promise<void> {
    const view = await nodeView(run, node, { ...ROOM, logOf: (attempt) => this.logOf(node, attempt) });
    const { folder } = run;
    const isTask =
      runsTask(node.job.work) || node.attempts.some(({ window }) => folder.mailbox(window).has("workplace-1"));
    const extras = {
      offers: offersFor(run, node),
      logFolder: logFolderOf(folder),
      isTask,
      window: liveAttempt(node)?.window,
    };
    this.send({ type: "node", run: folder.runId, node: { ...view, ...extras } });
  }

  private async sendScreen({ state: { start } }: ReportedRun, node: NodeState): Promise<void> {
    const window = liveAttempt(node)?.window;
    if (this.terminal?.window !== window)
      this.terminal = window === undefined ? undefined : new RemoteTerminal(start.tmux.socket, start.run_id, window);
    const screen = await this.terminal?.screen();
    if (screen && window !== undefined) this.send({ type: "screen", screen: { ...maskedData(screen), window } });
  }

  private async sendDiff({ folder }: ReportedRun, node: NodeState): Promise<void> {
    const patch = await diffOfNode(folder, node);
    this.send({
      type: "diff",
      run: folder.runId,
      node: node.job.id,
      files: patch && filesOfPatch(masked(patch.toString())),
    });
  }
}
