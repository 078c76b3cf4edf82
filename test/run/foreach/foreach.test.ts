import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { test } from "node:test";
import { dot, HELD, NOTED, Rig, until } from "../../rig.ts";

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

test("each story is a prompt and a folder of its own, also in an inner plan, and displays fold them", async (t) => {
  const rig = new Rig(t);
  for (const name of ["a", "b"]) rig.write(`sub/stories/${name}/story.md`, `Do ${name} in {{ s }}`);
  const story = {
    foreach: "s=stories/*/",
    cwd: "{{ s }}",
    prompt_file: "{{ s }}/story.md",
    agent: "cat > got",
    test: "test -s got",
  };
  rig.write("sub/plan.dot", dot({ story, fixed: { foreach: "n=1,2", command: "echo out {{ n }}" } }));
  const run = await rig.runPlan(dot({ sub: { plan: "sub/plan.dot" } }));
  assert.equal(run.code, 0, run.stderr);
  assert.match(rig.read("sub/stories/b/got"), /Do b in stories\/b/);
  assert.deepEqual(run.nodes["sub/fixed[2]"].instance, { of: "sub/fixed", values: { n: "2" } });
  assert.match((await rig.tea(["status"])).stdout, /sub\/story\[…\] × 2 +1 +succeeded/);
  assert.match((await rig.tea(["status", "--all"])).stdout, /story\[stories\/a\]/);
  assert.match((await rig.tea(["logs", "sub/fixed"])).stdout, /fixed\[1\] <==.*out 1.*fixed\[2\] <==.*out 2/s);
  assert.match((await rig.tea(["run", "-n"])).stdout, /foreach=s=stories.*n=2/s);
  rig.write("sub/stories/a/story.md", "Do more");
  assert.equal((await rig.tea(["resume"])).code, 0);
  const { nodes } = JSON.parse((await rig.tea(["status", "--json"])).stdout);
  assert.deepEqual(
    nodes.map(({ attempts }) => attempts),
    [2, 1, 1, 1],
  );
});

test("retry, cancel and skip take the whole node", async (t) => {
  const rig = new Rig(t);
  const plan = dot({ each: { foreach: "x=a,b", command: HELD }, long: HELD, last: NOTED }, "each -> last");
  const run = rig.startPlan(plan, ["--schedule", "eager"]);
  await rig.started("each[a]", "each[b]", "long");
  assert.equal((await rig.tea(["retry", "each"])).code, 0);
  await until(() => rig.ran().length === 5);
  for (const command of ["cancel", "skip"]) assert.equal((await rig.tea([command, "each"])).code, 0);
  rig.finish("long");
  const expected = { "each[a]": "skipped", "each[b]": "skipped", long: "succeeded", last: "succeeded" };
  assert.deepEqual(statuses(await run.done), expected);
});

test("instances are up to date one by one", async (t) => {
  const rig = new Rig(t);
  for (const name of ["a.in", "b.in"]) rig.write(name, name);
  const build = {
    foreach: "f=*.in",
    sources: "{{ f }}",
    generates: "{{ f }}.out",
    command: `${NOTED}; cp {{ f }} {{ f }}.out`,
  };
  const plan = dot({ build, all: { sources: "plan.dot", command: NOTED } }, "build -> all");
  const ranAfter = async (change) => {
    const before = rig.ran().length;
    change();
    assert.equal((await rig.runPlan(plan)).code, 0);
    return rig.ran().slice(before).sort();
  };
  assert.equal((await ranAfter(() => {})).length, 3);
  assert.deepEqual(await ranAfter(() => {}), []);
  assert.deepEqual(await ranAfter(() => rig.write("b.in", "new")), ["all", "build[b.in]"]);
  assert.deepEqual(await ranAfter(() => rmSync(rig.path("a.in"))), ["all"]);
});

test("each instance has its own teardown, and an edge on failure follows any of them", async (t) => {
  const rig = new Rig(t);
  for (const name of ["a.md", "b.md"]) rig.write(name, "");
  const each = { foreach: "f=*.md", command: "test {{ f }} = a.md", teardown: "touch {{ f }}.down" };
  const run = await rig.runPlan(dot({ each, save: NOTED }, "each -> save [on=failure]"));
  assert.deepEqual([run.code, rig.ran(), rig.exists("a.md.down"), rig.exists("b.md.down")], [1, ["save"], true, true]);
});

test("values stay as they are written, in a list, a range, a glob and a YAML file", async (t) => {
  const rig = new Rig(t);
  for (const folder of ["(shop)", "shop", "[id]"]) rig.write(`app/${folder}/a.page`, "");
  rig.write("values.yaml", "version: 1.10\nzip: 01234\ncountry: NO\nlist: [3.1, 3.10]\ndeep: { on: true, n: 0.50 }\n");
  const lists = ["{{ json }}", "{{ list }}", "s{09..11}", "app/(shop)/*.page app/[id]/*.page"];
  const nodes = Object.fromEntries(lists.map((list, id) => [id, { foreach: `x=${list}`, command: "true" }]));
  const plan = dot({ ...nodes, show: "echo {{ version }} {{ zip }} {{ country }} > got" });
  const { result } = await rig.runPlan(plan, ["--input", "@values.yaml", "--set", "json=[3.1, 3.10, 1e3]"]);
  assert.equal(
    result.nodes.map(({ id }) => id).join(" "),
    "0[3.1] 0[3.10] 0[1e3] 1[3.1] 1[3.10] 2[s09] 2[s10] 2[s11] 3[app/(shop)/a.page] 3[app/[id]/a.page] show",
  );
  assert.equal(rig.read("got"), "1.10 01234 NO\n");
});

test("a number of --input keeps its spelling at any depth, in JSON and in YAML", async (t) => {
  const rig = new Rig(t);
  const plan = dot({ a: { foreach: "py={{ all }}", command: "echo {{ py }} {{ deep }} >> said" } });
  rig.write("in.json", '{"all": [3.1, 3.10], "deep": {"v": 1.10, "zip": "01234", "land": "NO"}}');
  rig.write("in.yaml", "all: [3.1, 3.10]\ndeep: { v: 1.10, zip: 01234, land: NO }");
  for (const file of ["@in.json", "@in.yaml"]) {
    rig.write("said", "");
    await rig.runPlan(plan, ["-j", "1", "--input", file]);
    const deep = '{"v":1.10,"zip":"01234","land":"NO"}';
    assert.equal(rig.read("said"), `3.1 ${deep}\n3.10 ${deep}\n`);
  }
});

test("a placeholder without a value in env is refused, unless it is an item", async (t) => {
  const rig = new Rig(t);
  const node = { env: "WHO='a {{ name }}'", command: "true" };
  const { code, stderr } = await rig.runPlan(dot({ a: node }));
  assert.deepEqual([code, /name }} has no value/.test(stderr)], [2, true]);
  assert.equal((await rig.runPlan(dot({ a: { ...node, foreach: "name=x" } }))).code, 0);
});
