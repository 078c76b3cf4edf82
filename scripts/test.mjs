// Runs the test files under the paths that are named, or all of them. Node 20 expands no glob itself.
// Files that end in .slow.test.ts run only with --slow, and then no others do.
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";

const isSlow = process.argv.includes("--slow");
const wanted = process.argv.slice(2).filter((word) => word !== "--slow");
const files = readdirSync("test", { recursive: true })
  .filter((name) => name.endsWith(".test.ts") && name.endsWith(".slow.test.ts") === isSlow)
  .map((name) => join("test", name))
  .filter((file) => wanted.length === 0 || wanted.some((prefix) => file.startsWith(prefix)))
  .sort();
if (files.length === 0) {
  console.error(`No test file matches. Those that end in .slow.test.ts are run by: npm run test:slow`);
  process.exit(2);
}
// Most tests wait on tmux and on child processes, so more files than cores run well at once.
const options = ["--import", "tsx", "--test", `--test-concurrency=${isSlow ? 4 : 6}`, "--test-reporter=spec"];
process.exit(spawnSync(process.execPath, [...options, ...files], { stdio: "inherit" }).status ?? 1);
