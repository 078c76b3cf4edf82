import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { runScope } from "../../../src/run/model/lists.ts";
import { planOf } from "../../plan/reading.ts";
import { PaperRun } from "../paper-run.ts";

const EAGER = { schedule: "eager" };
const listing = (items) => ({ scan: { items, others: "b" }, "each[a]": { name: "a" }, "each[b]": { name: "b" } });
const scanning = (attributes, list = "items") =>
  planOf(`node [command=true]; each [foreach="x={{ scan.${list} }}", ${attributes}]; scan -> each -> last`);

test("an instance that a new list drops is still torn down, and hands nothing on", async () => {
  const plan = scanning("teardown=true");
  const run = new PaperRun(plan, EAGER);
  await run.carryOn({ outputs: listing("a"), held: ["last"] });
  await run.resume(scanning("teardown=true", "others"));
  await run.carryOn({ outputs: listing("a") });
  assert.deepEqual(
    run.started.filter((id) => id.startsWith("each[a]")),
    ["each[a]", "each[a]:teardown"],
  );
  assert.equal(runScope(run.state, run.state.nodes.get("last").job).outputsOf("each").get("name"), '["b"]');
});

test("one that still runs is waited for, and does not run again", async () => {
  const plan = scanning("retries=1");
  const run = new PaperRun(plan, EAGER);
  await run.carryOn({ outputs: listing("a c"), held: ["each[a]"] });
  await run.resume(plan, { from: ["scan"] });
  await run.carryOn({ outputs: listing("b"), held: ["each[a]"] });
  assert.equal(run.isOver, false);
  await run.carryOn();
  assert.deepEqual([run.isOver, run.started], [true, ["scan", "each[a]", "each[c]", "scan", "each[b]", "last"]]);
});

function withFiles(t, edges) {
  const folder = mkdtempSync(join(tmpdir(), "tea-lists-"));
  t.after(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "a.md"), "");
  const plan = planOf(`node [command=true]; { node [foreach="f=*.md", allow_empty=true]; first; second } ${edges}`);
  return { folder, plan, run: new PaperRun(plan, EAGER, folder) };
}

test("a dependent with the same foreach lists again after a dependency that was running", async (t) => {
  const { folder, run } = withFiles(t, "quick -> first; {first write} -> second");
  await run.carryOn({ held: ["write"] });
  writeFileSync(join(folder, "b.md"), "");
  await run.carryOn();
  assert.deepEqual(run.started.slice(-2).sort(), ["second[a.md]", "second[b.md]"]);
});

test("it does not keep a list that the first has lost", async (t) => {
  const { folder, plan, run } = withFiles(t, "first -> second");
  await run.carryOn();
  rmSync(join(folder, "a.md"));
  await run.resume(plan, { from: ["first"] });
  await run.carryOn();
  assert.deepEqual([run.isOver, run.started], [true, ["first[a.md]", "second[a.md]"]]);
});
