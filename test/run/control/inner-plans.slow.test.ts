import assert from "node:assert/strict";
import { test } from "node:test";
import { dot, HELD, NOTED, Rig, until } from "../../rig.ts";

const DOCS = { plan: "docs/plan.dot" };

test("an inner plan runs in its folder with its own names, and a resume follows an edit to it", async (t) => {
  const rig = new Rig(t);
  const inner = (word: string, last: string) =>
    dot(
      {
        build: `${NOTED}; echo from=inner >> "$TEA_OUTPUT"`,
        use: { command: `${NOTED}; echo {{ build.from }} {{ word }} {{ label }} $KEY > seen`, dotenv: "vars" },
        last,
      },
      `defaults="word=${word}"; build -> use -> last`,
    );
  rig.write("docs/vars", "KEY=value\n");
  rig.write("docs/plan.dot", inner("one", "exit 3"));
  const after = `${NOTED}; echo {{ build.from }} {{ docs/build.from }} > seen`;
  const plan = dot(
    { build: `${NOTED}; echo from=outer >> "$TEA_OUTPUT"`, docs: DOCS, after },
    "build -> docs -> after",
  );
  assert.equal((await rig.runPlan(plan)).code, 1);
  assert.equal(rig.read("docs/seen"), "inner one use value\n");

  rig.write("docs/plan.dot", inner("two", NOTED));
  assert.equal((await rig.tea(["resume"])).code, 0);
  assert.deepEqual(rig.ran(), ["build", "docs/build", "docs/use", "docs/use", "docs/last", "after"]);
  assert.deepEqual([rig.read("docs/seen"), rig.read("seen")], ["inner two use value\n", "outer inner\n"]);

  assert.equal((await rig.tea(["resume", "--from", "docs"])).code, 0);
  assert.deepEqual(rig.ran().slice(6), ["docs/build", "docs/use", "docs/last", "after"]);
  assert.match((await rig.tea(["run", "-n"])).stdout, /Plans inside: docs \(docs\/plan.dot\).*docs\/use.*cwd=docs/s);
  assert.match((await rig.tea(["graph", "plan.dot", "--format", "dot"])).stdout, /end of docs\/plan.dot/);
  await rig.assertNothingLeft();
});

test("an inner node is up to date by the outputs and defaults of its own file", async (t) => {
  const rig = new Rig(t);
  const use = { command: `${NOTED}; echo {{ pick.value }}`, sources: "{{ name }}.txt" };
  const pick = { command: 'echo "value=$(cat value)" >> "$TEA_OUTPUT"; touch done', generates: "done" };
  rig.write("docs/plan.dot", dot({ pick, use }, 'defaults="name=page"; pick -> use'));
  const runsAfter = async (file: string, text: string) => {
    rig.write(file, text);
    assert.equal((await rig.runPlan(dot({ docs: DOCS }))).code, 0);
    return rig.ran().length;
  };
  rig.write("docs/value", "1");
  assert.deepEqual(
    [
      await runsAfter("docs/page.txt", "1"),
      await runsAfter("page.txt", "not its own"),
      await runsAfter("docs/value", "2"),
      await runsAfter("docs/page.txt", "2"),
    ],
    [1, 1, 2, 3],
  );
});

test("logs, retry, skip and cancel take a whole plan", async (t) => {
  const rig = new Rig(t);
  rig.write("a.dot", dot({ one: `${NOTED}; echo first`, two: HELD, three: NOTED }, "one -> two -> three"));
  rig.write("b.dot", dot({ one: NOTED, two: NOTED }));
  const run = rig.startPlan(dot({ a: { plan: "a.dot" }, b: { plan: "b.dot" } }, "a -> b"));
  await until(() => rig.ran().includes("a/two"));
  assert.match((await rig.tea(["logs", "a"])).stdout, /^==> a\/one <==\nfirst\n==> a\/two <==\n/);
  assert.match((await rig.tea(["skip", "a"])).stderr, /"a\/two" is running/);
  assert.equal((await rig.tea(["skip", "b"])).code, 0);
  assert.equal((await rig.tea(["retry", "a"])).code, 0);
  await until(() => rig.ran().length === 4);
  assert.equal((await rig.tea(["cancel", "a"])).code, 0);
  await run.done;
  const { nodes } = await rig.status();
  assert.deepEqual(
    ["a/one", "a/two", "a/three", "b/one", "b/two"].map((id) => nodes[id].status),
    ["succeeded", "cancelled", "cancelled", "skipped", "skipped"],
  );
  assert.deepEqual(rig.ran(), ["a/one", "a/two", "a/one", "a/two"]);
  await rig.assertNothingLeft();
});

test("on works inside a plan and out of one", async (t) => {
  const rig = new Rig(t);
  rig.write("docs/plan.dot", dot({ a: "exit 1", b: NOTED, mend: NOTED }, "a -> b; a -> mend [on=failure]"));
  const run = await rig.runPlan(
    dot({ docs: DOCS, save: NOTED, next: NOTED }, "docs -> save [on=failure]; docs -> next"),
  );
  assert.deepEqual([run.code, rig.ran()], [1, ["docs/mend", "save"]]);
});

test("on leads into a plan, which then runs whole or not at all", async (t) => {
  const rig = new Rig(t);
  const inner = { begin: { shape: "point" }, a: NOTED, b: NOTED, mend: NOTED };
  rig.write("docs/plan.dot", dot(inner, "begin -> a -> b; a -> mend [on=failure]"));
  const after = (first) => rig.runPlan(dot({ first, docs: DOCS }, "first -> docs [on=failure]"));
  assert.deepEqual([(await after(NOTED)).code, rig.ran()], [0, ["first"]]);
  assert.deepEqual([(await after("exit 1")).code, rig.ran()], [1, ["first", "docs/a", "docs/b"]]);
});
