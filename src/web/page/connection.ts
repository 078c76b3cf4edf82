// The page's link to its server, and all that it has been told. It connects again by itself.

import { useEffect, useState } from "preact/hooks";
import type { GraphView, NodeRow, RunView } from "../../view/page/model.ts";
import { type Action, type ActionResult, type FromPage, PATHS, type ToPage, type Watch } from "../protocol.ts";

const RETRY_MS = { first: 200, longest: 3000 };

type Latest = { [Type in ToPage["type"]]?: Extract<ToPage, { type: Type }> };

export function addressOf(path: string, query: Record<string, string> = {}): string {
  return `${path}?${new URLSearchParams({ token: new URLSearchParams(location.search).get("token") ?? "", ...query })}`;
}

class Connection {
  /** `refused` is a server that was started anew, and so has another token. */
  link: "opening" | "open" | "lost" | "refused" = "opening";
  latest: Latest = {};
  onChange: () => void = () => undefined;
  private view: RunView | undefined;
  private socket: WebSocket | undefined;
  private watched: Watch = {};
  private retryMs = RETRY_MS.first;
  /** A phone's clock is not the server's. */
  private clockOffset = 0;
  private lostAt = 0;

  /** Nothing is known of the time since the link was lost, so the clocks stand still. */
  now(): number {
    return (this.link === "lost" || this.link === "refused" ? this.lostAt : Date.now()) + this.clockOffset;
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
    socket.onopen = () => {
      [this.link, this.retryMs] = ["open", RETRY_MS.first];
      this.send({ type: "watch", ...this.watched });
      this.onChange();
    };
    socket.onmessage = ({ data }) => this.take(JSON.parse(data));
    socket.onclose = () => this.reopen();
  }

  watch(wanted: Watch): void {
    if (JSON.stringify(wanted) === JSON.stringify(this.watched)) return;
    this.watched = wanted;
    this.send({ type: "watch", ...wanted });
  }

  /** Dropped while the link is lost: keys must not arrive long after they were typed. */
  send(message: FromPage): void {
    if (this.socket?.readyState === WebSocket.OPEN) this.socket.send(JSON.stringify(message));
  }

  async act(action: Action): Promise<ActionResult> {
    try {
      const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(action) };
      const response = await fetch(addressOf(PATHS.act), request);
      return response.ok ? await response.json() : { isDone: false, message: await response.text() };
    } catch {
      return { isDone: false, message: "tea ui did not reply. Look whether it was done before you try again." };
    }
  }

  private async reopen(): Promise<void> {
    if (this.link === "open" || this.link === "opening") [this.link, this.lostAt] = ["lost", Date.now()];
    this.onChange();
    // A WebSocket does not tell why it was refused.
    const reply = await fetch(addressOf("/"), { method: "HEAD" }).catch(() => undefined);
    this.link = reply?.status === 403 ? "refused" : "lost";
    this.onChange();
    if (this.link === "lost") setTimeout(() => this.open(), this.retryMs);
    this.retryMs = Math.min(2 * this.retryMs, RETRY_MS.longest);
  }

  private take(message: ToPage): void {
    this.latest = { ...this.latest, [message.type]: message };
    if (message.type === "runs") this.clockOffset = message.now - Date.now();
    if (message.type === "run") {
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
