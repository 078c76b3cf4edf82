// What a plan does by default, as its user sees it from a shell.

import assert from "node:assert/strict";
import { test } from "node:test";
import { planOf } from "../plan/reading.ts";
import { dot, NOTED, Rig } from "../rig.ts";
import { PaperRun } from "./paper-run.ts";

const statusesOf = (nodes) => Object.fromEntries(Object.values(nodes).map(({ id, status }) => [id, status]));

test("a failed line or the left side of a pipe fails a command, a step and a teardown, but not a when or an agent", async (t) => {
  const rig = new Rig(t);
  const lax = "false | cat; false; true";
  const plan = dot({
    line: "false\ntrue",
    pipe: "false | cat",
    tested: { command: "true", test: "false | tee log" },
    undone: { command: "true", teardown: lax },
    old: { command: lax, shell: "bash" },
    asked: { command: "true", when: lax },
    agent: { prompt: "Do it", agent: `cat >/dev/null; ${lax}`, allow_empty: true },
    closed: "yes | head -1",
  });
  const { nodes } = await rig.runPlan(plan, ["-j", "8"]);
  const failed = Object.keys(nodes).filter((id) => nodes[id].status !== "succeeded");
  assert.deepEqual(failed, ["line", "pipe", "tested", "closed", "undone:teardown"]);
  assert.match(nodes.closed.remedy, /pipe whose reader had ended/);
});

test("a placeholder without a value is refused only in a node that is to run", async (t) => {
  const rig = new Rig(t);
  const kept = "{{range .Mounts}}{{.Id}}{{else}}{{end}} $" + "{{ matrix }}";
  const plan = dot({
    show: `echo '${kept} {{ "{{" }} name }}' > shown # {{ note }}`,
    make: { command: NOTED, teardown: "rm -r {{ biuld.dir }}" },
    each: { foreach: "name=a", command: "echo {{ name }}" },
  });
  const refused = await rig.runPlan(plan);
  assert.equal(refused.code, 2);
  assert.match(refused.stderr, /plan.dot:3:\d+.*\{\{ biuld.dir \}\} has no value/s);
  assert.deepEqual(rig.ran(), []);
  const { code, stderr } = await rig.runPlan(plan, ["show", "each", "-q"]);
  assert.deepEqual([code, stderr], [0, ""]);
  assert.equal(rig.read("shown"), `${kept} {{ name }}\n`);
});

test("a --set that nothing uses warns, even with -q", async (t) => {
  const rig = new Rig(t);
  rig.write("inner.dot", dot({ a: 'echo {{ deep }} "$TEA_INPUT_direct"' }));
  rig.write(
    "plan.dot",
    dot(
      { inner: { plan: "inner.dot" }, b: { foreach: "x={{ list }}", command: "echo {{ target }}" } },
      'defaults="target=a"',
    ),
  );
  const sets = ["deep", "direct", "list", "traget"].flatMap((name) => ["--set", `${name}=1`]);
  const { stderr } = await rig.tea(["run", "-n", "-q", ...sets]);
  assert.deepEqual(stderr.match(/--set \w+|mean \w+/g), ["--set traget", "mean target"]);
});

test("what only follows a handler that was not called for is skipped, until a resume calls for it", async () => {
  const body = (more) => `node [command=true]; ${more}; j [shape=point, command=""]; page [always=true]
    deploy -> rollback [on=failure]; rollback -> page -> j -> log; {deploy rollback} -> report; rollback -> tidy [on=always]`;
  const run = new PaperRun(planOf(body("deploy")), { max_parallel: 1 });
  await run.carryOn();
  assert.deepEqual(run.started.sort(), ["deploy", "report", "tidy"]);
  assert.equal(run.state.end.status, "succeeded");
  assert.deepEqual(await run.resume(planOf(body("deploy"))), []);
  await run.resume(planOf(body("deploy [command=false]")));
  await run.carryOn({ fail: ["deploy"] });
  assert.ok(run.started.includes("rollback") && run.started.includes("page"), run.story());
});

test("the words after -- reach only the named nodes, as they are, and count as work", async (t) => {
  const rig = new Rig(t);
  const notes = 'printf "%s|" "$TEA_NODE" "$@" >> got';
  const plan = dot(
    { build: notes, test: { command: notes, sources: "plan.dot" }, task: { command: "true", test: notes } },
    "build -> task",
  );
  rig.write("plan.dot", plan);
  const run = (...words) => rig.tea(["run", "-q", ...words]);
  await run("task", "--", "a b", "$(x)", "-q");
  for (const word of ["1", "1", "2"]) await run("test", "--", word);
  assert.equal(rig.read("got"), "build|task|a b|$(x)|-q|test|1|test|2|");
  assert.match((await rig.tea(["runs"])).stdout, /plan.dot test -- 2\n[\s\S]*plan.dot task -- 'a b'/);
  assert.match((await run("--", "x")).stderr, /none is/);
});

test("a graph's logs, default and descriptions are used, and a run shows only what it selected", async (t) => {
  const rig = new Rig(t);
  const plan = dot(
    {
      test: { command: "echo hello", description: "Run the tests" },
      wipe: { command: "true", manual: true },
      ship: "true",
    },
    'logs=stream; default="test"',
  );
  const { stderr, nodes } = await rig.runPlan(plan);
  assert.match(stderr, /\[test\] hello/);
  assert.deepEqual(statusesOf(nodes), { test: "succeeded", wipe: "skipped", ship: "skipped" });
  const [status, report, list, runs] = await Promise.all(
    [["status"], ["report", "--format", "markdown"], ["list"], ["runs"]].map((words) => rig.tea(words)),
  );
  assert.doesNotMatch(stderr + status.stdout + report.stdout, /wipe|ship|skipped/);
  assert.match(list.stdout, /^test +Run the tests \(default\)\nwipe +\(manual\)\n/);
  assert.match(runs.stdout, / 1\/1 /);
});

test("a dotenv file with a ? may be missing", async (t) => {
  const rig = new Rig(t);
  rig.write(".env", "A=1\n");
  const plan = dot({ a: { dotenv: ".env .env.local?", command: "echo $A >> got", sources: "plan.dot" } });
  await rig.runPlan(plan);
  rig.write(".env.local", "A=2\n");
  await rig.runPlan(plan);
  assert.equal(rig.read("got"), "1\n2\n");
});

test("instances pair up on the names that they share, and several partners give an array", async (t) => {
  const rig = new Rig(t);
  const nodes = {
    prep: { foreach: "rate=a,b", command: "echo dir={{ rate }} >> $TEA_OUTPUT" },
    train: { foreach: "seed={1..2}; rate=a,b", command: "echo score={{ prep.dir }}{{ seed }} >> $TEA_OUTPUT" },
    mean: { foreach: "rate=a,b", command: "echo {{ train.score }} > mean-{{ rate }}" },
  };
  await rig.runPlan(dot(nodes, "prep -> train -> mean"), ["-j", "4"]);
  assert.deepEqual(
    [rig.read("mean-a"), rig.read("mean-b")].map((text) => JSON.parse(text)),
    [
      ["a1", "a2"],
      ["b1", "b2"],
    ],
  );
  const needs = Object.fromEntries(
    JSON.parse((await rig.tea(["list", "--json"])).stdout).nodes.map((node) => [node.id, node.needs]),
  );
  assert.deepEqual([needs["train[2,b]"], needs["mean[a]"]], [["prep[b]"], ["train[1,a]", "train[2,a]"]]);
});
