// The page's link to its server, and all that it has been told. It connects again by itself.

import { useEffect, useState } from "preact/hooks";
import type { GraphView, NodeRow, RunView } from "../../view/page/model.ts";
import {
  type ActionResult,
  BEAT_MS,
  type FromPage,
  PATHS,
  type PageAction,
  type ToPage,
  type Watch,
} from "../protocol.ts";

const LONGEST_SILENCE_MS = 60_000;
const RETRY_MS = { first: 200, longest: 3000 };

type Latest = { [Type in ToPage["type"]]?: Extract<ToPage, { type: Type }> };

export function addressOf(path: string, query: Record<string, string> = {}): string {
  return `${path}?${new URLSearchParams({ token: new URLSearchParams(location.search).get("token") ?? "", ...query })}`;
}

class Connection {
  /** `gone` has nothing at its port any more. `refused` is a server that was started anew, and so has another token. */
  link: "opening" | "open" | "lost" | "gone" | "refused" = "opening";
  /** How often the link has broken. */
  breaks = 0;
  /** When the run that is shown first came, by `performance.now`. */
  runShownAt = 0;
  latest: Latest = {};
  onChange: () => void = () => undefined;
  private view: RunView | undefined;
  private socket: WebSocket | undefined;
  private watched: Watch = {};
  private retryMs = RETRY_MS.first;
  /** A phone's clock is not the server's. */
  private clockOffset = 0;
  private heardAt = Date.now();
  private silenceMs = BEAT_MS.silence;
  private watchdog: ReturnType<typeof setTimeout> | undefined;

  get isBroken(): boolean {
    return this.link !== "open" && this.link !== "opening";
  }

  /** Nothing is known of the time since the link was lost, so the clocks stand still. */
  now(): number {
    return (this.isBroken ? this.heardAt : Date.now()) + this.clockOffset;
  }

  runOf(id: string): { view?: RunView | undefined; graph?: GraphView | undefined; problem?: string | undefined } {
    const { graph, problem } = this.latest;
    return {
      view: this.view?.head.id === id ? this.view : undefined,
      graph: graph?.run === id ? graph.graph : undefined,
      problem: problem?.run === id ? problem.text : undefined,
    };
  }

  open(): void {
    const socket = new WebSocket(`ws://${location.host}${addressOf(PATHS.live)}`);
    this.socket = socket;
    this.awaitWord();
    socket.onopen = () => {
      delete this.latest.beat;
      this.heardAt = Date.now();
      [this.link, this.retryMs] = ["open", RETRY_MS.first];
      this.send({ type: "watch", ...this.watched });
      this.onChange();
    };
    socket.onmessage = ({ data }) => this.take(JSON.parse(data));
    socket.onclose = () => this.reopen();
  }

  /** A tunnel that has frozen closes nothing, so silence is all that tells of it. */
  private awaitWord(): void {
    clearTimeout(this.watchdog);
    this.watchdog = setTimeout(() => {
      // A slow link may only be in the midst of its first large message.
      if (this.link === "open" && !this.latest.beat) this.silenceMs = Math.min(2 * this.silenceMs, LONGEST_SILENCE_MS);
      void this.reopen();
    }, this.silenceMs);
  }

  async ask<Reply>(path: string, query: Record<string, string>): Promise<Reply | undefined> {
    const response = await fetch(addressOf(path, query)).catch(() => undefined);
    return response?.ok ? response.json() : undefined;
  }

  type(window: string, data: string): void {
    this.send({ type: "keys", window, data, beat: this.latest.beat?.count ?? 0 });
  }

  watch(wanted: Watch): void {
    if (JSON.stringify(wanted) === JSON.stringify(this.watched)) return;
    this.watched = wanted;
    this.send({ type: "watch", ...wanted });
  }

  /** Dropped while the link is lost: keys must not arrive long after they were typed. */
  private send(message: FromPage): void {
    if (this.socket?.readyState === WebSocket.OPEN) this.socket.send(JSON.stringify(message));
  }

  async act(action: PageAction): Promise<ActionResult> {
    if (this.link !== "open") return { isDone: false, message: "Nothing was sent, since the page may be out of date." };
    try {
      const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(action) };
      const response = await fetch(addressOf(PATHS.act), request);
      return response.ok ? await response.json() : { isDone: false, message: await response.text() };
    } catch {
      return { isDone: false, message: "tea ui did not reply. Look whether it was done before you try again." };
    }
  }

  private async reopen(): Promise<void> {
    clearTimeout(this.watchdog);
    Object.assign(this.socket ?? {}, { onopen: null, onmessage: null, onclose: null });
    this.socket?.close();
    if (!this.isBroken) [this.link, this.breaks] = ["lost", this.breaks + 1];
    this.onChange();
    // A WebSocket does not tell why it was refused.
    const signal = AbortSignal.timeout(BEAT_MS.silence);
    const reply = await fetch(addressOf("/"), { method: "HEAD", signal }).catch(() => undefined);
    this.link = reply?.status === 403 ? "refused" : reply || signal.aborted ? "lost" : "gone";
    this.onChange();
    if (this.link !== "refused") setTimeout(() => this.open(), this.retryMs);
    this.retryMs = Math.min(2 * this.retryMs, RETRY_MS.longest);
  }

  private take(message: ToPage): void {
    this.latest = { ...this.latest, [message.type]: message };
    this.heardAt = Date.now();
    this.awaitWord();
    if (message.type === "beat") return;
    if (message.type === "runs") this.clockOffset = message.now - Date.now();
    if (message.type === "run") {
      if (this.view?.head.id !== message.head.id) this.runShownAt = performance.now();
      const earlier = this.view?.rows ?? [];
      const rows = new Map<string, NodeRow>([...earlier, ...message.changed].map((row) => [row.id, row]));
      const order = message.order ?? earlier.map(({ id }) => id);
      this.view = { head: message.head, rows: order.flatMap((id) => rows.get(id) ?? []) };
      delete this.latest.problem;
    }
    this.onChange();
  }
}

export const connection = new Connection();

/** For the page's root: it is drawn again at each message, and each second for the clocks. */
export function useConnection(): void {
  const [, setDrawn] = useState(0);
  useEffect(() => {
    connection.onChange = () => setDrawn((count) => count + 1);
    connection.open();
    const timer = setInterval(() => document.hidden || connection.onChange(), 1000);
    return () => clearInterval(timer);
  }, []);
}
