import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { test } from "node:test";
import { dot, fixture, HELD, NOTED, Rig, until } from "../../rig.ts";

const note = (text) => `echo ${text} >> "$RIG/ran"`;
const SERVES = `${NOTED}; touch "$RIG/up"; trap 'rm "$RIG/up"; ${note("down")}; exit 0' TERM; while :; do sleep 0.05; done`;
const service = (more = {}) => ({ command: SERVES, service: true, ready: 'test -e "$RIG/up"', ...more });
const statuses = ({ nodes }) => Object.fromEntries(Object.values(nodes).map(({ id, status }) => [id, status]));
const stack = (work) =>
  dot(
    {
      db: { command: `${NOTED}; echo "port=7 7" >> "$TEA_OUTPUT"`, teardown: note('"undo {{ id }} {{ db.port }}"') },
      api: service(),
      seed: { command: NOTED, teardown: `test -e "$RIG/up" && ${note("unseed")}` },
      work,
    },
    "db -> api -> seed -> work",
  );
const WOUND_DOWN = ["unseed", "down", "undo db 7 7"];

for (const schedule of ["phases", "eager"]) {
  test(`${schedule}, one slot: a service is stopped as a success, and teardowns run backwards`, async (t) => {
    const rig = new Rig(t);
    rig.write("plan.dot", stack(NOTED));
    const { code, stderr } = await rig.tea(["run", "-j", "1", "--schedule", schedule]);
    assert.equal(code, 0, stderr);
    assert.deepEqual(rig.ran(), ["db", "api", "seed", "work", ...WOUND_DOWN]);
    assert.deepEqual(new Set(Object.values(statuses(await rig.status()))), new Set(["succeeded"]));
    await rig.assertNothingLeft();
  });
}

test("a resume sets up again what the failed node needs, and keeps what has passed", async (t) => {
  const rig = new Rig(t);
  const nodes = { db: { command: NOTED, teardown: note("undo") }, api: service(), good: NOTED, bad: "test -e ok" };
  rig.write("plan.dot", dot(nodes, "db -> api -> {good bad}"));
  assert.equal((await rig.tea(["run"])).code, 1);
  rig.write("ok", "");
  assert.equal((await rig.tea(["resume"])).code, 0);
  assert.deepEqual(rig.ran(), ["db", "api", "good", "down", "undo", "db", "api", "down", "undo"]);
});

for (const isControllerDead of [false, true]) {
  test(`a cancel tears down in order, with the controller ${isControllerDead ? "dead" : "alive"}`, async (t) => {
    const rig = new Rig(t);
    rig.write("plan.dot", stack(HELD));
    const running = rig.start(["run"]);
    await rig.started("work");
    running.kill(isControllerDead ? "SIGKILL" : "SIGINT");
    await running.done;
    if (isControllerDead) assert.equal((await rig.tea(["cancel"])).code, 0);
    assert.deepEqual(rig.ran().slice(-3), WOUND_DOWN);
    assert.equal((await rig.status()).status, "cancelled");
    await rig.assertNothingLeft();
  });
}

test("a second Ctrl-C ends a teardown, and says what is left undone", async (t) => {
  const rig = new Rig(t);
  const nodes = {
    a: { command: "true", teardown: note("never") },
    b: { command: HELD, teardown: `sleep 0.5; ${note("undo")}; sleep 600` },
  };
  rig.write("plan.dot", dot(nodes, "a -> b"));
  const running = rig.start(["run"]);
  await rig.started("b");
  running.kill("SIGINT");
  await until(() => rig.ran().includes("undo"));
  running.kill("SIGINT");
  const { code, stdout, stderr } = await running.done;
  assert.equal(code, 130);
  assert.match(stdout + stderr, /Not torn down: a .*\n.*Not torn down: b /);
  assert.ok(!rig.ran().includes("never"));
  await rig.assertNothingLeft();
});

test("a service fails when it ends early or is not ready in time, and a failed teardown fails the run", async (t) => {
  const rig = new Rig(t);
  const nodes = {
    quits: { command: "true", service: true, ready: "false" },
    slow: service({ ready: "echo refused; false", timeout: "0.5s", teardown: "exit 4" }),
    unneeded: { command: "true", when: "false", teardown: note("never") },
    user: NOTED,
  };
  rig.write("plan.dot", dot(nodes, "{quits slow} -> user"));
  assert.equal((await rig.tea(["run", "-k"])).code, 1);
  const result = (await rig.status()).nodes;
  assert.match(result.quits.error, /ended before it was ready/);
  assert.equal(result.slow.error, "Timeout");
  assert.equal(result["slow:teardown"].exit_code, 4);
  assert.deepEqual([result.user.status, result["unneeded:teardown"].status], ["skipped", "skipped"]);
  await rig.assertNothingLeft();
});

