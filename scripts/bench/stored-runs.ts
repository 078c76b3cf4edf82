// Reading stored runs. The large one is really run; the many are copies of a real one.
import { mkdirSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { type Bench, NODE, TEA } from "./bench.ts";
import { layeredPlan } from "./start-up.ts";

export async function storedRuns(bench: Bench): Promise<void> {
  bench.time([...TEA, "run", bench.write("large.dot", layeredPlan(10_000)), "-j", "8", "--quiet"]);
  const [node, status, json] = await bench.compare(
    [NODE, [...TEA, "status"], [...TEA, "status", "--json"]],
    bench.rounds * 2,
  );
  bench.ratio("status of 10,000 nodes / node -e 0", status, node);
  bench.ratio("  the same as JSON", json, node);

  const [base, report] = await bench.compare([NODE, [...TEA, "report", "-o", "report.html"]]);
  bench.ratio("report of 10,000 nodes / node -e 0", report, base, 60);
  bench.report("report of 10,000 nodes, MB", statSync(join(bench.folder, "report.html")).size / 1e6, { most: 20 });

  bench.env.TEA_STATE_DIR = join(bench.folder, "many");
  bench.time([...TEA, "run", bench.write("small.dot", layeredPlan(20)), "--quiet"]);
  const [id = ""] = readdirSync(join(bench.folder, "many/runs"));
  const journal = readFileSync(join(bench.folder, "many/runs", id, "journal.ndjson"), "utf8");
  for (let copy = 1; copy < 1000; copy++) {
    mkdirSync(join(bench.folder, `many/runs/copy${copy}`));
    bench.write(`many/runs/copy${copy}/journal.ndjson`, journal.replaceAll(id, `copy${copy}`));
  }
  const [peer, runs] = await bench.compare([NODE, [...TEA, "runs"]], bench.rounds * 2);
  bench.ratio("tea runs over 1,000 runs / node -e 0", runs, peer, 5);
}
