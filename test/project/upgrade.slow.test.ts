// What an earlier release left behind, the present tea finishes. scripts/build-release.sh builds those releases.
import assert from "node:assert/strict";
import { test } from "node:test";
import { dot, HELD, NOTED, Rig, until } from "../rig.ts";
import { Project, step, taskWords } from "../task/project.ts";

/** `needed` is the options of a test that cannot do without it. */
function release(variable, commit) {
  const program = process.env[variable];
  const start = (rig, words, options) => rig.spawn(process.execPath, [program, ...words], options);
  const startPlan = (rig, plan, args = [], options = {}) => {
    rig.write("plan.dot", plan);
    return start(rig, ["run", "plan.dot", "-j", "9", ...args], options);
  };
  return { start, startPlan, needed: { skip: !program && `${variable} does not name a build of ${commit}` } };
}

const FIRST = release("TEA_FIRST_RELEASE", "2eed823");
const SECOND = release("TEA_SECOND_RELEASE", "f5f2dfb");

async function kill(controller) {
  controller.kill("SIGKILL");
  await controller.done;
}

/** Resolves with what a command, which must succeed, adds to the nodes that ran. They are sorted. */
async function ranBy(rig, running) {
  const before = rig.ran().length;
  const { code, stderr } = await running.done;
  assert.equal(code, 0, stderr);
  return rig.ran().slice(before).sort();
}

test(
  "a run whose controller was killed is finished, with its live nodes, question and task",
  FIRST.needed,
  async (t) => {
    const rig = new Rig(t);
    const nodes = {
      done: `${NOTED}; echo version=1.4 >> "$TEA_OUTPUT"`,
      live: HELD,
      unseen: HELD,
      gate: { approve: "Go?", command: NOTED },
      task: { command: HELD, test: "true" },
      last: `${NOTED}; test {{ done.version }} = 1.4`,
    };
    const plan = dot(nodes, "done -> {live unseen gate task} -> last");
    const old = FIRST.startPlan(rig, plan, ["--ask", "wait"]);
    await rig.started("live", "unseen", "task");
    await rig.nodeIs("gate", "waiting");
    await kill(old);
    rig.finish("unseen");
    await rig.nodeIs("unseen", "succeeded");

    const resumed = rig.startWithResult(["resume"]);
    await until(() => /adopted/.test(resumed.stderr));
    assert.equal((await rig.tea(["answer", "gate", "approve"])).code, 0);
    for (const node of ["live", "task"]) rig.finish(node);
    const { code, stderr, result } = await resumed.done;
    assert.equal(code, 0, stderr);
    assert.deepEqual(rig.ran().sort(), Object.keys(nodes).sort());
    assert.deepEqual(
      new Set(result.nodes.map(({ status, attempts }) => `${status} ${attempts}`)),
      new Set(["succeeded 1"]),
    );
    await rig.assertNothingLeft();
  },
);

test("a cancel stops a run whose controller is of the first release", FIRST.needed, async (t) => {
  const rig = new Rig(t);
  const old = FIRST.startPlan(rig, dot({ a: HELD, b: HELD, gate: { approve: "Go?" } }), ["--ask", "wait"]);
  await rig.started("a", "b");
  await rig.nodeIs("gate", "waiting");
  assert.match((await rig.tea(["cancel"])).stderr, /Run \w+ was cancelled/);
  assert.equal((await old.done).code, 130);
  await rig.assertNothingLeft();
});

test("unfinished tasks and worktrees carry on where they are, also after a rename", FIRST.needed, async (t) => {
  const rig = new Project(t);
  const check = 'pwd >> "$RIG/places"; test -e "$RIG/ok"';
  const nodes = {
    plain: { command: NOTED, test: check },
    boxed: { command: `${NOTED}; echo two >> shared.txt`, test: check, sandbox: "worktree" },
  };
  const alone = taskWords({ command: step("alone", "touch new"), test: check, sandbox: "worktree" });
  assert.equal((await FIRST.startPlan(rig, dot(nodes)).done).code, 1);
  assert.equal((await FIRST.start(rig, alone).done).code, 1);
  rig.write("../ok", "");
  assert.equal((await rig.tea(["resume"])).code, 0);
  rig.rename("renamed");
  assert.equal((await rig.tea(alone)).code, 0);
  assert.match(rig.read("../places"), /renamed\/\.sandbox\/worktrees\/task-\w+\n$/);
  assert.deepEqual(
    [rig.ran().sort(), rig.read("shared.txt"), rig.exists("new"), rig.worktrees(), rig.git("branch")],
    [["alone", "boxed", "plain"], "one\ntwo\n", true, [], "* main"],
  );
});

