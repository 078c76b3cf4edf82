import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { test } from "node:test";
import { dot, HELD, NOTED, Rig, until } from "../rig.ts";

function watching(rig: Rig, plan: string) {
  rig.write("plan.dot", plan);
  const tea = rig.start(["run", "--watch"]);
  const count = () => tea.stderr.split("Watching for changes").length - 1;
  let seen = 0;
  /** The nodes that run between `change` and the next rest. */
  const after = async (change: () => unknown) => {
    const before = seen === 0 ? 0 : rig.ran().length;
    await change();
    await until(() => count() > seen, "the watch to rest");
    seen++;
    return rig.ran().slice(before).sort();
  };
  return { tea, after };
}

test("a change runs what it affects, and generated files wake nothing", async (t) => {
  const rig = new Rig(t);
  rig.write("src/a.txt", "1");
  const build = { command: `${NOTED}; cat src/*.txt > src/out.gen`, sources: "src/**", generates: "src/*.gen" };
  const other = { command: NOTED, sources: "later/deep/*.md" };
  const { tea, after } = watching(rig, dot({ build, check: NOTED, other, plain: NOTED }, "build -> check"));
  assert.deepEqual(await after(() => {}), ["build", "check", "other", "plain"]);
  assert.deepEqual(await after(() => rig.write("src/b.txt", "2")), ["build", "check"]);
  const both = () => [rig.write("src/out.gen", "by hand"), rig.write("later/deep/new.md", "")];
  assert.deepEqual(await after(both), ["other"]);
  assert.deepEqual(await after(() => rmSync(rig.path("src/a.txt"))), ["build", "check"]);
  assert.deepEqual(tea.stderr.match(/(?<=Changed: ).*/g), ["src/b.txt", "later/deep/new.md", "src/a.txt"]);
  tea.child.kill("SIGINT");
  assert.equal((await tea.done).code, 130);
  await rig.assertNothingLeft();
});

test("a broken inner plan is shown, and its repair starts a run", async (t) => {
  const rig = new Rig(t);
  rig.write("docs/plan.dot", dot({ a: "exit 1" }));
  const { tea, after } = watching(rig, dot({ docs: { plan: "docs/plan.dot" } }));
  await after(() => {});
  assert.deepEqual(await after(() => rig.write("docs/plan.dot", "digraph { a -> }")), []);
  assert.match(tea.stderr, /No node has sources.*docs\/plan.dot:1:\d+: error/s);
  assert.deepEqual(await after(() => rig.write("docs/plan.dot", dot({ a: NOTED }))), ["docs/a"]);
  tea.child.kill("SIGTERM");
  assert.equal((await tea.done).code, 143);
});

test("a change during a run is not lost, and Ctrl-C in the next leaves nothing running", async (t) => {
  const rig = new Rig(t);
  rig.write("input", "1");
  const command = `if [ "$(cat input)" = 1 ]; then echo 2 > input; else ${HELD}; fi`;
  const { tea } = watching(rig, dot({ a: { command, sources: "input" } }));
  await rig.started("a");
  assert.match(tea.stderr, /Changed: input/);
  tea.child.kill("SIGINT");
  assert.equal((await tea.done).code, 130);
  await rig.assertNothingLeft();
});

test("--watch is refused where no second run could follow", async (t) => {
  const rig = new Rig(t);
  assert.match((await rig.tea(["run", "--from-dot", "-", "--watch"], { input: "" })).stderr, /needs a plan in a file/);
  assert.match((await rig.tea(["run", "plan.dot", "--watch", "--detach"])).stderr, /cannot be used with/);
});

test("the instances of a list of files are watched, and so is the list", async (t) => {
  const rig = new Rig(t);
  rig.write("pages/a.md", "1");
  rig.write("note", "1");
  const page = { command: NOTED, foreach: "file=pages/*.md", sources: "{{ file }}" };
  const { tea, after } = watching(rig, dot({ page, other: { command: NOTED, sources: "note" } }));
  assert.deepEqual(await after(() => {}), ["other", "page[pages/a.md]"]);
  assert.deepEqual(await after(() => rig.write("pages/b.md", "1")), ["page[pages/b.md]"]);
  assert.deepEqual(await after(() => rig.write("note", "2")), ["other"]);
  assert.deepEqual(await after(() => rig.write("pages/a.md", "2")), ["page[pages/a.md]"]);
  tea.child.kill("SIGINT");
  await tea.done;
});

test("a service comes down before what it needs is built again", async (t) => {
  const rig = new Rig(t);
  rig.write("input", "1");
  const server = { command: `${NOTED}; echo up; sleep 600`, service: true, ready_log: "up", teardown: NOTED };
  const { tea } = watching(rig, dot({ build: { command: NOTED, sources: "input" }, server }, "build -> server"));
  await rig.started("server");
  rig.write("input", "2");
  await until(() => rig.ran().length === 5, "the second server");
  tea.child.kill("SIGINT");
  assert.equal((await tea.done).code, 130);
  assert.deepEqual(
    rig.ran().map((id) => id.replace(":teardown", "")),
    ["build", "server", "server", "build", "server", "server"],
  );
  await rig.assertNothingLeft();
});

test("a node that writes its own sources does not wake the watch for ever", async (t) => {
  const rig = new Rig(t);
  rig.write("src/a.txt", "1");
  const { tea, after } = watching(rig, dot({ a: { command: `${NOTED}; echo more >> src/log`, sources: "src" } }));
  assert.deepEqual(await after(() => {}), ["a", "a", "a", "a", "a"]);
  assert.match(tea.stderr, /Each of the last 5 runs ended with changed sources, now src\/log/);
  tea.child.kill("SIGINT");
  assert.equal((await tea.done).code, 130);
});
