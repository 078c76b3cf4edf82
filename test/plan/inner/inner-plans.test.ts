import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { type TestContext, test } from "node:test";
import { jobsOf } from "../../../src/plan/plan.ts";
import { readPlan } from "../../../src/plan/read-plan.ts";
import { selectionOf } from "../../../src/plan/selection.ts";
import { lineAndColumn } from "../../../src/text/diagnostic.ts";
import { assertFaults, many, phaseIds } from "../reading.ts";

function project(t: TestContext, files: Record<string, string>) {
  const directory = mkdtempSync(join(tmpdir(), "tea-inner-"));
  t.after(() => rmSync(directory, { recursive: true }));
  const write = (name: string, body: string) => {
    const source = { name: join(directory, name), text: `digraph {\n${body}\n}\n` };
    mkdirSync(dirname(source.name), { recursive: true });
    writeFileSync(source.name, source.text);
    return source;
  };
  for (const [name, body] of Object.entries(files)) write(name, body);
  const read = (body: string) => readPlan(write("plan.dot", body), { input: {}, missingWork: "error", directory });
  const planOf = (body: string) => {
    const { plan, errors, warnings } = read(body);
    assert.deepEqual([...errors, ...warnings], []);
    return plan ?? assert.fail();
  };
  return { directory, read, planOf };
}

const DOCS = { "docs/plan.dot": "node [command=x]; build -> check; lint [cwd=src]" };
const AROUND = 'a [command=x]; docs [plan="docs/plan.dot"]; z [command=x]; a -> docs -> z';

test("inner nodes take the place of their node, in the phases of the whole", (t) => {
  const plan = project(t, DOCS).planOf(AROUND);
  assert.deepEqual(phaseIds(plan), [["a"], ["docs/build", "docs/lint"], ["docs/check"], ["z"]]);
  assert.deepEqual(
    jobsOf(plan).map(({ work }) => work.cwd),
    [undefined, "docs", "docs", "docs/src", undefined],
  );
});

test("plans nest, and one file may be named twice", (t) => {
  const { planOf } = project(t, { "a/p.dot": 'in [plan="../b/p.dot"]', "b/p.dot": "job [command=x]" });
  const jobs = jobsOf(planOf('node [plan="a/p.dot"]; one -> two -> own; own [command=x]'));
  assert.deepEqual(
    jobs.map(({ id, phase, work, origin }) => [id, phase, work.cwd, work.plan, origin?.file]),
    [
      ["one/in/job", 1, "b", undefined, "b/p.dot"],
      ["two/in/job", 2, "b", undefined, "b/p.dot"],
      ["own", 3, undefined, undefined, undefined],
    ],
  );
});

test("a name may stand for a whole plan", (t) => {
  const plan = project(t, DOCS).planOf(AROUND);
  assert.deepEqual(selectionOf(plan, { names: ["docs"] }).deselected, ["z"]);
  assert.deepEqual(selectionOf(plan, { names: ["docs/build"] }).deselected, ["docs/check", "docs/lint", "z"]);
  assert.deepEqual(selectionOf(plan, { names: [], skip: ["docs"] }).deselected, [
    "docs/build",
    "docs/check",
    "docs/lint",
  ]);
  assert.deepEqual(selectionOf(plan, { names: ["docs"], skip: ["docs/lint"] }).deselected, ["docs/lint", "z"]);
  assert.deepEqual(selectionOf(plan, { names: [], start: { from: "docs" } }).deselected, ["a"]);
  assert.throws(() => selectionOf(plan, { names: ["docs"], skip: ["docs"] }), /--skip leaves out/);
});

test("a pool is shared, with the outer size or else the smallest", (t) => {
  const inner = (size: number) => `pools="db=${size} gpu=${size}"; a [command=x, pool=db]; b [command=x, pool=gpu]`;
  const { planOf } = project(t, { "a.dot": inner(2), "b.dot": inner(3) });
  assert.deepEqual(planOf('pools="db=5"; a [plan="a.dot"]; b [plan="b.dot"]').pools, [
    { name: "db", size: 5 },
    { name: "gpu", size: 2 },
  ]);
});

