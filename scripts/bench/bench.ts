// What every suite shares: a private folder and tmux server, interleaved timing, and the table of results.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { findProgram } from "../../src/system/processes/find-program.ts";

export const TEA = [process.execPath, resolve(import.meta.dirname, "../../dist/tea.cjs")];
export const NODE = [process.execPath, "-e", "0"];

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return ((sorted[(sorted.length - 1) >> 1] ?? 0) + (sorted[sorted.length >> 1] ?? 0)) / 2;
}

export const ids = (count: number) => Array.from({ length: count }, (_, index) => `n${index}`);
export const ms = (seconds: number) => `${(seconds * 1000).toFixed(0)} ms`;

/** User and system time, their ended children's included, in hundredths of a second. It needs /proc. */
export const cpuTicksOf = (pids: readonly unknown[]) =>
  pids
    .flatMap((pid) => readFileSync(`/proc/${pid}/stat`, "utf8").replace(/.*\) /, "").split(" ").slice(11, 15))
    .reduce((sum, each) => sum + Number(each), 0);

export class Bench {
  readonly folder = mkdtempSync(join(tmpdir(), "tea-bench-"));
  readonly env: NodeJS.ProcessEnv;

  constructor(readonly rounds: number) {
    // Extra certificates triple the time of `node -e 0`, which would flatter tea.
    const kept = Object.entries(process.env).filter(
      ([name]) => !/^(NODE_EXTRA_CA_CERTS|NODE_OPTIONS|TMUX|TEA_(?!PYTHON)|npm_)/.test(name),
    );
    this.env = { ...Object.fromEntries(kept), HOME: this.folder, TMPDIR: this.folder, TMUX_TMPDIR: this.folder };
  }

  write(name: string, text: string): string {
    writeFileSync(join(this.folder, name), text);
    return name;
  }

  has(program: string): boolean {
    if (!findProgram(program)) console.log(`skipped: ${program} is not installed`);
    return findProgram(program) !== undefined;
  }

  /** Seconds from start to end. A command that fails ends the benchmark. */
  time([program = "", ...args]: readonly string[], env: NodeJS.ProcessEnv = {}): number {
    const startedAt = performance.now();
    const { status, stderr } = spawnSync(program, args, {
      cwd: this.folder,
      env: { ...this.env, ...env },
      stdio: ["ignore", "ignore", "pipe"],
      maxBuffer: 2 ** 30,
    });
    if (status !== 0) throw new Error(`${program} ${args.slice(0, 6).join(" ")} failed: ${String(stderr).slice(-500)}`);
    return (performance.now() - startedAt) / 1000;
  }

  /** Runs the commands in turn, round after round, so that a busy spell hits them all. Returns their medians. */
  async compare<const Commands extends readonly (readonly string[])[]>(commands: Commands, rounds = this.rounds) {
    const times = commands.map((): number[] => []);
    for (let round = 0; round < rounds; round++) {
      for (const [index, command] of commands.entries()) {
        const seconds = this.time(command);
        times[index]?.push(seconds);
        // Lets the windows of a long run close.
        if (seconds > 1) await pause(500);
      }
    }
    return times.map(median) as { [Index in keyof Commands]: number };
  }

  /** tea, made to write its own peak memory to a file as it exits. */
  measuredTea(): string[] {
    const hook = this.write(
      "peak.cjs",
      'process.on("exit", () => require("fs").writeFileSync("peak", String(process.resourceUsage().maxRSS)));',
    );
    return [process.execPath, "-r", `./${hook}`, ...TEA.slice(1)];
  }

  peakMegabytes(): number {
    return Number(readFileSync(join(this.folder, "peak"), "utf8")) / 1024;
  }

  report(work: string, value: number, target: { most: number } | { least: number } | undefined, detail = ""): void {
    const isMet = target && ("most" in target ? value <= target.most : value >= target.least);
    const goal = target
      ? `${"most" in target ? `≤ ${target.most}` : `≥ ${target.least}`} ${isMet ? "met" : "MISSED"}`
      : "";
    console.log(`${work.padEnd(62)} ${value.toFixed(2).padStart(8)}  ${goal.padEnd(14)} ${detail}`);
  }

  ratio(work: string, seconds: number, peerSeconds: number, most?: number): void {
    this.report(
      work,
      seconds / peerSeconds,
      most === undefined ? undefined : { most },
      `${ms(seconds)} / ${ms(peerSeconds)}`,
    );
  }

  close(): void {
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}
