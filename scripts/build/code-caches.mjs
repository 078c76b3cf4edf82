// Runs a few commands, so that V8's code caches hold the functions that they call. A failure here only costs speed.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";

const PLAN = `digraph {
  a [command="echo a > a.out", sources="*.dot", generates="a.out"]
  b [command="true", sources="a.out"]
  a -> b
}`;
const WITHOUT_PROGRAMS = [
  ["run", "fixtures/plans/demo.dot", "--dry-run"],
  ["run", "fixtures/plans/demo.dot"],
  ["run", "fixtures/workflows/test_multistate.yaml"],
  ["req", "status", "-p", "test/stored/requirements/version-1"],
  ["runs"],
  ["status"],
];

function tea(words, env, cwd) {
  const options = { env: { ...env, TEA_BUILD_CACHE: "1" }, cwd, stdio: "ignore", timeout: 20_000 };
  spawnSync(process.execPath, [resolve("dist/tea.cjs"), ...words], options);
}

export function fillCodeCaches() {
  // With no PATH, a real run loads its code and stops at the missing program.
  for (const words of WITHOUT_PROGRAMS)
    tea(words, { PATH: "/nonexistent", TEA_STATE_DIR: words[0] === "run" ? "dist/none" : "test/stored" });
  // Where tmux is installed, a plan runs on a server of its own, and then is up to date. A socket needs a short path.
  const folder = mkdtempSync("/tmp/tea-build-");
  try {
    writeFileSync(join(folder, "plan.dot"), PLAN);
    const env = { PATH: process.env.PATH, HOME: folder, TMPDIR: folder, TMUX_TMPDIR: folder };
    for (const _ of ["runs", "is up to date"]) tea(["run", "plan.dot", "--socket", "build"], env, folder);
  } finally {
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}
