import assert from "node:assert/strict";
import { test } from "node:test";
import { Rig } from "../../rig.ts";
import { assertFaults, many, read } from "../reading.ts";

test("another tool's attribute gets tea's way to say it, in any spelling", () => {
  for (const [name, words] of [
    ["depends_on", /as an edge/],
    ["dependsOn", /as an edge/],
    ["needs", /as an edge/],
    ["max_retries", /retries=N/],
    ['"continue-on-error"', /allow_failure=true/],
    ['"timeout-minutes"', /timeout="30m"/],
    ["trigger_rule", /always=true/],
    ["ENV_VARS", /env="STAGE/],
    ["if", /when=/],
    ["dir", /Graphviz's.*cwd=/],
    ["colour", /Graphviz's color/],
    ["frobnicate", /It is ignored/],
  ])
    assertFaults(read(`a [command=x, ${name}=web]`).warnings, [name, words]);
  assertFaults(read('a [command=x, image="node:20"] b [command=x, image="b.png"]').warnings, ["image", /docker run/]);
  assertFaults(read("a [run=make]").errors, ["a [", /nothing to run.*"run".*command=/]);
});

test("an unknown attribute warns wherever it stands, and once for its name", () => {
  const body = `one=1 graph [two=2] node [command=x, three=3] edge [four=4] subgraph s { five=5 a } {a b} [six=6]
    a -> b [condition="outcome=fail"] start [seven=7] ${many(30, (index) => `n${index} [needs=a]`)}`;
  assertFaults(
    read(body).warnings,
    ...["one", "two", "three", "four", "five", "six"].map((name) => [name, /Unknown attribute/]),
    ["condition", /on=failure or on=always/],
    ["seven", /Unknown attribute/],
    ["needs", /written 30 times/],
  );
});

test("tea's own attribute warns where it does nothing", () => {
  for (const [body, at, words] of [
    ["a [command=x] end [always=true]", "always", /"end", which is a marker/],
    ["a [command=x] node [timeout=5]", "timeout", /default timeout reaches no node/],
    ["a [command=x] { node [retries=1] start }", "retries", /default retries reaches no node/],
    ["a [command=x] a [command=y]", "command=x", /given another later/],
    ["a [command=x, retry_delay=5]", "retry_delay", /has no retries/],
    ["a [command=x, agent=y]", "agent", /not a task.*prompt/],
    ["a [approve=Go, test=y]", "test", /only asks a question/],
    ['a [command=x, executor=local, slurm="-c 2"]', "slurm", /executor=local/],
    ["a [command=x, pools=db]", "pools", /on a node/],
    ['pools="a=1" pools="b=1" a [command=x, pool=b]', 'pools="a', /others follow/],
    ['a [command=x, slurm="-p {{ queue }}"]', "{{", /not filled in/],
  ])
    assertFaults(read(body).warnings, [at, words]);
});

test("what is only inherited, repeated, or of use to another node is passed over", () => {
  const body = `node [timeout=5, agent=y, retry_delay=1] start a [command=x] a [command=x] gate [approve=Go]
    b, end [retries=1] b [command=x] c, d [command=x] d [command=y]`;
  assertFaults(read(body).warnings);
});

test("-q hides only the warnings that change nothing", async (t) => {
  const rig = new Rig(t);
  rig.write("plan.dot", 'digraph {\na [owner=me]\na [command="echo {{ target }}"]\na [needs=b]\n}');
  const warned = async (...flags) =>
    (await rig.tea(["run", "plan.dot", "--dot-dry-run", ...flags])).stderr.match(/(?<=^plan.dot:)\d/gm);
  assert.deepEqual(await warned("-q"), ["3", "4"]);
  assert.deepEqual(await warned(), ["3", "4", "2"]);
});
