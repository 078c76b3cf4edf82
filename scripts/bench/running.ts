// The cost of running nodes, and of waiting for them. Logs are always on.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { readProcesses } from "../../src/system/processes/process-table.ts";
import { shellQuote } from "../../src/text/shell/words.ts";
import { type Bench, cpuTicksOf, ids, ms, TEA } from "./bench.ts";

const BARE_WINDOWS = [process.execPath, join(import.meta.dirname, "bare-windows.mjs")];

function run(bench: Bench, count: number, between: string, command = "true"): string[] {
  const plan = bench.write(`${count}.dot`, `digraph { node [command="${command}"]; ${ids(count).join(between)} }`);
  return ["run", "--from-dot", plan, "-j", "8"];
}

export async function nodes(bench: Bench): Promise<void> {
  if (bench.has("make")) {
    const rules = ids(200).map((id, index) => `${id}: ${index > 0 ? `n${index - 1}` : ""}\n\t@true\n`);
    const [make, tea, bare, logged] = await bench.compare([
      ["make", "-f", bench.write("chain.mk", rules.join("")), "n199"],
      [...TEA, ...run(bench, 200, " -> ")],
      [...BARE_WINDOWS, "200", "1"],
      [...BARE_WINDOWS, "200", "1", "logged"],
    ]);
    bench.ratio("chain of 200 nodes / make", tea, make, 8);
    bench.ratio("  tmux alone, a window each / make", bare, make);
    bench.ratio("  tmux alone, with a shell and a log / make", logged, make);
  }
  if (bench.has("parallel")) {
    const [parallel, tea, bare, logged] = await bench.compare([
      ["parallel", "--will-cite", "--tmux", "-j8", "true", ":::", ...ids(1000)],
      [...TEA, ...run(bench, 1000, "; ")],
      [...BARE_WINDOWS, "1000", "8"],
      [...BARE_WINDOWS, "1000", "8", "logged"],
    ]);
    const times = `${ms(parallel)} / ${ms(tea)}`;
    bench.report("parallel --tmux / 1,000 nodes on 8 slots", parallel / tea, { least: 4 }, times);
    bench.ratio("  parallel --tmux / tmux alone, a window each", parallel, bare);
    bench.ratio("  parallel --tmux / tmux alone, with a shell and a log", parallel, logged);
  }
}

const tmux = (bench: Bench, ...args: string[]) =>
  execFileSync("tmux", args, { cwd: bench.folder, env: bench.env, encoding: "utf8" }).trim();

/** Starts a command in a real terminal: a pane of a second tmux server. Returns a function that waits for its end. */
function inTerminal(bench: Bench, name: string, command: readonly string[]): () => void {
  const script = `env -u TMUX ${command.map(shellQuote).join(" ")}; echo $? > ${name}.exit; tmux wait-for -S done; sleep 1`;
  tmux(bench, "-L", name, "new-session", "-d", "-x", "120", "-y", "40", "--", "sh", "-c", script);
  return () => {
    tmux(bench, "-L", name, "wait-for", "done");
    if (readFileSync(join(bench.folder, `${name}.exit`), "utf8") !== "0\n") throw new Error(`${name} failed`);
  };
}

export async function scale(bench: Bench): Promise<void> {
  const perNode = (count: number, round: number) => {
    const startedAt = performance.now();
    inTerminal(bench, `terminal${round}`, [...bench.measuredTea(), ...run(bench, count, "; ")])();
    return (performance.now() - startedAt) / count;
  };
  const before = perNode(1000, 1);
  const large = perNode(10_000, 2);
  const peak = bench.peakMegabytes();
  const small = (before + perNode(1000, 3)) / 2;
  bench.report(
    "time per node on a terminal, 10,000 nodes / 1,000",
    large / small,
    { most: 1.2 },
    `${large.toFixed(1)} ms / ${small.toFixed(1)} ms`,
  );
  bench.report("running 10,000 nodes, peak MB", peak, { most: 300 });
}

export async function idle(bench: Bench): Promise<void> {
  if (!existsSync("/proc/self/stat")) return console.log("skipped: idle time is read from /proc");
  const [settleSeconds, watchedSeconds] = [3, 20];
  const ended = inTerminal(bench, "terminal", [
    ...TEA,
    ...run(bench, 8, "; ", `sleep ${settleSeconds + watchedSeconds + 2}`),
  ]);
  await pause(settleSeconds * 1000);
  const isTea = (await readProcesses()).filter(
    (entry) => entry.commandLine().startsWith(TEA.join("\0")) && entry.environment().includes(bench.folder),
  );
  const pids = [...isTea.map(({ pid }) => pid), tmux(bench, "display-message", "-p", "#{pid}")];
  const before = cpuTicksOf(pids);
  await pause(watchedSeconds * 1000);
  bench.report("waiting on 8 nodes with the live view, % of a core", (cpuTicksOf(pids) - before) / watchedSeconds, {
    most: 1,
  });
  ended();
}
