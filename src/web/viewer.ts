// One open page: it is sent the list of runs, and whatever changes in the run and the node that it watches.

import type { WebSocket } from "ws";
import * as z from "zod/mini";
import type { GraphView, NodeRow } from "../view/page/model.ts";
import type { LiveRun } from "./live-run.ts";
import { NodeFeed } from "./node-feed.ts";
import type { Project } from "./project.ts";
import { BEAT_MS, type FromPage, type ToPage, type Watch } from "./protocol.ts";

/** A page that takes nothing, as on a phone that sleeps, is dropped. It connects again, and gets all anew. */
const MOST_UNSENT_BYTES = 32 << 20;

const optionalText = z.optional(z.string());
const fromPage: z.ZodMiniType<FromPage> = z.discriminatedUnion("type", [
  z.object({ type: z.literal("watch"), run: optionalText, node: optionalText, tab: optionalText, at: optionalText }),
  z.object({ type: z.literal("keys"), window: z.string(), data: z.string(), beat: z.number() }),
]);

export class Viewer {
  private watched: Watch = {};
  private following: { live: LiveRun; stop: () => void } | undefined;
  private feed: NodeFeed | undefined;
  private sentRows = new Map<string, NodeRow>();
  private beats = 0;
  private sentGraph: Promise<GraphView> | undefined;

  constructor(
    private readonly socket: WebSocket,
    private readonly project: Project,
  ) {
    const stopList = project.followList(() => this.sendList());
    this.sendList();
    const heart = setInterval(() => this.send({ type: "beat", count: ++this.beats }), BEAT_MS.every);
    socket.on("error", () => socket.terminate());
    socket.on("message", (data) => {
      try {
        const message = fromPage.parse(JSON.parse(String(data)));
        if (message.type === "watch") this.watch(message);
        else void this.type(message);
      } catch {
        socket.close();
      }
    });
    socket.on("close", () => {
      clearInterval(heart);
      stopList();
      this.watch({});
    });
  }

  private readonly send = (message: ToPage): void => {
    if (this.socket.bufferedAmount > MOST_UNSENT_BYTES) this.socket.terminate();
    else this.socket.send(JSON.stringify(message));
  };

  /** A command that lacks a few of its keys is another command. So once keys are late or lost, the link ends, and typing with it. */
  private async type({ window, data, beat }: Extract<FromPage, { type: "keys" }>): Promise<void> {
    if (this.socket.readyState !== this.socket.OPEN) return;
    const isLate = (this.beats - beat - 1) * BEAT_MS.every > BEAT_MS.silence;
    if (isLate || !(await this.feed?.type(window, data))) this.socket.terminate();
  }

  private sendList(): void {
    const { list: runs, name: project } = this.project;
    if (runs) this.send({ type: "runs", project, now: Date.now(), runs });
  }

  private watch(wanted: Watch): void {
    const { run, node } = wanted;
    const isOtherRun = run !== this.watched.run;
    this.watched = wanted;
    this.feed?.close();
    if (isOtherRun) {
      this.following?.stop();
      [this.sentRows, this.sentGraph] = [new Map(), undefined];
      const folder = run === undefined ? undefined : this.project.folderOf(run);
      this.following = folder && this.project.follow(folder, () => this.sendRun());
      if (run !== undefined && !folder) this.send({ type: "problem", run, text: "This project has no such run." });
    }
    const live = this.following?.live;
    this.feed = live && node !== undefined ? new NodeFeed(live, { ...wanted, node }, this.send) : undefined;
    if (isOtherRun) this.sendRun();
  }

  private sendRun(): void {
    const live = this.following?.live;
    if (!live) return;
    const { run, problem, folder } = live;
    if (problem !== undefined) this.send({ type: "problem", run: folder.runId, text: problem });
    if (!run) return;
    const { head, rows } = live.view(run);
    const before = [...this.sentRows.keys()];
    const isSameOrder = before.length === rows.length && rows.every(({ id }, place) => id === before[place]);
    const changed = rows.filter((row) => JSON.stringify(row) !== JSON.stringify(this.sentRows.get(row.id)));
    this.sentRows = new Map(rows.map((row) => [row.id, row]));
    this.send({ type: "run", head, changed, order: isSameOrder ? undefined : rows.map(({ id }) => id) });
    this.feed?.prompt();
    const layout = live.graph(run);
    if (layout === this.sentGraph) return;
    this.sentGraph = layout;
    layout.then(
      (graph) => layout === this.sentGraph && this.send({ type: "graph", run: folder.runId, graph }),
      // The rest of the page does without it.
      () => undefined,
    );
  }
}