const STACK = dot(
  {
    volume: {
      command: `${NOTED}; echo disk=sdb >> "$TEA_OUTPUT"; echo shards=x y z >> "$TEA_OUTPUT"`,
      env: "TIER=gold",
      dotenv: "cloud.env",
      teardown: step("release {{ zone }} {{ volume.disk }} $TIER $ACCOUNT"),
    },
    api: {
      service: true,
      command: `${NOTED}; touch up; trap 'rm up; ${step("api stops", "exit")}' TERM; while :; do sleep 0.05; done`,
      ready: "test -e up",
    },
    shard: { foreach: "name={{ volume.shards }}", command: `echo rows={{ name }}1 >> "$TEA_OUTPUT"; ${HELD}` },
    total: `${NOTED}; test -e up && printf %s {{ shard.rows }} > total`,
  },
  "volume -> api -> shard -> total",
);
const SHARDS = ["shard[x]", "shard[y]", "shard[z]"];
const WOUND_DOWN = ["api stops", "release west sdb gold acme"];

/** Resolves with the second release's controller, once the first shard has succeeded and the others run. */
async function startStack(rig) {
  rig.write("cloud.env", "ACCOUNT=acme\n");
  const old = SECOND.startPlan(rig, STACK, ["--set", "zone=west"]);
  await rig.started(...SHARDS);
  rig.finish("shard[x]");
  await rig.nodeIs("shard[x]", "succeeded");
  assert.deepEqual(rig.ran().sort(), ["api", ...SHARDS, "volume"]);
  return old;
}

test("a service, instances and a teardown of the second release are taken over", SECOND.needed, async (t) => {
  const rig = new Rig(t);
  await kill(await startStack(rig));
  rig.finish("shard[y]");
  await rig.nodeIs("shard[y]", "succeeded");

  const resumed = rig.startWithResult(["resume"]);
  await until(() => /adopted/.test(resumed.stderr));
  rig.finish("shard[z]");
  const { code, stderr, result } = await resumed.done;
  assert.equal(code, 0, stderr);
  assert.deepEqual(rig.ran().slice(5), ["total", ...WOUND_DOWN]);
  assert.deepEqual(JSON.parse(rig.read("total")), ["x1", "y1", "z1"]);
  assert.deepEqual(
    new Set(result.nodes.map(({ status, attempts }) => `${status} ${attempts}`)),
    new Set(["succeeded 1"]),
  );
  assert.deepEqual(await ranBy(rig, rig.start(["resume"])), []);
  await rig.assertNothingLeft();
});

test("a set-up of the second release is torn down with its own values, not a resume's", SECOND.needed, async (t) => {
  const rig = new Rig(t);
  await kill(await startStack(rig));
  for (const shard of SHARDS) rig.finish(shard);
  for (const shard of SHARDS) await rig.nodeIs(shard, "succeeded");
  rig.write("plan.dot", STACK.replace("TIER=gold", "TIER=iron"));
  const { code, stderr } = await rig.tea(["resume", "--set", "zone=east"]);
  assert.equal(code, 0, stderr);
  assert.equal(
    rig.ran().find((line) => line.startsWith("release")),
    WOUND_DOWN[1],
  );
  await rig.assertNothingLeft();
});

for (const state of ["live", "dead"]) {
  test(`a cancel winds down a run whose controller of the second release is ${state}`, SECOND.needed, async (t) => {
    const rig = new Rig(t);
    const old = await startStack(rig);
    if (state === "dead") await kill(old);
    const { code, stderr } = await rig.tea(["cancel"]);
    assert.equal(code, 0, stderr);
    assert.equal((await old.done).code, state === "live" ? 130 : null);
    assert.deepEqual(rig.ran().slice(5), WOUND_DOWN);
    const { status, nodes } = await rig.status();
    assert.deepEqual(
      [status, ...SHARDS.map((shard) => nodes[shard].status)],
      ["cancelled", "succeeded", "cancelled", "cancelled"],
    );
    await rig.assertNothingLeft();
  });
}

