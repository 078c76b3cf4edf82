// Keeps a page up to date on the node that it has open: its attempts, and its terminal or its diff when that is shown.

import type { ReportedRun } from "../facts/run-facts.ts";
import { runsTask } from "../plan/plan.ts";
import { momentOf } from "../run/control/requests.ts";
import { type Attempt, liveAttempt, type NodeState, type RunState } from "../run/model/state.ts";
import type { RunFolder } from "../run/store/run-folder.ts";
import { learnSecretsOfRun } from "../run/store/secrets.ts";
import { readLogPart } from "../system/files/log-file.ts";
import { candidateOf } from "../task/diff.ts";
import { masked, maskedData } from "../text/secrets.ts";
import { RemoteTerminal } from "../tmux/remote-terminal.ts";
import { diffOfNode } from "../view/node-diff.ts";
import type { LogView } from "../view/page/model.ts";
import { logFolderOf, nodeView } from "../view/page-data/node-view.ts";
import { filesOfPatch } from "./file-diffs.ts";
import type { LiveRun } from "./live-run.ts";
import { logPart } from "./long-logs.ts";
import { offersFor } from "./offers.ts";
import { type Changes, LOG_PART_BYTES, type ToPage, type Watch } from "./protocol.ts";
import { Refresher } from "./refresher.ts";

const EARLIER_LOG_BYTES = 32 << 10;
const ROOM = { characters: 100_000, actionBytes: 100_000 };
const PACES = {
  node: { gapMs: 150, everyMs: 2000 },
  screen: { gapMs: 30, everyMs: 10_000 },
  // An edit in a worktree touches no file that is watched.
  diff: { gapMs: 500, everyMs: 1500 },
};

export const nodeNamed = ({ nodes, former }: RunState, id: string | null | undefined) =>
  nodes.get(id ?? "") ?? former.get(id ?? "");

export async function changesOf(folder: RunFolder, node: NodeState): Promise<Changes> {
  const patch = await diffOfNode(folder, node);
  return { candidate: candidateOf(patch), files: patch && filesOfPatch(masked(patch.toString())) };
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

  /** False when the keys did not arrive, as when they were meant for an earlier attempt. */
  async type(window: string, data: string): Promise<boolean> {
    return this.terminal?.window === window && this.terminal.type(data);
  }

  close(): void {
    this.isClosed = true;
    for (const refresher of this.refreshers) refresher.close();
  }

  private refresherOf(send: (run: ReportedRun, node: NodeState) => unknown, pace: { gapMs: number }): Refresher {
    const refresher: Refresher = new Refresher(async () => {
      const { run, folder } = this.live;
      const node = run && nodeNamed(run.state, this.watched.node);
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

  private logOf(node: NodeState, attempt: Attempt): LogView {
    const { tab, at = "" } = this.watched;
    if (tab === "terminal" || tab === "changes") return { pieces: [] };
    const path = this.live.folder.log(attempt.window);
    const { size } = readLogPart(path, 0, 0);
    const known = this.logs.get(attempt.window);
    if (known?.size === size && size > 0) return known.view;
    const [, number, isEnd, byte] = /^(\d+):(-?)(\d{1,15})$/.exec(at) ?? [];
    const isNamed = Number(number) === attempt.number;
    const length = isNamed || attempt === node.attempts.at(-1) ? LOG_PART_BYTES : EARLIER_LOG_BYTES;
    const place = !isNamed ? { to: size } : isEnd ? { to: Number(byte) } : { from: Number(byte) };
    const view = { ...logPart(path, place, length), at: isNamed ? at : undefined };
    this.logs.set(attempt.window, { size, view });
    // A window that is only opening has no log yet.
    return view.isMissing && !attempt.ended ? { pieces: [] } : view;
  }

  private sendNode(run: ReportedRun, node: NodeState): void {
    const view = nodeView(run, node, { ...ROOM, logOf: (attempt) => this.logOf(node, attempt) });
    const { folder } = run;
    const isTask =
      runsTask(node.job.work) || node.attempts.some(({ window }) => folder.mailbox(window).has("workplace-1"));
    const extras = {
      offers: offersFor(run, node, this.live.undone),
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
    // First, or changes that were read for one question could be shown with the next.
    const moment = momentOf(node);
    this.send({ type: "diff", run: folder.runId, node: node.job.id, moment, ...(await changesOf(folder, node)) });
  }
}