test("ready_log sees through colours, and a service without descendants runs until it is stopped", async (t) => {
  const rig = new Rig(t);
  const command = `printf 'on \\033[1mport\\033[0m 80\\n'; sleep 600`;
  rig.write("plan.dot", dot({ dev: { command, service: true, ready_log: "^on port [0-9]+$" }, other: NOTED }));
  const running = rig.start(["run", "-j", "1"]);
  await until(() => rig.ran().includes("other"));
  await rig.nodeIs("other", "succeeded");
  await until(async () => (await rig.status()).nodes.dev.ready);
  running.kill("SIGINT");
  assert.equal((await running.done).code, 130);
  await rig.assertNothingLeft();
});

test("an edge with on fires after a stop, or skips its node, and nodes have slot numbers", async (t) => {
  const rig = new Rig(t);
  const nodes = { good: note("slot$TEA_SLOT"), bad: "false", save: NOTED, unsaved: NOTED, report: NOTED, next: NOTED };
  const edges =
    "good -> bad -> next; bad -> save [on=failure]; good -> unsaved [on=failure]; next -> report [on=Always]";
  rig.write("plan.dot", dot(nodes, edges));
  assert.equal((await rig.tea(["run"])).code, 1);
  assert.deepEqual(rig.ran(), ["slot0", "save", "report"]);
  const result = (await rig.status()).nodes;
  assert.deepEqual([result.unsaved.skip_reason, result.next.skip_reason], ["condition", "upstream"]);
});

test("a real server, a matrix of tests and a teardown survive kills of the controller", async (t) => {
  const rig = new Rig(t);
  cpSync(fixture("plans/service"), rig.path("."), { recursive: true });
  const trail = () => (rig.exists("trail") ? rig.read("trail").trim().split("\n") : []);
  // Each controller is killed at the first step that happens under it.
  for (let life = 0; ; life++) {
    assert.ok(life < 20, "the plan does not end");
    const [before, running] = [trail().length, rig.start(life === 0 ? ["run", "-j", "4"] : ["resume"])];
    let hasEnded = false;
    running.done.then(() => {
      hasEnded = true;
    });
    await until(() => hasEnded || trail().length > before);
    if (!hasEnded) running.kill("SIGKILL");
    const { code, stderr } = await running.done;
    if (code === 0) break;
    assert.equal(code, null, stderr);
  }
  const tests = [1, 2, 3].flatMap((shard) => [`${shard}-read`, `${shard}-write`]);
  const steps = trail();
  assert.deepEqual(
    [...steps.slice(0, 2), ...steps.slice(2, -1).sort(), steps.at(-1)],
    ["set-up", "server", ...tests, "teardown"],
  );
  assert.equal((await rig.status()).nodes.api.status, "succeeded");
  await rig.assertNothingLeft();
});

test("a retry of a set-up tears the first one down before it", async (t) => {
  const rig = new Rig(t);
  const db = {
    command: `mkdir data && echo "n=$TEA_ATTEMPT" >> "$TEA_OUTPUT"`,
    teardown: `rmdir data && ${note("undo{{ db.n }}")}`,
  };
  rig.write("plan.dot", dot({ db, work: `${NOTED}; [ $TEA_ATTEMPT = 2 ] || sleep 600` }, "db -> work"));
  const running = rig.start(["run"]);
  await until(() => rig.ran().includes("work"));
  assert.equal((await rig.tea(["retry", "db"])).code, 0);
  assert.equal((await running.done).code, 0);
  assert.deepEqual(rig.ran(), ["work", "undo1", "work", "undo2"]);
});

test("a service whose dependent is left out is stopped, and one that died stays failed on a resume", async (t) => {
  const rig = new Rig(t);
  const api = { command: "until [ -e stop ]; do sleep 0.05; done; exit 3", service: true };
  rig.write("plan.dot", dot({ api, work: HELD }, "api -> work"));
  assert.equal((await rig.tea(["run", "--skip", "work"])).code, 0);
  const running = rig.start(["run"]);
  await rig.started("work");
  rig.write("stop", "");
  await rig.nodeIs("api", "failed");
  rig.finish("work");
  assert.equal((await running.done).code, 1);
  assert.equal((await rig.tea(["resume"])).code, 1);
  assert.equal((await rig.status()).nodes.api.attempts, 1);
});
