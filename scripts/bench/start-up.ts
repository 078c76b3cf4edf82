// Starting tea, and reading plans without running them.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Bench, ids, median, NODE, TEA } from "./bench.ts";

/** Layers of 100, in which each node has its own command and label and needs two nodes of the layer before. */
export function layeredPlan(count: number): string {
  const edges = (index: number) =>
    index < 100
      ? ""
      : `n${index - 100} -> n${index}\nn${index - 100 - (index % 100) + ((index * 7 + 1) % 100)} -> n${index}\n`;
  return `digraph {\n${ids(count)
    .map((id, index) => `${id} [label="Task ${index}", command="echo ${index}"]\n${edges(index)}`)
    .join("")}}\n`;
}

const dryRun = (bench: Bench, count: number) => [
  "run",
  "--from-dot",
  bench.write(`${count}.dot`, layeredPlan(count)),
  "--dot-dry-run",
];

export async function startUp(bench: Bench): Promise<void> {
  const [node, version, small] = await bench.compare(
    [NODE, [...TEA, "--version"], [...TEA, ...dryRun(bench, 20)]],
    bench.rounds * 8,
  );
  bench.ratio("tea --version / node -e 0", version, node, 1.5);
  bench.ratio("dry run of 20 nodes / node -e 0", small, node, 2.5);
  firstNode(bench);
}

/** Each time on a new tmux server. The peer is a program that does nothing but open one window there. */
function firstNode(bench: Bench): void {
  // bash 5 tells the time without starting a process.
  const note = "echo $EPOCHREALTIME > began";
  const tea = [...TEA, "run", bench.write("first.dot", `digraph { a [command="${note}"] }`)];
  const words = JSON.stringify(["-L", "first", "new-session", "-d", "bash", "-c", note]);
  const bare = `require("child_process").spawnSync("tmux", ${words})`;
  const untilBegun = (command: string[]) => {
    bench.write("began", "");
    const startedAt = (performance.timeOrigin + performance.now()) / 1000;
    bench.time(command);
    bench.time(["sleep", "0.1"]);
    return Number(readFileSync(join(bench.folder, "began"), "utf8").replace(",", ".")) - startedAt;
  };
  const rounds = ids(bench.rounds * 8).map(() => [
    bench.time(NODE),
    untilBegun(tea),
    untilBegun([process.execPath, "-e", bare]),
  ]);
  const [node = 0, first = 0, least = 0] = [0, 1, 2].map((at) => median(rounds.map((times) => times[at] ?? 0)));
  if (first < 0) {
    console.log("skipped: the first node's start needs bash 5");
    return;
  }
  bench.ratio("from the command to the first node's start / node -e 0", first, node, 2.5);
  bench.ratio("  node that only starts tmux with one window / node -e 0", least, node);
}

export async function dryRuns(bench: Bench): Promise<void> {
  const [node, huge, large] = await bench.compare([
    NODE,
    [...TEA, ...dryRun(bench, 100_000)],
    [...bench.measuredTea(), ...dryRun(bench, 10_000)],
  ]);
  bench.ratio("dry run of 10,000 nodes / node -e 0", large, node, 25);
  bench.report("dry run of 10,000 nodes, peak MB", bench.peakMegabytes(), { most: 300 });
  bench.ratio("dry run of 100,000 nodes / 10,000", huge, large, 12);
}
