// tea logs

import { once } from "node:events";
import { setTimeout as pause } from "node:timers/promises";
import { UP_TO_DATE } from "../../../facts/notes.ts";
import { type Attempt, hasEnded, liveAttempt, type NodeState } from "../../../run/model/state.ts";
import { loadRun, type StoredRun } from "../../../run/store/find-run.ts";
import { observeRun, RunFollower } from "../../../run/store/observe.ts";
import type { RunFolder } from "../../../run/store/run-folder.ts";
import { RunStore } from "../../../run/store/run-store.ts";
import { followSecretsIn, readMasked } from "../../../secrets/logs.ts";
import { EXIT, TeaError } from "../../../text/diagnostic.ts";
import { oneLine, plural, withColoursOnly, withoutEscapes } from "../../../text/printable.ts";
import { printLines, usesColour } from "../../../view/style.ts";
import { lastRunOf, namedNode, namedNodes, nodesIfAny, type RunFlag, runWithNode } from "../../arguments/stored-run.ts";

// Prints a node's log. A log is what a terminal was sent, so it is tamed on the way out.

const CHUNK_BYTES = 1 << 20;
/** A line end or an escape sequence that the next chunk may complete. */
const UNFINISHED = /(?:\r+|\x1b(?:\[[0-?]*[ -/]*|[\]PX^_k][^\x07\x1b\n]*\x1b?|[ -/]*))$/;
const LONGEST_UNFINISHED = 4096;

class LogPrinter {
  private offset = 0;
  private held = "";
  private readonly tame = usesColour(process.stdout) ? withColoursOnly : withoutEscapes;

  constructor(
    private readonly path: string,
    private readonly raw: boolean,
  ) {}

  /** Prints what has been added since the last call. */
  async printNew(isGrowing = false): Promise<void> {
    for (;;) {
      const { bytes } = readMasked(this.path, this.offset, CHUNK_BYTES, isGrowing);
      if (bytes.length === 0) return;
      this.offset += bytes.length;
      if (!process.stdout.write(this.raw ? bytes : this.tamed(bytes))) await once(process.stdout, "drain");
    }
  }

  /** Works on single bytes, so output that is not UTF-8 passes unchanged. */
  private tamed(bytes: Buffer): Buffer {
    const text = this.held + bytes.toString("latin1");
    this.held = UNFINISHED.exec(text.slice(-LONGEST_UNFINISHED))?.[0] ?? "";
    const whole = text.slice(0, text.length - this.held.length);
    return Buffer.from(this.tame(whole).replaceAll("\r\n", "\n").replaceAll("\x7f", ""), "latin1");
  }
}

// tea logs

interface LogsFlags extends RunFlag {
  attempt?: number;
  raw?: boolean;
  follow?: boolean;
}

const POLL_WITHOUT_CONTROLLER_MS = 250;

/** What a shared set-up prints is in the log of the run that started it. */
function printerOf(folder: RunFolder, { window, shares }: Attempt, { raw }: LogsFlags): LogPrinter {
  const log = shares ? new RunStore(folder.stateFolder).folderOf(shares.run).log(shares.window) : folder.log(window);
  return new LogPrinter(log, raw === true);
}

async function runWithLog(name: string, flags: LogsFlags): Promise<StoredRun> {
  const run = await runWithNode(flags, name);
  const hasLog = (node: NodeState) => node.attempts.length > 0 || (flags.follow && !hasEnded(node));
  const earlier = flags.run === undefined && !nodesIfAny(run.state, name).some(hasLog) && (await lastRunOf(run, name));
  if (earlier) printLines(process.stderr, [`${oneLine(name)} last ran in run ${earlier.folder.runId}.`]);
  return earlier || run;
}

/** Waits for a node that has not started, and goes on through its further attempts unless one was named. */
async function follow(folder: RunFolder, { job, attempts, progress }: NodeState, flags: LogsFlags): Promise<void> {
  const first = flags.attempt ?? (progress.status === "pending" ? attempts.length + 1 : attempts.length);
  const printers = new Map<string, LogPrinter>();
  const printNew = async (node: NodeState | undefined) => {
    for (const attempt of node?.attempts.slice(first - 1, flags.attempt) ?? []) {
      const printer = printers.get(attempt.window) ?? printerOf(folder, attempt, flags);
      printers.set(attempt.window, printer);
      if (!attempt.ended) followSecretsIn(folder.log(attempt.window));
      await printer.printNew(!attempt.ended);
    }
    return !node || hasEnded(node) || (flags.attempt !== undefined && node.attempts[first - 1]?.ended !== undefined);
  };
  for (;;) {
    const follower = new RunFollower(folder);
    if (await follower.until(() => printNew(follower.state.nodes.get(job.id)))) return;
    const node = (await observeRun(folder)).state.nodes.get(job.id);
    // The last output may still be on its way through tmux.
    await pause(POLL_WITHOUT_CONTROLLER_MS);
    if ((await printNew(node)) || !node || !liveAttempt(node)) return;
  }
}

/** One after another, each under its id. */
async function logsOfAll(folder: RunFolder, name: string, nodes: NodeState[], flags: LogsFlags): Promise<number> {
  const hasLog = ({ attempts }: NodeState) => attempts.length >= (flags.attempt ?? 1);
  const shown = nodes.filter((node) => hasLog(node) || (flags.follow && !hasEnded(node)));
  if (shown.length === 0) throw new TeaError(`No node of "${name}" has such a log in run ${folder.runId}`);
  for (const { job, attempts } of shown.sort((a, b) => a.job.phase - b.job.phase)) {
    printLines(process.stdout, [`==> ${oneLine(job.id)} <==`]);
    const now = flags.follow ? loadRun(folder).state.nodes.get(job.id) : undefined;
    const attempt = (now?.attempts ?? attempts).at((flags.attempt ?? 0) - 1);
    if (now && !hasEnded(now)) await follow(folder, now, flags);
    else if (attempt) await printerOf(folder, attempt, flags).printNew();
  }
  return EXIT.success;
}

export async function logs(name: string, flags: LogsFlags): Promise<number> {
  const { folder, state } = await runWithLog(name, flags);
  const all = namedNodes(state, name);
  if (all.length > 1) return logsOfAll(folder, name, all, flags);
  const node = namedNode(state, name);
  const { job, attempts, progress } = node;
  if (flags.follow && !hasEnded(node)) {
    await follow(folder, node, flags);
    const hasRun = namedNode(loadRun(folder).state, job.id).attempts.length > 0;
    return hasRun ? EXIT.success : logs(job.id, { run: folder.runId });
  }
  if (attempts.length === 0)
    throw new TeaError(
      `"${job.id}" has no log in run ${folder.runId}: it is ${"isUpToDate" in progress ? UP_TO_DATE : progress.status}`,
    );
  const attempt = attempts[(flags.attempt ?? attempts.length) - 1];
  if (!attempt) throw new TeaError(`"${job.id}" has had only ${plural(attempts.length, "attempt")}`);
  await printerOf(folder, attempt, flags).printNew();
  return EXIT.success;
}
