// Prints the nodes' logs between a run's progress lines, as `--logs` asks.

import { StringDecoder } from "node:string_decoder";
import type { RunEvent } from "../../run/model/events.ts";
import { type Attempt, liveAttempt, liveAttempts, type NodeState, type RunState } from "../../run/model/state.ts";
import type { RunFolder } from "../../run/store/run-folder.ts";
import { readMasked } from "../../secrets/logs.ts";
import { readLogPart } from "../../system/files/log-file.ts";
import { reasonOf } from "../../system/system-error.ts";
import { shownLines } from "../../text/coloured.ts";
import { runnerCommand } from "../../text/formats/escapes.ts";
import type { LogMode } from "../../text/log-modes.ts";
import { nodeName, oneLine, printable } from "../../text/printable.ts";
import { forStderr, noPaint } from "../style.ts";
import { shortPath, statusSymbol } from "../wording.ts";
import { speaksToGitHub } from "./github.ts";
import type { Outlet } from "./outlet.ts";

// Reads a growing log as whole lines of plain text, a bounded part at a time.

const CHUNK_BYTES = 1 << 16;
/** A longer line is broken, or a log without line ends would have to fit in memory. */
export const LONGEST_LINE = 1 << 21;

function plain(lines: string): string {
  const text = lines.replaceAll("\r\n", "\n");
  return text.includes("\r") ? shownLines(text).join("\n") : printable(text);
}

export class LineReader {
  private readonly decoder = new StringDecoder();
  private offset = 0;
  private end = Number.POSITIVE_INFINITY;
  private unfinished = "";

  constructor(private readonly path: string) {}

  /** Reads no further than the log's present end. A process that the node left behind may write for ever. */
  seal(): void {
    this.end = readLogPart(this.path, 0, 0).size;
  }

  /** The lines that the next part completes, each with its line end. Undefined when there is nothing new. */
  next(): string | undefined {
    const { bytes } = readMasked(
      this.path,
      this.offset,
      Math.min(CHUNK_BYTES, this.end - this.offset),
      this.end === Infinity,
    );
    if (bytes.length === 0) return undefined;
    this.offset += bytes.length;
    const text = this.decoder.write(bytes);
    const cut = text.lastIndexOf("\n") + 1;
    if (cut === 0) {
      const piece = this.unfinished.length >= LONGEST_LINE && text !== "\r" ? this.rest() : "";
      this.unfinished += text;
      return piece;
    }
    const lines = this.unfinished + text.slice(0, cut);
    this.unfinished = text.slice(cut);
    return plain(lines);
  }

  /** What has been read of a line that has no end. */
  rest(): string {
    const line = plain(this.unfinished);
    this.unfinished = "";
    return line && `${line}\n`;
  }
}

const POLL_MS = 100;
/** Of one log, before the next has its turn. */
const PARTS_PER_TURN = 16;

interface Source {
  readonly attempt: Attempt;
  readonly name: string;
  readonly reader: LineReader;
}

export class RunLogs {
  /** The attempts that are under way, by node. */
  private readonly live = new Map<string, Source>();
  private readonly nameCounts = new Map<string, number>();
  private readonly poll: NodeJS.Timeout | undefined;
  private isCutShort = false;

  constructor(
    private readonly mode: Exclude<LogMode, "none">,
    private readonly state: RunState,
    private readonly folder: RunFolder,
    private readonly outlet: Outlet,
  ) {
    for (const { job } of state.nodes.values())
      this.nameCounts.set(nodeName(job), (this.nameCounts.get(nodeName(job)) ?? 0) + 1);
    if (mode === "stream") this.poll = setInterval(() => this.follow(), POLL_MS).unref();
  }

  /** Takes up the attempts of an earlier controller: those that ended unseen, and those that still run. */
  adopt(opening: readonly RunEvent[]): void {
    for (const event of opening) {
      if (event.type !== "node_complete" && event.type !== "node_retry") continue;
      const node = this.state.nodes.get(event.node);
      const attempt = node?.attempts.at(-1);
      if (node && attempt?.ended) this.finish(this.sourceOf(node, attempt));
    }
    for (const { node, attempt } of liveAttempts(this.state)) this.live.set(node.job.id, this.sourceOf(node, attempt));
  }

  notice(event: RunEvent): void {
    if (!("node" in event)) return;
    const node = this.state.nodes.get(event.node);
    const [attempt, known] = [node && liveAttempt(node), this.live.get(event.node)];
    if (attempt === known?.attempt) return;
    this.live.delete(event.node);
    if (known?.attempt.ended) this.finish(known);
    if (node && attempt) this.live.set(event.node, this.sourceOf(node, attempt));
  }

  close(): void {
    clearInterval(this.poll);
  }

  /** In place of what is left of each log, it says where that is. */
  cutShort(): void {
    this.isCutShort = true;
  }

  private sourceOf({ job }: NodeState, attempt: Attempt): Source {
    const label = (this.nameCounts.get(nodeName(job)) ?? 0) > 1 ? oneLine(job.id) : nodeName(job);
    const name = attempt.number > 1 ? `${label} (attempt ${attempt.number})` : label;
    return { attempt, name, reader: new LineReader(this.folder.log(attempt.window)) };
  }

  private follow(): void {
    if (this.outlet.isIdle) for (const source of this.live.values()) this.outlet.add(this.parts(source, false));
  }

  private finish(source: Source): void {
    const { name, attempt } = source;
    const status = attempt.ended?.status ?? "cancelled";
    if (this.mode === "failed" && status !== "failed") return;
    source.reader.seal();
    const [above, below] = speaksToGitHub()
      ? [`${runnerCommand("group", `${statusSymbol(status, noPaint)} ${name}`)}\n`, `${runnerCommand("endgroup")}\n`]
      : [forStderr(`--- Log of ${name} ---\n`), ""];
    if (this.mode !== "stream") this.outlet.add([above]);
    this.outlet.add(this.parts(source, true));
    if (this.mode !== "stream") this.outlet.add([below]);
  }

  private *parts({ attempt, name, reader }: Source, isLast: boolean): Generator<string> {
    const named = (lines: string) => `[${name}] ${lines.slice(0, -1).split("\n").join(`\n[${name}] `)}\n`;
    const shown = (lines: string) => forStderr(lines && this.mode === "stream" ? named(lines) : lines);
    const path = () => shortPath(this.folder.log(attempt.window));
    try {
      for (let count = 0; isLast || count < PARTS_PER_TURN; count++) {
        const lines = reader.next();
        if (lines === undefined) break;
        if (this.isCutShort) return yield isLast ? shown(`… The rest is in ${path()}\n`) : "";
        yield shown(lines);
      }
      if (isLast) yield shown(reader.rest());
    } catch (error) {
      // The run does not depend on its logs being shown.
      if (isLast) yield shown(`Cannot read ${path()}: ${reasonOf(error)}\n`);
    }
  }
}
