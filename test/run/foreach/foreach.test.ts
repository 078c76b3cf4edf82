import assert from "node:assert/strict";
import { test } from "node:test";
import { dot, HELD, NOTED, Rig } from "../../rig.ts";

const statuses = ({ nodes }) => Object.fromEntries(Object.values(nodes).map(({ id, status }) => [id, status]));

test("files and outputs are listed in their turn, and an item stays text", async (t) => {
  const rig = new Rig(t);
  const odd = "$(touch bad) 'x'; {{ id }}";
  rig.write("list", `items=${JSON.stringify([odd, 7, 7])}\nnone=\n`);
  const plan = dot(
    {
      scan: 'cat list > "$TEA_OUTPUT"; touch a.md b.md skip.md',
      file: { foreach: "f=*.md !skip.md", command: 'echo "name={{ f }}" > "$TEA_OUTPUT"' },
      pair: { foreach: "f=*.md !skip.md", command: "echo {{ file.name }} > {{ f }}.out" },
      item: { foreach: "x={{ scan.items }}", command: "echo {{ x }} >> items" },
      none: { foreach: "x={{ scan.none }}", command: "touch bad" },
      spare: { foreach: "x=*.txt", allow_empty: "true", command: "touch bad" },
      last: "echo {{ file.name }} {{ none.name }} > all",
    },
    "scan -> {file item none spare} -> last; file -> pair",
  );
  const run = await rig.runPlan(plan);
  assert.equal(run.code, 0, run.stderr);
  const ids = ["scan", "file[a.md]", "file[b.md]", "pair[a.md]", "pair[b.md]", `item[${odd}]`, "item[7]"];
  assert.deepEqual(Object.keys(statuses(run)), [...ids, "none", "spare", "last"]);
  assert.deepEqual(rig.read("items").trim().split("\n").sort(), [odd, "7"]);
  assert.deepEqual(
    [rig.read("b.md.out"), rig.read("all"), rig.exists("bad")],
    ["b.md\n", '["a.md","b.md"] []\n', false],
  );
});

test("a glob without a match fails, and a resume runs only what needs it", async (t) => {
  const rig = new Rig(t);
  const plan = (foreach) =>
    dot({ each: { foreach, command: `${NOTED}; test -s {{ f }}` }, last: NOTED }, "each -> last");
  const first = await rig.runPlan(plan("f=*.md"));
  assert.deepEqual(statuses(first), { each: "failed", last: "skipped" });
  assert.match(first.nodes.each.error, /"\*\.md" matches no file/);
  const resume = async (code, ...args) => {
    const before = rig.ran().length;
    const result = await rig.tea(["resume", ...args]);
    assert.equal(result.code, code, result.stderr);
    return rig.ran().slice(before).sort();
  };
  rig.write("a.md", "a");
  rig.write("b.md", "");
  assert.deepEqual(await resume(1), ["each[a.md]", "each[b.md]"]);
  for (const name of ["b.md", "c.md"]) rig.write(name, "text");
  assert.deepEqual(await resume(0), ["each[b.md]", "last"]);
  assert.deepEqual(await resume(0, "--from", "each"), ["each[a.md]", "each[b.md]", "each[c.md]", "last"]);
  rig.write("d.txt", "d");
  rig.write("plan.dot", plan("f=*.md *.txt"));
  assert.deepEqual(await resume(0), ["each[d.txt]", "last"]);
});

test("instances pair up, outlive their controller, and are not repeated", async (t) => {
  const rig = new Rig(t);
  for (const name of ["a.md", "b.md"]) rig.write(name, "");
  const plan = dot(
    { one: { foreach: "f=*.md", command: HELD }, two: { foreach: "f=*.md", command: HELD } },
    "one -> two",
  );
  await rig.crashOnce(plan, ["one[a.md]", "one[b.md]"], ["--schedule", "eager"]);
  rig.finish("one[a.md]");
  const resumed = rig.start(["resume"]);
  await rig.started("two[a.md]");
  for (const node of ["two[a.md]", "one[b.md]", "two[b.md]"]) rig.finish(node);
  assert.equal((await resumed.done).code, 0);
  assert.deepEqual(rig.ran().sort(), ["one[a.md]", "one[b.md]", "two[a.md]", "two[b.md]"]);
});

test("a live run retries one instance, and lists again after the node that made the list", async (t) => {
  const rig = new Rig(t);
  rig.write("list", "x=a b\n");
  const each = { foreach: "x={{ scan.x }}", command: `${NOTED}; test {{ x }} != b || test -e ok` };
  const plan = dot({ scan: 'cat list > "$TEA_OUTPUT"', each, long: HELD }, "scan -> each");
  const run = rig.startPlan(plan, ["--schedule", "eager"]);
  await rig.started("long", "each[a]", "each[b]");
  await rig.nodeIs("each[b]", "failed");
  rig.write("ok", "");
  assert.equal((await rig.tea(["retry", "each[b]"])).code, 0);
  await rig.nodeIs("each[b]", "succeeded");
  assert.deepEqual(rig.ran().sort(), ["each[a]", "each[b]", "each[b]", "long"]);
  rig.write("list", "x=c\n");
  assert.equal((await rig.tea(["retry", "scan"])).code, 0);
  await rig.started("each[c]");
  rig.finish("long");
  assert.deepEqual(statuses(await run.done), { scan: "succeeded", "each[c]": "succeeded", long: "succeeded" });
  assert.deepEqual(rig.ran().slice(4), ["each[c]"]);
});