const BUILDS = dot(
  {
    compile: {
      command: `${NOTED}; cp main.c main.o; echo abi=3 >> "$TEA_OUTPUT"`,
      sources: "main.c",
      generates: "main.o",
    },
    link: { command: `${NOTED}; echo {{ compile.abi }} | cat - main.o > app`, sources: "link.ld", generates: "app" },
    lint: { command: NOTED, sources: "lint.rc" },
    sign: {
      command: `${NOTED}; echo {{ channel }}`,
      sources: "notes.md",
      env: "ARCH=arm",
      dotenv: "sign.env",
      sources_env: "CC",
    },
    page: { command: NOTED, foreach: "file=pages/*", sources: "{{ file }}" },
    index: { command: NOTED, sources: "index.tpl" },
  },
  'defaults="channel=beta"; compile -> link; lint -> sign; page -> index',
);

/** Resolves once the second release has built all, and has itself found all of it up to date. */
async function builtBySecond(rig, options = { env: { CC: "gcc" } }) {
  for (const name of ["main.c", "link.ld", "lint.rc", "notes.md", "pages/a", "pages/b", "index.tpl"])
    rig.write(name, "one\n");
  rig.write("sign.env", "SIGNER=sam\nSIGNING_KEY=one\n");
  assert.equal((await ranBy(rig, SECOND.startPlan(rig, BUILDS, [], options))).length, 7);
  assert.deepEqual(await ranBy(rig, SECOND.startPlan(rig, BUILDS, [], options)), []);
  return (...args) => ranBy(rig, rig.start(["run", ...args], options));
}

for (const [place, Folder] of Object.entries({ "a plain folder": Rig, "a repository": Project })) {
  test(`what the second release built in ${place} is up to date until a source changes`, SECOND.needed, async (t) => {
    const rig = new Folder(t);
    const run = await builtBySecond(rig);
    assert.deepEqual(await run(), []);
    for (const [source, expected] of [
      // It takes the output of a node that only the second release has run.
      ["link.ld", ["link"]],
      ["main.c", ["compile", "link"]],
      ["lint.rc", ["lint", "sign"]],
      ["pages/b", ["index", "page[pages/b]"]],
    ]) {
      rig.write(source, "two\n");
      assert.deepEqual(await run(), expected, source);
    }
    assert.equal(rig.read("app"), "3\ntwo\n");
    assert.deepEqual(await run(), []);
  });
}

test("a success of the second release does not count for other values or variables", SECOND.needed, async (t) => {
  const rig = new Rig(t);
  await builtBySecond(rig);
  // A dry run leaves the old records as they are, so each change is held against them.
  const due = async (args = [], CC = "gcc") => {
    const { nodes } = JSON.parse((await rig.tea(["run", "-n", "--json", ...args], { env: { CC } })).stdout);
    return ["compile", "link", "lint", "sign"].filter((name) => !nodes.find(({ id }) => id === name).up_to_date);
  };
  assert.deepEqual(await due(), []);
  assert.deepEqual(await due(["--set", "channel=stable"]), ["sign"]);
  assert.deepEqual(await due([], "clang"), ["sign"]);
  rig.write("plan.dot", BUILDS.replace("ARCH=arm", "ARCH=x86"));
  assert.deepEqual(await due(), ["sign"]);
  rig.write("plan.dot", BUILDS);
  rig.write("sign.env", "SIGNER=kim\nSIGNING_KEY=one\n");
  rig.write("app", "patched\n");
  assert.deepEqual(await due(), ["link", "sign"]);
});

