// npm run bench [-- SUITE... --rounds N]

import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { Bench } from "./bench.ts";
import { cluster } from "./cluster.ts";
import { largeRepository, mergeQueue } from "./merges.ts";
import { page } from "./page.ts";
import { release } from "./release.ts";
import { requirements } from "./requirements.ts";
import { idle, nodes, scale } from "./running.ts";
import { schedulerCost, scheduling } from "./scheduling.ts";
import { dryRuns, startUp } from "./start-up.ts";
import { storedRuns } from "./stored-runs.ts";
import { upToDate } from "./up-to-date.ts";
import { workflows } from "./workflows.ts";

const SUITES: Record<string, (bench: Bench) => Promise<void>> = {
  "start-up": startUp,
  "dry-runs": dryRuns,
  nodes,
  release,
  scale,
  idle,
  "up-to-date": upToDate,
  "merge-queue": mergeQueue,
  "large-repository": largeRepository,
  page,
  workflows,
  cluster,
  requirements,
  scheduling,
  "scheduler-cost": schedulerCost,
  "stored-runs": storedRuns,
};

const { values, positionals } = parseArgs({
  options: { rounds: { type: "string", default: "5" } },
  allowPositionals: true,
});
if (positionals.some((name) => !SUITES[name]) || !(Number(values.rounds) >= 1)) {
  console.error(`Usage: npm run bench -- [--rounds N] [${Object.keys(SUITES).join(" | ")}]...`);
  process.exit(2);
}
console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}; medians`);
for (const name of positionals.length > 0 ? positionals : Object.keys(SUITES)) {
  const bench = new Bench(Number(values.rounds));
  try {
    await SUITES[name]?.(bench);
  } finally {
    bench.close();
  }
}
