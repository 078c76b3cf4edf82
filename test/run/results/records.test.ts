// What one run may believe of the successes of others.
import assert from "node:assert/strict";
import { test } from "node:test";
import { dot, HELD, NOTED, Rig, until } from "../../rig.ts";
import { Project, step } from "../../task/project.ts";

test("the success of an interrupted run, collected late, does not replace a later failure", async (t) => {
  const rig = new Rig(t);
  rig.write("schema.sql", "one\n");
  const plan = dot({ verify: { command: HELD, sources: "schema.sql" } });
  await rig.crashOnce(plan, ["verify"]);
  rig.finish("verify");
  const { run_id: interrupted } = await rig.nodeIs("verify", "succeeded");
  rig.finish("verify", 3);
  assert.equal((await rig.runPlan(plan)).code, 1);
  assert.equal((await rig.tea(["cancel", "--run", interrupted])).code, 0);
  assert.equal((await rig.runPlan(plan)).nodes.verify.exit_code, 3);
});

test("earlier successes count while their files are intact, also after git clean", async (t) => {
  const rig = new Project(t);
  const render = {
    command: step("{{ dpi }}", "echo drawn > ../{{ dpi }}.png"),
    sources: "shared.txt",
    generates: "../{{ dpi }}.png",
  };
  const renderAt = (dpi) => rig.runPlan(dot({ render }), ["--set", `dpi=${dpi}`]);
  await renderAt(72);
  await renderAt(300);
  rig.git("clean", "-fdxq");
  assert.equal(rig.exists(".tea"), false);
  assert.equal((await renderAt(72)).nodes.render.up_to_date, true);
  rig.write("../300.png", "scribbled on\n");
  await renderAt(300);
  assert.deepEqual(rig.ran(), ["72", "300", "300"]);
});

test("a run waits for a node that another run is at work on, and takes its result", async (t) => {
  const rig = new Rig(t);
  rig.write("lock.json", "one\n");
  const install = { command: `touch installed; ${HELD}`, sources: "lock.json", generates: "installed" };
  const first = rig.startPlan(dot({ install, docs: NOTED, bench: NOTED }, "install -> {docs bench}"), ["docs"]);
  await rig.started("install");
  const second = rig.startWithResult(["run", "bench", "--force"]);
  await until(async () => rig.ran().length > 1 || (await rig.status()).nodes.install.held_by);
  rig.finish("install");
  const [one, other] = await Promise.all([first.done, second.done]);
  assert.deepEqual([one.code, other.code, other.nodes.install.up_to_date], [0, 0, true]);
  assert.deepEqual(rig.ran().sort(), ["bench", "docs", "install"]);
});

test("a source that is changed and put back while its node runs leaves the node in doubt", async (t) => {
  const rig = new Rig(t);
  rig.write("rates.csv", "1.08\n");
  const plan = dot({ invoice: { command: HELD, sources: "*.csv" } });
  const first = rig.startPlan(plan);
  await rig.started("invoice");
  rig.write("rates.csv", "9.99\n");
  rig.write("rates.csv", "1.08\n");
  rig.finish("invoice");
  assert.equal((await first.done).code, 0);
  assert.equal((await rig.runPlan(plan)).nodes.invoice.run_reason, "rates.csv changed while it last ran");
});

test("each word of generates must match, and a group in braces is one word", async (t) => {
  const command = "touch book.pdf";
  const { nodes } = await new Rig(t).runPlan(
    dot({ both: { command, generates: "*.pdf *.epub" }, either: { command, generates: "book.{pdf,epub}" } }),
  );
  assert.deepEqual([nodes.both.error, nodes.either.status], ["generates matches nothing: *.epub", "succeeded"]);
});

test("the latest run is the last to start, though an earlier one has a later date", async (t) => {
  const rig = new Rig(t);
  const { result } = await rig.runPlan(dot({ earlier: "true" }));
  const journal = `.tea/runs/${result.run_id}/journal.ndjson`;
  rig.write(journal, rig.read(journal).replaceAll(/(?<="timestamp":")\d{4}/g, "2999"));
  await rig.runPlan(dot({ later: "true" }));
  assert.deepEqual(Object.keys((await rig.status()).nodes), ["later"]);
});
