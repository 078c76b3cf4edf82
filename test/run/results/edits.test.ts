// What an edit to a plan, or to what its nodes read, does to finished work and to set-ups.
import assert from "node:assert/strict";
import { test } from "node:test";
import { dot, HELD, NOTED, Rig, until } from "../../rig.ts";
import { step } from "../../task/project.ts";

async function succeeds(rig, ...words) {
  const { code, stderr } = await rig.tea(words);
  assert.equal(code, 0, stderr);
}

test("a test runs again when the command, the env or the sources of its service change", async (t) => {
  const rig = new Rig(t);
  const kinds = ["command", "env", "sources", "same"];
  const planWith = (edits) => {
    const nodes = kinds.flatMap((kind) => [
      [kind, { service: true, command: "sleep 600", env: "WORKERS=1", ...edits[kind] }],
      [`${kind}_test`, { command: NOTED, sources: "cases.txt" }],
    ]);
    return dot(Object.fromEntries(nodes), kinds.map((kind) => `${kind} -> ${kind}_test`).join("; "));
  };
  const sources = { sources: "server.conf" };
  for (const name of ["cases.txt", "server.conf"]) rig.write(name, "one\n");
  assert.equal((await rig.runPlan(planWith({ sources }))).code, 0);
  rig.write("server.conf", "two\n");
  await rig.runPlan(planWith({ sources, command: { command: "sleep 601" }, env: { env: "WORKERS=2" } }));
  assert.deepEqual(rig.ran().slice(kinds.length).sort(), ["command_test", "env_test", "sources_test"]);
});

test("a live service that has become a job is stopped, and the job runs", async (t) => {
  const rig = new Rig(t);
  const planWith = (queue) => dot({ queue, consume: HELD }, "queue -> consume");
  await rig.crashOnce(planWith({ service: true, command: "sleep 600" }), ["consume"]);
  rig.write("plan.dot", planWith(step("stub")));
  rig.finish("consume");
  const resumed = rig.start(["resume"]);
  await rig.started("stub");
  assert.equal((await resumed.done).code, 0);
  await rig.assertNothingLeft();
});

test("a teardown has the values, env and dotenv of its set-up, and only its text is new", async (t) => {
  const rig = new Rig(t);
  const planWith = (verb, size) => {
    const what = "{{ name }} $SIZE $OWNER";
    const bucket = { command: step(`make ${what}`), teardown: step(`${verb} ${what}`), env: `SIZE=${size}` };
    return dot({ bucket: { ...bucket, dotenv: "cloud.env" }, upload: HELD }, "bucket -> upload");
  };
  rig.write("cloud.env", "OWNER=ann\n");
  await rig.crashOnce(planWith("drop", "small"), ["upload"], ["--set", "name=red"]);
  rig.finish("upload", 1);
  await rig.nodeIs("upload", "failed");
  rig.finish("upload");
  rig.write("cloud.env", "OWNER=bob\n");
  rig.write("plan.dot", planWith("purge", "large"));
  await succeeds(rig, "resume", "--set", "name=blue");
  assert.deepEqual(rig.ran(), [
    ...["make red small ann", "upload", "purge red small ann"],
    ...["make blue large bob", "upload", "purge blue large bob"],
  ]);
});

test("a set-up that is renamed in its command and its teardown is undone under its old name", async (t) => {
  const rig = new Rig(t);
  const planWith = (name) =>
    dot({ db: { command: `mkdir ${name}`, teardown: `rm -rf ${name}` }, use: HELD }, "db -> use");
  await rig.crashOnce(planWith("old"), ["use"]);
  rig.finish("use");
  rig.write("plan.dot", planWith("new"));
  await succeeds(rig, "resume");
  assert.deepEqual([rig.exists("old"), rig.exists("new")], [false, false]);
});

test("a resume keeps a node whose credential has changed, unless it has sources", async (t) => {
  const rig = new Rig(t);
  const nodes = {
    token: { command: NOTED, dotenv: "token.env" },
    sourced: { command: NOTED, dotenv: "token.env", sources: "plan.dot" },
    mirror: { command: NOTED, dotenv: "mirror.env" },
    last: "test -e ok",
  };
  rig.write("token.env", "REGISTRY_TOKEN=expired\n");
  rig.write("mirror.env", "MIRROR=north\n");
  assert.equal((await rig.runPlan(dot(nodes, "{token sourced mirror} -> last"))).code, 1);
  rig.write("token.env", "REGISTRY_TOKEN=renewed\n");
  rig.write("mirror.env", "MIRROR=south\n");
  rig.write("ok", "");
  await succeeds(rig, "resume");
  assert.deepEqual(rig.ran().slice(3).sort(), ["mirror", "sourced"]);
});

test("a retry in a live run takes an edited default, and the edited command of a foreach", async (t) => {
  const rig = new Rig(t);
  const planWith = (level, tool) => {
    const pack = { foreach: "file=*.log", command: step(`${tool} {{ file }}`) };
    return dot({ tune: step("level {{ level }}"), pack, hold: HELD }, `defaults="level=${level}"`);
  };
  for (const name of ["in.log", "out.log"]) rig.write(name, "");
  const running = rig.startPlan(planWith(1, "gzip"), ["-j", "9"]);
  await rig.started("hold");
  for (const node of ["tune", "pack[in.log]", "pack[out.log]"]) await rig.nodeIs(node, "succeeded");
  rig.write("plan.dot", planWith(1, "zstd"));
  await succeeds(rig, "retry", "pack");
  await until(() => rig.ran().length === 6);
  rig.write("plan.dot", planWith(9, "zstd"));
  await succeeds(rig, "retry", "tune");
  rig.finish("hold");
  assert.equal((await running.done).code, 0);
  assert.deepEqual(rig.ran().slice(4).sort(), ["level 9", "zstd in.log", "zstd out.log"]);
});

test("a failed task keeps its step, but not once its env or its sources have changed", async (t) => {
  const rig = new Rig(t);
  const task = { command: NOTED, test: "test -e ok" };
  const planWith = (locale) =>
    dot({
      env: { ...task, env: `LOCALE=${locale}` },
      sources: { ...task, sources: "terms.txt" },
      same: { ...task, env: "LOCALE=de", sources: "fixed.txt" },
    });
  for (const name of ["terms.txt", "fixed.txt"]) rig.write(name, "one\n");
  assert.equal((await rig.runPlan(planWith("de"))).code, 1);
  rig.write("plan.dot", planWith("fr"));
  rig.write("terms.txt", "two\n");
  rig.write("ok", "");
  await succeeds(rig, "resume");
  assert.deepEqual(rig.ran().slice(3).sort(), ["env", "sources"]);
});

test("an owed teardown that was edited away undoes the old start, and not the new one", async (t) => {
  const rig = new Rig(t);
  const teardown = 'echo undo >> "$RIG/ran"; test -e mended';
  await rig.runPlan(dot({ a: { command: 'echo old >> "$RIG/ran"', teardown } }));
  rig.write("mended", "");
  rig.write("plan.dot", dot({ a: 'echo new >> "$RIG/ran"', b: "false" }, "a -> b"));
  for (const _ of [1, 2]) assert.equal((await rig.tea(["resume"])).code, 1);
  assert.deepEqual(rig.ran(), ["old", "undo", "undo", "new"]);
});
