import assert from "node:assert/strict";
import { test } from "node:test";
import { RunFacts } from "../../src/facts/run-facts.ts";
import { RunStore } from "../../src/run/store/run-store.ts";
import { planPicture, runPicture, withFoldedInstances } from "../../src/view/graph/picture.ts";
import { foldedNodes } from "../../src/view/instances.ts";
import { dryRunLines } from "../../src/view/listings/plan-view.ts";
import { frameRows } from "../../src/view/live/live-frame.ts";
import { PhaseTally } from "../../src/view/live/phase-tally.ts";
import { markdownReport } from "../../src/view/report/markdown.ts";
import { noPaint } from "../../src/view/style.ts";
import { planOf } from "../plan/reading.ts";
import { PaperRun } from "../run/paper-run.ts";

const plan = planOf(`node [command=true]; few [foreach="os=mac,bsd"]; many [foreach="n=0,1,2,3,4,5,6,7,8,9"]
  few -> many; many -> last [on=always]`);
const folder = new RunStore(`${import.meta.dirname}/no-such-folder`).folderOf("paper");

/** Of `many`, three have succeeded, one has failed, one runs, one is queued, and four are to come. */
async function halfWay() {
  const run = new PaperRun(plan, { schedule: "eager", on_failure: "continue", max_parallel: 2 });
  Object.assign(run.state.start, { plan_file: null, timestamp: new Date(0).toISOString() });
  await run.carryOn({ fail: ["many[3]"], held: ["many[4]", "many[5]"] });
  run.record({ type: "node_queued", node: "many[5]" });
  return run;
}

test("only instances that need no attention are folded", async () => {
  const { state, nodes } = await halfWay();
  assert.deepEqual(
    foldedNodes(new RunFacts({ state, folder }), nodes).map(({ node, count }) => `${node.job.id} ${count}`),
    ["few[mac] 2", "many[0] 3", "many[3] 1", "many[4] 1", "many[5] 1", "many[6] 4", "last 1"],
  );
});

test("the live view counts the instances that are done and to come, and keeps to its rows", async () => {
  const { state } = await halfWay();
  const scene = {
    ...{
      state,
      folder,
      phases: new PhaseTally(state),
      recent: [state.nodes.get("many[2]")],
      retrying: new Set(),
      idle: new Set(),
    },
    ...{ clockStart: 0, now: 0, columns: 80, paint: noPaint, panel: [], keyHint: "" },
  };
  const titles = (rows) => frameRows({ ...scene, rows }).map(({ title }) => title.slice(3).replace(/ +\d+s$/, ""));
  assert.deepEqual(titles(20).slice(1, -1), [
    "many[…] × 3 of 10",
    "many[3]",
    "many[4]",
    "many[5]",
    "many[…] × 4 to come",
  ]);
  for (let rows = 1; rows < 9; rows++) assert.ok(titles(rows).length <= rows);
});

test("a graph folds a node with many instances, and their edges", async () => {
  const { boxes, arrows } = withFoldedInstances(planPicture(plan, ""), plan);
  assert.deepEqual(
    boxes.map(({ label }) => label),
    ["few[mac]", "few[bsd]", "many[…] × 10", "last"],
  );
  assert.deepEqual(
    arrows.map(({ label }) => label),
    [undefined, undefined, "on always"],
  );
  const drawn = withFoldedInstances(runPicture((await halfWay()).state, "", 0), plan).boxes.map(
    ({ label, status }) => `${label} ${status}`,
  );
  for (const box of ["many[3] failed", "many[4] running", "many[5] queued", "many[…] × 4 pending"])
    assert.ok(drawn.includes(box), drawn.join());
});

test("the dry run folds the instances that are alike, and names their values", () => {
  const text = dryRunLines(plan, new Set(["many[9]"]), {}, noPaint).join("\n");
  assert.match(text, /2\. few\[bsd\] {2}os=bsd\n/);
  assert.match(text, /1\. many\[…\] × 9\n +\$ true\n +For n=0, n=1, .*n=8\n +10\. many\[9\] {2}n=9 {2}\[skipped\]/);
});

test("the Markdown report folds them too", async () => {
  const rows = markdownReport({ state: (await halfWay()).state, folder }, 0, false).replaceAll("\\", "");
  assert.match(rows, /many\[…\] × 3 .*succeeded.*\n\| many\[3\] .*failed.*\n.*\n.*\n\| many\[…\] × 4 .*pending/);
  assert.doesNotMatch(rows, /other node/);
});
