import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { test } from "node:test";
import { dot, NOTED, Rig } from "../rig.ts";

test("a starter plan lists, runs from a subfolder, and is never overwritten", async (t) => {
  const rig = new Rig(t);
  assert.equal((await rig.tea(["init"])).code, 0);
  assert.equal((await rig.tea(["init"])).code, 2);
  const cwd = rig.path("sub");
  mkdirSync(cwd);
  assert.match((await rig.tea(["list"], { cwd })).stdout, /^ship +Ship it +needs lint, test$/m);
  assert.match((await rig.tea(["complete", "--", "run", "lint", "sh"], { cwd })).stdout, /^ship\t/);
  // A file with a node's name is what that node builds.
  rig.write("sub/test", "");
  assert.equal((await rig.tea(["run", "test", "-o", "out.json"], { cwd })).code, 0);
  const { nodes } = JSON.parse(rig.read("sub/out.json"));
  assert.deepEqual(
    nodes.filter(({ success }) => success).map(({ id }) => id),
    ["build", "test"],
  );
  assert.ok(rig.exists(".tea/runs") && !rig.exists("sub/.tea"));
});

test("flags beat the graph in either spelling, and help shows an option once", async (t) => {
  const rig = new Rig(t);
  rig.write("plan.dot", "digraph { jobs=8; schedule=eager; defaults=\"x='a b' y=1\"; a [command=true] }");
  assert.match((await rig.tea(["run", "-n"])).stdout, /x }} is "a b".*-j 8, eager/s);
  const flags = ["--dot-dry-run", "-j3", "--dot-schedule=phases", "--dot-input", '{"x":1,"y":2}', "--set", "x=c=d"];
  assert.match((await rig.tea(["run", ...flags])).stdout, /x }} is "c=d".*y }} is 2.*-j 3, in phases/s);
  assert.doesNotMatch((await rig.tea(["help", "run"])).stdout, /^ +--(no-)?dot-/m);
  for (const bad of ["jobs=0", "schedule=soon", "on_failure=x", 'defaults="a"', 'a [env="A B"]', "a [tty=maybe]"]) {
    rig.write("plan.dot", `digraph {\n a [command=true]\n ${bad}\n}`);
    const { code, stderr } = await rig.tea(["run"]);
    assert.equal(code, 2, bad);
    assert.match(stderr, /plan\.dot:3/);
  }
});

test("a skipped node passes order through, at a start and at a resume", async (t) => {
  const rig = new Rig(t);
  const plan = dot({ d: NOTED, c: "false", b: NOTED, a: `sleep 0.2; ${NOTED}`, e: NOTED }, "a -> b -> d -> c -> e");
  assert.equal((await rig.runPlan(plan, ["--skip", "b", "--schedule", "eager"])).code, 1);
  assert.equal((await rig.tea(["resume", "--skip", "c"])).code, 0);
  assert.deepEqual(rig.ran(), ["a", "d", "e"]);
});

test("a resume takes edited defaults, and keeps what flags gave", async (t) => {
  const rig = new Rig(t);
  const plan = (values) => `digraph { defaults="${values}"; a [command="echo {{ x }}{{ y }} >> out"] }`;
  await rig.runPlan(plan("x=1 y=1"), ["--set", "y=9"]);
  rig.write("plan.dot", plan("x=2 y=2"));
  await rig.tea(["resume"]);
  assert.equal(rig.read("out"), "19\n29\n");
});

test("help that was asked for is a success, and help for a missing command is not", async (t) => {
  const rig = new Rig(t);
  const lines = ["help", "help run", "req help run", "run --help", "req"];
  const codes = await Promise.all(lines.map(async (line) => (await rig.tea(line.split(" "))).code));
  assert.deepEqual(codes, [0, 0, 0, 0, 2]);
});

test("help for a command inside another is that command's own", async (t) => {
  const rig = new Rig(t);
  const { code, stdout } = await rig.tea(["help", "req", "run"]);
  assert.equal(code, 0);
  assert.match(stdout, /^Usage: tea req run /);
});

test("help ends with the commands that belong to no topic", async (t) => {
  const { stdout } = await new Rig(t).tea(["help"]);
  assert.deepEqual(stdout.match(/^\w.*:$/gm).slice(-3), ["Tasks and requirements:", "Other commands:", "Examples:"]);
});