test("a resume keeps what the second release ran or found up to date", SECOND.needed, async (t) => {
  const rig = new Rig(t);
  const options = { env: { CC: "gcc" } };
  const run = await builtBySecond(rig);
  rig.write("lint.rc", "two\n");
  const ship = `ship [command="echo ship >> $RIG/ran; test -e ok"]; {link sign index} -> ship`;
  assert.equal((await SECOND.startPlan(rig, BUILDS.replace(/}\n$/, `${ship} }`), [], options).done).code, 1);
  rig.write("ok", "");
  assert.deepEqual(await ranBy(rig, rig.start(["resume"], options)), ["ship"]);
  assert.deepEqual(await run(), ["ship"]);
});

test("unfinished tasks of the second release repeat no step", SECOND.needed, async (t) => {
  const rig = new Project(t);
  const check = 'test -e "$RIG/ok"';
  const nodes = {
    plain: { command: NOTED, test: check, env: "MODE=fast" },
    boxed: { command: `${NOTED}; echo {{ word }} >> shared.txt`, test: check, sandbox: "worktree" },
    sourced: { command: `${NOTED}; touch made`, test: check, sandbox: "worktree", sources: "story.md" },
  };
  rig.write("story.md", "Make it\n");
  rig.commit();
  const alone = taskWords({ command: step("alone", "touch new"), test: check, sandbox: "worktree" });
  assert.equal((await SECOND.startPlan(rig, dot(nodes), ["--set", "word=two"]).done).code, 1);
  assert.equal((await SECOND.start(rig, alone).done).code, 1);
  assert.deepEqual(rig.ran().sort(), ["alone", "boxed", "plain", "sourced"]);
  assert.equal(rig.worktrees().length, 3);

  rig.write("../ok", "");
  assert.deepEqual(await ranBy(rig, rig.start(["resume"])), []);
  assert.deepEqual(await ranBy(rig, rig.start(alone)), []);
  assert.deepEqual(
    [rig.read("shared.txt"), rig.exists("made"), rig.exists("new"), rig.worktrees(), rig.git("branch")],
    ["one\ntwo\n", true, true, [], "* main"],
  );
});

test("a task that the second release merged is up to date only where the merge is", SECOND.needed, async (t) => {
  const rig = new Project(t);
  const plan = dot({
    story: { command: `${NOTED}; touch made`, test: "true", sandbox: "worktree", sources: "shared.txt" },
  });
  rig.git("switch", "-qc", "topic");
  assert.deepEqual(await ranBy(rig, SECOND.startPlan(rig, plan)), ["story"]);
  assert.deepEqual(await ranBy(rig, rig.start(["run"])), []);
  rig.git("switch", "-q", "main");
  assert.deepEqual(await ranBy(rig, rig.start(["run"])), ["story"]);
  assert.ok(rig.exists("made"));
});

test("tests that the second release ran or began against a service stay up to date", SECOND.needed, async (t) => {
  const rig = new Rig(t);
  rig.write("cases.txt", "one\n");
  const check = { command: HELD, sources: "cases.txt", env: "SEED=1" };
  const nodes = { api: { service: true, command: "sleep 600" }, seen: check, unseen: check, live: check };
  rig.finish("seen");
  const old = SECOND.startPlan(rig, dot(nodes, "api -> seen -> {unseen live}"));
  await rig.started("unseen", "live");
  await kill(old);
  rig.finish("unseen");
  await rig.nodeIs("unseen", "succeeded");

  const resumed = rig.start(["resume"]);
  await until(() => /adopted/.test(resumed.stderr));
  rig.finish("live");
  assert.equal((await resumed.done).code, 0);
  assert.deepEqual(rig.ran().sort(), ["live", "seen", "unseen"]);
  assert.deepEqual(await ranBy(rig, rig.start(["run"])), []);
});

test("a test that the second release ran is run again once its service changes", SECOND.needed, async (t) => {
  const rig = new Rig(t);
  rig.write("cases.txt", "one\n");
  const planWith = (command) =>
    dot({ api: { service: true, command }, check: { command: NOTED, sources: "cases.txt" } }, "api -> check");
  assert.deepEqual(await ranBy(rig, SECOND.startPlan(rig, planWith("sleep 600"))), ["check"]);
  assert.deepEqual(await ranBy(rig, rig.start(["run"])), []);
  assert.deepEqual(await ranBy(rig, rig.startPlan(planWith("sleep 601"))), ["check"]);
});
