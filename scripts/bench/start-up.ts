// Starting tea, and reading plans without running them.
import { type Bench, ids, NODE, TEA } from "./bench.ts";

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
