import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { dot, NOTED, Rig } from "../rig.ts";

const GOOD = dot({ a: NOTED });
const CASES = [
  ["digraph {\n  a [command=]\n}", [], /^plan\.dot:2:\d+: error: .*\n {2}2 \| {3}a \[command=\]\n +\| +\^/],
  [dot({ a: "x", b: "x", c: "x" }, "a -> b -> c -> a"), [], /cycle: a -> b -> c -> a/],
  ["graph { a -- b }", [], /undirected/i],
  ["digraph { a } digraph { b }", [], /graphs/],
  ['digraph { build-app [command="x"] }', [], /"build-app"/],
  ['digraph { step-1 [command="x"] }', [], /"step-1"/],
  [dot({ build: "x", test: "x" }, "biuld -> test"), [], /Did you mean "build"/],
  [dot({ a: { command: "x", timeout: "soon" } }), [], /not a duration/],
  [Buffer.from(`\ufeff${GOOD}`, "utf16le"), [], /not UTF-8/],
  [GOOD, ["--dot-timeout", "soon"], /--dot-timeout.*invalid/],
  [GOOD, ["-j", "0"], /1 or more/],
  [GOOD, ["--dot-keep-windows", "some"], /none, failed, all/],
  [GOOD, ["--dot-input", "[1]"], /must be a JSON object/],
  [GOOD, ["--dot-input", "{a"], /not valid JSON/],
  [GOOD, ["--dot-start-wave", "9"], /phase/],
  [GOOD, ["--dot-start-from", "a", "--dot-start-step", "1"], /cannot be used with/],
  [GOOD, ["--dot-tmpdir", "plan.dot"], /temp folder/],
  [GOOD, ["--output", "missing/result.json"], /Cannot write/],
  [GOOD, ["--json"], /--dry-run/],
  [GOOD, ["--dot-sesion", "x"], /--dot-session/],
];

test("bad input gets exit 2 and one message before anything runs", async (t) => {
  const rig = new Rig(t);
  for (const [plan, args, message] of CASES) {
    rig.write("plan.dot", plan);
    const { code, stderr } = await rig.tea(["run", "--from-dot", "plan.dot", ...args]);
    assert.match(stderr, message);
    assert.equal(code, 2, stderr);
    assert.equal(stderr.match(/^(\S+ )?error:/gm).length, 1, stderr);
  }
  assert.match((await rig.tea(["run", "gone.dot"])).stderr, /Cannot read gone.dot: no such file/);
  assert.match((await rig.tea(["run", "--from-dot", "/dev/zero"])).stderr, /larger than the limit/);
  assert.deepEqual(readdirSync(rig.cwd), ["plan.dot"]);
  assert.deepEqual(rig.ran(), []);
});

test("a missing or old tmux is named, and a dry run needs none", async (t) => {
  const rig = new Rig(t);
  const env = { PATH: rig.path("bin") };
  const missing = await rig.runPlan(GOOD, [], { env });
  assert.deepEqual([missing.code, /tmux was not found/.test(missing.stderr)], [2, true]);
  assert.equal((await rig.tea(["run", "plan.dot", "--dot-dry-run"], { env })).code, 0);
  rig.write("bin/tmux", "#!/bin/sh\necho tmux 2.9a\n", 0o755);
  const old = await rig.runPlan(GOOD, [], { env });
  assert.deepEqual([old.code, /tmux 2.9a is too old/.test(old.stderr)], [2, true]);
});

test("a state folder that cannot be written is refused, and nothing is left", async (t) => {
  const rig = new Rig(t);
  const { code, stderr } = await rig.runPlan(GOOD, [], { env: { TEA_STATE_DIR: "plan.dot/state" } });
  assert.deepEqual([code, /TEA_STATE_DIR/.test(stderr)], [2, true]);
  await rig.assertNothingLeft();
});

test("validate reports every fault", async (t) => {
  const rig = new Rig(t);
  rig.write("bad.dot", dot({ a: { command: "x", timeout: "soon" }, b: { comand: "x" } }, "a -> a"));
  const { code, stderr } = await rig.tea(["validate", "bad.dot"]);
  assert.equal(code, 2);
  assert.match(stderr, /3 errors, 1 warning/);
  rig.write("good.dot", GOOD);
  assert.equal((await rig.tea(["validate", "good.dot"])).stdout, "good.dot is valid: 1 node in 1 phase\n");
});

test("a dry run reads a BOM and CRLF, and only warns of missing work", async (t) => {
  const rig = new Rig(t);
  rig.write("plan.dot", '\ufeffdigraph {\r\n start -> a -> b\r\n b [command="x\r\ny"]\r\n}\r\n');
  const { code, stdout, stderr } = await rig.tea(["run", "plan.dot", "--dot-dry-run", "--json"]);
  assert.equal(code, 0);
  assert.match(stderr, /warning: Node "a" has nothing to run/);
  const { version, phases, nodes } = JSON.parse(stdout);
  assert.deepEqual([version, phases], [1, [["a"], ["b"]]]);
  assert.deepEqual(nodes, [
    { id: "start", label: "start", command: null, marker: true, phase: null, needs: [] },
    { id: "a", label: "a", command: null, marker: false, phase: 1, needs: ["start"] },
    { id: "b", label: "b", command: "x\ny", marker: false, phase: 2, needs: ["a"] },
  ]);
});

test("TEA_DEBUG adds a stack trace that names source files and lines", async (t) => {
  const { stderr } = await new Rig(t).tea(["status"], { env: { TEA_DEBUG: "1" } });
  const [, file, line] = /at .*\((\S+\/src\/run\/store\/find-run\.ts):(\d+):\d+\)/.exec(stderr);
  assert.match(readFileSync(file, "utf8").split("\n")[line - 1], /There is no run/);
});
