// Runs the test files named as arguments, or all of them. Node 20 expands no glob itself.
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";

const all = readdirSync("test", { recursive: true })
  .filter((name) => name.endsWith(".test.ts"))
  .map((name) => join("test", name))
  .sort();
const wanted = process.argv.slice(2);
const files = all.filter((file) => wanted.length === 0 || wanted.some((prefix) => file.startsWith(prefix)));
if (files.length === 0) {
  console.error("No test file matches.");
  process.exit(2);
}
// Most tests wait on tmux and on child processes, so more files than cores run well at once.
const options = ["--import", "tsx", "--test", "--test-concurrency=4", "--test-reporter=spec"];
process.exit(spawnSync(process.execPath, [...options, ...files], { stdio: "inherit" }).status ?? 1);
