import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import * as tea from "../../dist/index.js";
import { dot, HELD, NOTED, Rig, ROOT } from "../rig.ts";

/** A project with a tmux server of its own, which only its context names. */
async function project(t, plan, options = {}, more = {}) {
  const rig = new Rig(t);
  rig.write("plan.dot", plan);
  const context = { directory: rig.cwd, environment: { ...rig.env, ...more } };
  return { rig, context, plan: await tea.loadPlan("plan.dot", options, context) };
}

test("it exports four functions", () => {
  assert.deepEqual(Object.keys(tea), ["loadPlan", "readRun", "resumeRun", "startRun"]);
});

test("two runs in one process each have their own directory, environment, server and state", async (t) => {
  const text = dot({ a: `echo "$WHO {{ word }} $TMUX_TMPDIR" > who; ${HELD}` });
  const [one, two] = await Promise.all(
    ["one", "two"].map((WHO) => project(t, text, { input: { word: WHO } }, { WHO })),
  );
  const runs = await Promise.all([one, two].map(({ plan, context }) => tea.startRun(plan, {}, context)));
  await Promise.all([one.rig.started("a"), two.rig.started("a")]);
  for (const [index, { rig, context }] of [one, two].entries()) {
    const who = context.environment.WHO;
    assert.equal(rig.read("who"), `${who} ${who} ${rig.root}\n`);
    assert.ok(rig.window("a"));
    const { run_id, status } = await tea.readRun(undefined, context);
    assert.deepEqual([run_id, status], [runs[index].id, "running"]);
  }
  assert.equal((await runs[0].cancel()).status, "cancelled");
  two.rig.finish("a");
  assert.deepEqual(await runs[1].result, JSON.parse((await two.rig.tea(["status", "--json"])).stdout));
  assert.equal((await runs[1].result).status, "succeeded");
  for (const { rig } of [one, two]) await rig.assertNothingLeft();
});

test("a run has one controller while it goes on, and can be resumed by the same process afterwards", async (t) => {
  const { rig, plan, context } = await project(t, dot({ a: NOTED, b: HELD }, "a -> b"));
  const run = await tea.startRun(plan, {}, context);
  await assert.rejects(tea.resumeRun(run.id, {}, context), /already has a controller/);
  await assert.rejects(tea.startRun(plan, {}, context), /still live/);
  rig.finish("b", 3);
  assert.equal((await run.result).nodes[1].exit_code, 3);
  rig.finish("b", 0);
  const again = await tea.resumeRun(run.id, {}, context);
  assert.equal((await again.result).status, "succeeded");
  assert.deepEqual(rig.ran(), ["a", "b", "b"]);
  const events = [];
  for await (const { type, node, resumed } of again.events) events.push([type, node ?? resumed].join(" ").trim());
  assert.deepEqual(events, ["start true", "plan", "phase_start", "node_start b", "node_complete b", "complete"]);
});

test("an abort signal cancels a run, and so does tea cancel", async (t) => {
  const { rig, plan, context } = await project(t, dot({ a: HELD }));
  const abort = new AbortController();
  const run = await tea.startRun(plan, {}, { ...context, signal: abort.signal });
  for await (const { type } of run.events) if (type === "node_start") abort.abort();
  assert.equal((await run.result).status, "cancelled");
  const again = await tea.resumeRun(undefined, {}, context);
  assert.match((await rig.tea(["cancel"])).stderr, /was cancelled/);
  assert.equal((await again.result).status, "cancelled");
  await rig.assertNothingLeft();
});

test("bad input is refused with its cause, and starts nothing", async (t) => {
  const { rig, plan, context } = await project(t, dot({ a: { command: "true", timout: "1" } }));
  assert.deepEqual(plan.warnings, [{ message: 'Unknown attribute "timout"', hint: "Did you mean timeout?", line: 2 }]);
  rig.write("bad.dot", dot({ a: { command: "true", timeout: "soon" } }));
  await assert.rejects(tea.loadPlan("bad.dot", {}, context), /bad\.dot:2:\d+: The timeout "soon" is not a duration/);
  await assert.rejects(tea.startRun(plan, { maxParallel: 0 }, context), /bad value for "maxParallel"/);
  await assert.rejects(tea.startRun(plan, { jobs: 2 }, context), /has no option "jobs"/);
  await assert.rejects(tea.startRun({ ...plan }, {}, context), /a plan that loadPlan returned/);
  await assert.rejects(tea.readRun(undefined, context), /There is no run/);
  assert.ok(!rig.exists(".tea"));
});

test("it prints nothing, listens for no signal, and lets its process end", async (t) => {
  const rig = new Rig(t);
  rig.write("plan.dot", dot({ a: "echo loud; exit 1", b: { command: "true", comand: "x" } }));
  rig.write(
    "use.mjs",
    `process.on("newListener", (name) => /^SIG/.test(name) && console.log(name));
    const { loadPlan, startRun, resumeRun } = await import(${JSON.stringify(join(ROOT, "dist/index.js"))});
    await (await startRun(await loadPlan("plan.dot"))).result;
    console.log((await (await resumeRun()).result).status);`,
  );
  assert.deepEqual(await rig.spawn(process.execPath, ["use.mjs"]).done, {
    code: 0,
    signal: null,
    stdout: "failed\n",
    stderr: "",
  });
});

test("a bad context or id is refused before anything is made", async (t) => {
  const { rig, plan, context } = await project(t, dot({ a: NOTED }));
  for (const [more, words] of [
    [{ cwd: "elsewhere" }, /context has no option "cwd"/],
    [{ directory: join(rig.cwd, "typo") }, /typo is not a folder/],
    [{ signal: new AbortController() }, /bad value for "signal"/],
    [{ environment: { ...rig.env, PORT: 80 } }, /bad value for "environment"/],
  ])
    await assert.rejects(tea.startRun(plan, {}, { ...context, ...more }), words);
  await assert.rejects(tea.resumeRun({ from: ["a"] }, {}, context), /takes a run's id first/);
  await assert.rejects(tea.readRun("", context), /takes a run's id first/);
  await assert.rejects(tea.loadPlan(), /takes the path/);
  assert.deepEqual([rig.exists(".tea"), rig.exists("typo")], [false, false]);
  const url = pathToFileURL(plan.file);
  assert.equal((await tea.loadPlan(url, {}, { environment: process.env })).file, plan.file);
});

test("a resumed run has the warnings of its plan as it is now", async (t) => {
  const { rig, plan, context } = await project(t, dot({ a: "false" }));
  await (await tea.startRun(plan, {}, context)).result;
  rig.write("plan.dot", dot({ a: { command: "true", timout: "1" } }));
  const again = await tea.resumeRun(undefined, {}, context);
  await again.result;
  assert.deepEqual(again.warnings, [{ message: 'Unknown attribute "timout"', hint: "Did you mean timeout?", line: 2 }]);
});