test("a fault names the inner file and its line, once", (t) => {
  const { read, directory } = project(t, { "d/p.dot": "\na [command=x, timeout=soon]", "empty.dot": "" });
  const { errors, plan } = read('node [plan="d/p.dot"]; one; two');
  assertFaults(errors, ["soon", /not a duration/]);
  const place = errors[0]?.place ?? assert.fail();
  assert.deepEqual([plan, place.source.name, lineAndColumn(place).line], [undefined, join(directory, "d/p.dot"), 3]);
  assertFaults(read('a [plan="empty.dot"]').errors, ['"empty.dot"', /empty\.dot: The plan has nothing to run/]);
  assertFaults(read('a [plan="gone.dot"]').errors, ['"gone.dot"', /Cannot read .*gone\.dot/]);
  assertFaults(read('a [plan="flow.yaml"]').errors, ['"flow.yaml"', /is a workflow/]);
});

test("a circle is refused by its path, through a link too", (t) => {
  const { read, directory } = project(t, { "a.dot": 'x [plan="b.dot"]', "b.dot": 'x [plan="a.dot"]' });
  assertFaults(read('x [plan="a.dot"]').errors, ['"a.dot"', /circle: \S+a\.dot -> \S+b\.dot -> \S+a\.dot \|/]);
  symlinkSync(".", join(directory, "here"));
  assertFaults(read('x [plan="here/plan.dot"]').errors, ['"here', /circle: \S+plan\.dot -> \S+here\/plan\.dot \|/]);
});

test("the limit on nodes holds for the whole", (t) => {
  const { read } = project(t, { "many.dot": `node [command=x]; ${many(1000, (index) => `n${index}`)}` });
  const { errors } = read(`node [plan="many.dot"]; ${many(101, (index) => `p${index}`)}`);
  assertFaults(errors, ['"many.dot"', /"p99", there are more than 100,000 nodes/]);
});

test("what makes no sense on a plan is refused, and what it only inherits is passed over", (t) => {
  const { read, planOf } = project(t, DOCS);
  assertFaults(
    read('docs [plan="docs/plan.dot", command=x, cwd=y, slots=2, env="A={{ id }}"]').errors,
    ["command", /cannot have command: it runs nothing itself/],
    ["cwd", /work in that file's folder/],
    ["slots", /Write slots in that file/],
    ["env", /cannot have a placeholder in env/],
  );
  assertFaults(read(`${AROUND}; "docs/build" [command=x]`).errors, ['"docs/build"', /already a node of docs\/plan/]);
  assert.equal(jobsOf(planOf(`node [retries=2]; ${AROUND}`))[1]?.work.retries, undefined);
});

test("the nodes of a plan get some attributes from it, and their own are stronger", (t) => {
  const { planOf } = project(t, { "in.dot": 'a [command=x]; b [command=x, retries=0, env="A=own"]' });
  const jobs = jobsOf(planOf('p [plan="in.dot", retries=2, pool=gpu, env="A=1 B=2"]'));
  assert.deepEqual(
    jobs.map(({ work: { retries, pool, env } }) => [retries, pool, env]),
    [
      [2, "gpu", "A=1 B=2"],
      [0, "gpu", "A=1 B=2 A=own"],
    ],
  );
});

test("an output of an inner node reaches only what comes after its plan", (t) => {
  const { read, planOf } = project(t, DOCS);
  planOf(`${AROUND}; z [when="test {{ docs/build.url }}"]`);
  assertFaults(read(`${AROUND}; a [when="test {{ docs/build.url }}"]`).errors, ["{{", /"docs" must come before "a"/]);
  assertFaults(read(`${AROUND}; z [when="test {{ docs.url }}"]`).errors, ["{{", /is a plan.*docs\/NODE/]);
  assertFaults(read(`${AROUND}; z [when="test {{ docs/biuld.url }}"]`).warnings, ["{{", /"docs\/build.url"/]);
});

test("plans that are nested past the limit are refused", (t) => {
  const files = Object.fromEntries(
    Array.from({ length: 70 }, (_, depth) => [`${depth}.dot`, `a [plan="${depth + 1}.dot"]`]),
  );
  const { errors } = project(t, { ...files, "70.dot": "a [command=true]" }).read('a [plan="0.dot"]');
  assert.match(errors[0].message, /nested more than 64 deep/);
});
