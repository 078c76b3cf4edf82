import assert from "node:assert/strict";
import { chmodSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { dot, HELD, NOTED, Rig, until } from "../../rig.ts";

const BUILD = {
  command: `${NOTED}; mkdir -p dist; grep -v '#' src/a > dist/a; echo size=7 >> "$TEA_OUTPUT"`,
  sources: "src",
  generates: "dist/**",
};
const reasons = ({ nodes }) =>
  Object.fromEntries(Object.values(nodes).map((node) => [node.id, node.up_to_date ?? node.run_reason]));

function project(t) {
  const rig = new Rig(t);
  rig.write("src/a", "one\n");
  rig.write("test/a", "one\n");
  return rig;
}

test("a node runs only when something that it depends on has changed, and says what", async (t) => {
  const rig = project(t);
  const plan = dot(
    {
      build: BUILD,
      check: { command: NOTED, sources: "test/**" },
      tell: "echo {{ build.size }} > told",
    },
    "build -> check -> tell",
  );
  const run = async (...args) => {
    const { build, check } = reasons(await rig.runPlan(plan, args));
    return [build, check];
  };
  await run();
  rig.write("src/a", "one\n");
  rmSync(rig.path("told"));
  const second = await rig.runPlan(plan);
  assert.deepEqual(reasons(second), { build: true, check: true, tell: "it has no sources" });
  assert.deepEqual([second.nodes.build.status, second.nodes.build.window], ["succeeded", null]);
  assert.match(second.stderr, /build is up to date.*3\/3 succeeded, 2 up to date/s);
  assert.equal(rig.read("told"), "7\n");
  assert.deepEqual(rig.ran(), ["build", "check"]);

  rig.write("src/a", "one\n# a comment\n");
  const dry = (await rig.tea(["run", "-n"])).stdout;
  assert.match(dry, /because src\/a changed.*because build may change something/s);
  assert.deepEqual(await run(), ["src/a changed", true]);
  rig.write("src/a", "two\n");
  assert.deepEqual(await run(), ["src/a changed", "the files of build changed"]);
  rmSync(rig.path("dist/a"));
  assert.deepEqual(await run(), ["the generated dist/a is gone", true]);
  assert.deepEqual(await run("--fresh"), ["--fresh was given", "--fresh was given"]);
  for (const file of readdirSync(rig.path(".tea/records"), { recursive: true, withFileTypes: true }))
    if (file.isFile() && file.name !== ".gitignore") writeFileSync(join(file.parentPath, file.name), "{");
  assert.deepEqual(await run(), ["no success of it is on record", "no success of it is on record"]);
  const { nodes } = JSON.parse((await rig.tea(["run", "-n", "--json"])).stdout);
  assert.deepEqual(
    nodes.map((node) => node.up_to_date ?? node.run_reason),
    [true, true, "it has no sources"],
  );
  await rig.assertNothingLeft();
});

test("values, variables and a dependency that ran in another run count, and no secret is stored", async (t) => {
  const rig = project(t);
  rig.write(".env", "KEY=hush-1\n");
  const plan = dot(
    {
      a: { command: "true", sources: "src" },
      idle: { command: "true", when: "false" },
      b: { command: "echo {{ v }}", sources: "test", dotenv: ".env", sources_env: "CC" },
    },
    'defaults="v=1"; start [shape=point]; {a idle} -> start -> b',
  );
  const run = async (args = [], env = {}) => reasons(await rig.runPlan(plan, args, { env })).b;
  await run();
  assert.equal(await run([], { OTHER: "x" }), true);
  await run(["a", "--fresh"]);
  assert.equal(await run(), "a has run");
  rig.write(".env", "KEY=hush-2\n");
  assert.equal(await run(), "its variable KEY changed");
  assert.equal(await run([], { CC: "hush-3" }), "its variable CC changed");
  assert.equal(await run(["--set", "v=2"], { CC: "hush-3" }), "the value of {{ v }} changed");
  assert.equal((await rig.spawn("grep", ["-r", "hush-", ".tea"]).done).code, 1);
});

test("a failure, or an edit while it runs, leaves nothing that counts", async (t) => {
  const rig = project(t);
  const plan = dot({ a: { command: HELD, sources: "src" } });
  const first = rig.startPlan(plan);
  await rig.started("a");
  rig.write("src/a", "two\n");
  rig.finish("a");
  await first.done;
  rig.write("src/a", "one\n");
  assert.equal(reasons(await rig.runPlan(plan)).a, "src/a changed while it last ran");
  rig.finish("a", 1);
  await rig.runPlan(plan, ["--fresh"]);
  assert.equal((await rig.runPlan(plan)).nodes.a.status, "failed");
});

test("sources that match nothing are warned of, and generates that match nothing fail", async (t) => {
  const rig = project(t);
  const plan = dot({ a: { command: NOTED, sources: "scr/**" }, b: { command: "true", generates: "out/**" } });
  await rig.runPlan(plan);
  const { stderr, nodes } = await rig.runPlan(plan);
  assert.match(stderr, /sources of a, "scr\/\*\*" matches nothing/);
  assert.deepEqual(rig.ran(), ["a", "a"]);
  assert.deepEqual([nodes.b.status, nodes.b.error], ["failed", "generates matches nothing: out/**"]);
});

test("a resume runs again what an edit has outdated, and needs no record to keep the rest", async (t) => {
  const rig = project(t);
  await rig.runPlan(dot({ build: BUILD, check: `${NOTED}; grep two dist/a` }, "build -> check"));
  rmSync(rig.path(".tea/records"), { recursive: true });
  assert.equal((await rig.tea(["resume"])).code, 1);
  rig.write("src/a", "two\n");
  const { code, stderr } = await rig.tea(["resume"]);
  assert.equal(code, 0, stderr);
  assert.match(stderr, /no longer up to date: build/);
  await rig.tea(["resume", "--from", "build"]);
  assert.deepEqual(rig.ran(), ["build", "check", "check", "build", "check", "build", "check"]);
});

test("a success that no controller saw is remembered, unless its files were edited since", async (t) => {
  const rig = project(t);
  const work = (id) => ({ command: `echo made > ${id}.out; ${HELD}`, sources: "src", generates: `${id}.out` });
  const plan = dot({ a: work("a"), b: work("b") });
  await rig.crashOnce(plan, ["a", "b"]);
  for (const id of ["a", "b"]) rig.finish(id);
  await until(async () => Object.values((await rig.status()).nodes).every(({ success }) => success));
  rig.write("b.out", "edited\n");
  assert.equal((await rig.tea(["resume"])).code, 0);
  assert.equal(rig.read("b.out"), "made\n");
  assert.deepEqual(reasons(await rig.runPlan(plan)), { a: true, b: true });
  assert.deepEqual(rig.ran().sort(), ["a", "b", "b"]);
});

test("each instance is checked by itself, and losing one is a change for its dependents", async (t) => {
  const rig = project(t);
  rig.write("src/b", "one\n");
  const plan = dot(
    {
      each: { command: "true", foreach: "file=src/*", sources: "{{ file }}" },
      all: { command: "true", sources: "test" },
    },
    "each -> all",
  );
  await rig.runPlan(plan);
  assert.doesNotMatch((await rig.tea(["run", "-n"])).stderr, /Warning/);
  rmSync(rig.path("src/b"));
  assert.deepEqual(reasons(await rig.runPlan(plan)), { "each[src/a]": true, all: "it has lost each[src/b]" });
});

test("a handler with sources runs after each failure, and a list without values is warned of", async (t) => {
  const rig = project(t);
  const nodes = {
    build: { command: "false", generates: "src/a" },
    save: { command: NOTED, sources: "test" },
    each: { command: NOTED, foreach: "os=" },
  };
  const plan = dot(nodes, "build -> save [on=failure]");
  await rig.runPlan(plan);
  const again = await rig.runPlan(plan);
  assert.deepEqual([rig.ran(), again.nodes.save.run_reason], [["save", "save"], "build has run"]);
  assert.match(again.stderr, /"each" gives os no values/);
});

test("a run with nothing to do needs no tmux, and one that cannot start it is refused as any other", async (t) => {
  const rig = project(t);
  const plan = dot({ build: { ...BUILD, allow_failure: true, retries: 1 } });
  await rig.runPlan(plan);
  const env = { PATH: `${rig.path("broken")}:${rig.env.PATH}` };
  rig.write("broken/tmux", '#!/bin/sh\ntouch "$RIG/asked"; echo out of order; exit 1\n', 0o755);
  assert.deepEqual([(await rig.runPlan(plan, [], { env })).code, rig.exists("../asked")], [0, false]);
  rig.write("src/a", "two\n");
  const { code, stderr } = await rig.runPlan(plan, [], { env });
  assert.deepEqual([code, /Cannot open the tmux session/.test(stderr), rig.ran()], [2, true, ["build"]]);
  assert.deepEqual([(await rig.runPlan(plan)).code, rig.ran()], [0, ["build", "build"]]);
  await rig.assertNothingLeft();
});

test("a late start of tmux refuses a socket's folder that others can write to, as tmux does", async (t) => {
  const rig = project(t);
  await rig.runPlan(dot({ build: BUILD }));
  rig.write("src/a", "two\n");
  const folder = join(rig.root, `tmux-${process.getuid()}`);
  chmodSync(folder, 0o777);
  const { code, stderr } = await rig.runPlan(dot({ build: BUILD }));
  chmodSync(folder, 0o700);
  assert.deepEqual([code, /unsafe permissions/.test(stderr), rig.ran()], [2, true, ["build"]], stderr);
});
