import assert from "node:assert/strict";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { variablesBasis } from "../../../src/run/results/basis.ts";
import { hasLostItsGround } from "../../../src/run/results/carry-over.ts";
import { planOf as readPlan } from "../../plan/reading.ts";
import { PaperRun, tempFolder } from "../paper-run.ts";

const planOf = (body, input = {}) => readPlan(`node [command=true]; ${body}`, { input });
const JOIN = 'join [shape=point, command=""];';
const ROOMY = { schedule: "eager", max_parallel: 9 };
const reasons = (rerun) => rerun.map(({ node, reason }) => `${node} ${reason}`);

/** A run that has gone as far as it can. */
async function runOf(body, luck = {}, options = {}, deselected = []) {
  const run = new PaperRun(planOf(body), { ...ROOMY, ...options }, undefined, deselected);
  await run.carryOn(luck);
  return run;
}

/** The nodes that start during `deed` and after it. */
async function startedBy(run, deed, luck = {}) {
  const before = run.started.length;
  await deed();
  await run.carryOn(luck);
  return run.started.slice(before);
}

const startedByResume = (run, body, wishes, luck) => startedBy(run, () => run.resume(planOf(body), wishes), luck);

test("a node that gains a dependency runs again, and an edge that adds none changes nothing", async () => {
  const rerunsOf = async (before, after, deselected) =>
    reasons(await (await runOf(`a; b; c; d; ${before}`, {}, {}, deselected)).resume(planOf(`a; b; c; d; ${after}`)));
  for (const [before, after, expected] of [
    ["{a b} -> c", "a -> b -> c", ["b order", "c dependency"]],
    ["a -> b", "b -> a", ["a order"]],
    [`${JOIN} a -> join -> c`, `${JOIN} {a b} -> join -> c`, ["c order"]],
    ["a -> b -> c", "a -> b -> c; a -> c", []],
    ["{a b} -> {c d}", `${JOIN} {a b} -> join -> {c d}`, []],
    ["a -> b -> c", "a -> c", []],
  ])
    assert.deepEqual(await rerunsOf(before, after), expected, `${before} => ${after}`);
  assert.deepEqual(await rerunsOf("b -> c", "a -> b -> {c d}", ["b"]), ["c order", "d order"]);
  assert.deepEqual(await rerunsOf("b -> c", "b -> {c d}", ["b"]), []);
});

test("allow_failure keeps a failure, but not a node that never gave a result", async () => {
  const body = "node [allow_failure=true]; a; b; c; d";
  const run = await runOf(body, { held: [..."abcd"] });
  for (const [id, cause] of Object.entries({ a: "exit", b: "lost", c: "no_window", d: "timeout" }))
    await run.end(id, "failed", { cause, allowed: true });
  assert.deepEqual(reasons(await run.resume(planOf(body))), ["b lost", "c lost"]);
});

test("a node that waits for another attempt does not build on its last one once something before it runs again", async () => {
  const plan = planOf("a -> b");
  for (const [deed, expected] of [
    [(run) => run.resume(plan), false],
    [(run) => run.resume(plan, { from: ["a"] }), true],
    [(run) => run.ask({ type: "retry", node: "a" }), true],
  ]) {
    const run = await runOf("a -> b", { held: ["b"] });
    await run.ask({ type: "pause" });
    await run.end("b", "failed", { type: "node_retry", delay: 0 });
    await deed(run);
    await run.ask({ type: "unpause" });
    await run.carryOn({ held: ["b"] });
    const b = run.state.nodes.get("b");
    assert.deepEqual([b.attempts.length, hasLostItsGround(run.state, b, b.attempts[0])], [2, expected]);
  }
});

test("a set-up that a failure kept from coming back undoes none of its descendants when that is retried", async () => {
  const body = "a [teardown=true]; d; long; a -> {b c}";
  const run = await runOf(body, { fail: ["c", "d"], held: ["long"] }, { on_failure: "keep_going" });
  await run.resume(planOf(body), { options: { ...run.options, on_failure: "stop", max_parallel: 1 } });
  await run.ask({ type: "cancel", node: "d" });
  assert.equal(run.state.nodes.get("a").progress.status, "skipped");
  const started = await startedBy(run, () => run.ask({ type: "retry", node: "d" }));
  assert.deepEqual(started.sort(), ["a", "a:teardown", "c", "d"]);
});

test("whatever runs again says which attribute, value or dependency has changed", async () => {
  const body = (env) => `a [env="A=${env}"]; b [command="echo {{ x }}"]; a -> c`;
  const run = new PaperRun(planOf(body(1), { x: "1" }), { ...ROOMY, input: '{"x": "1"}' });
  await run.carryOn();
  await run.resume(planOf(body(2), { x: "2" }), { options: { ...run.options, input: '{"x": "2"}' } });
  await run.carryOn();
  assert.deepEqual(
    run.nodes.map(({ attempts }) => attempts[1].run_reason),
    ["its env changed", "the value of {{ x }} changed", "a has run"],
  );
});

test("a result outlasts an edit that is taken back before the node starts", async () => {
  const body = (command) => `first; a [command=${command}]; first -> a -> b`;
  const run = await runOf(body("true"));
  run.control = () => undefined;
  await run.resume(planOf(body("other")));
  delete run.control;
  assert.deepEqual(await startedByResume(run, body("true")), []);
  assert.equal(run.state.end.status, "succeeded");
});

test("a skip on a resume keeps the finished descendants, also of a whole list", async () => {
  for (const lint of ["lint", 'lint [foreach="os=a,b"]']) {
    const run = await runOf(`${lint}; lint -> train`, { fail: ["lint", "lint[a]"] }, { on_failure: "continue" });
    assert.deepEqual(await startedByResume(run, `${lint}; lint -> train`, { skip: ["lint"] }), []);
    assert.equal(run.state.end.status, "succeeded");
  }
});

test("a node that gathers instances runs again when it loses one, also behind a marker", async () => {
  for (const edges of ["each -> all", `${JOIN} each -> join -> all`]) {
    const run = await runOf(`each [foreach="os=a,b"]; ${edges}`);
    assert.deepEqual(await startedByResume(run, `each [foreach="os=a"]; ${edges}`), ["all"]);
    assert.equal(run.state.nodes.get("all").attempts[1].run_reason, "it has lost each[b]");
  }
});

const listed = (command, more = "") =>
  `scan [command=${command}]; each [foreach="x={{ scan.items }}"]; scan -> each -> all; ${more}`;
const finding = (items) => ({ outputs: { scan: { items } } });

test("an instance rests on its item and on what came before its lister, but not on the lister's having run", async () => {
  const run = await runOf(listed("one", "build -> scan"), finding("a b"));
  assert.deepEqual(await startedByResume(run, listed("two", "build -> scan"), {}, finding("a b")), ["scan"]);
  assert.deepEqual(await startedByResume(run, listed("one", "build -> scan"), {}, finding("a b c")), [
    "scan",
    "each[c]",
    "all",
  ]);
  const rebuilt = await startedByResume(run, listed("one", "build [command=other]; build -> scan"), {}, finding("a"));
  assert.deepEqual(rebuilt, ["build", "scan", "each[a]", "all"]);
});

test("skipping an instance skips that one, and skipping the whole node also those that it gains", async () => {
  for (const [node, expected] of [
    ["each[a]", ["scan", "each[b]", "all"]],
    ["each", ["scan", "all"]],
  ]) {
    const run = await runOf(listed("one"), { ...finding("a"), fail: ["each[a]"] });
    await run.ask({ type: "skip", node });
    assert.deepEqual(await startedByResume(run, listed("one"), { from: ["scan"] }, finding("a b")), expected);
  }
});

test("a request about many instances is one event, and is refused as a whole", async () => {
  const run = await runOf('each [foreach="n=1,2,3"]; gate -> each', { held: ["gate"] }, { max_parallel: 2 });
  const before = run.events.length;
  await run.ask({ type: "skip", node: "each" });
  assert.deepEqual(
    run.events.slice(before).map(({ type }) => type),
    ["skip"],
  );
  const busy = await runOf('each [foreach="n=1,2,3"]', { held: ["each[1]", "each[2]"] }, { max_parallel: 2 });
  assert.match((await busy.ask({ type: "skip", node: "each" })).reason, /"each\[1\]" is running/);
  assert.equal(busy.state.byStatus.skipped.size, 0);
});

test("a retry reads the whole plan again, but leaves the failures of others", async () => {
  const body = (command) => `long; other; mended; built [command=${command}]; built -> mended`;
  const run = await runOf(body("one"), { held: ["long"], fail: ["other", "mended"] }, { on_failure: "keep_going" });
  const retry = () =>
    run.ask({ type: "retry", node: "mended", plan: { ...planOf(body("two")), options: run.options } });
  assert.deepEqual(await startedBy(run, retry), ["built", "mended"]);
  assert.equal(run.state.end.status, "failed");
});

test("a node behind on=failure does not run after its tail's success, even if a retry of it is still open", async () => {
  const body = "long; deploy -> rollback [on=failure]";
  const run = await runOf(body, { held: ["long"], fail: ["deploy", "rollback"] });
  run.kill();
  await run.ask({ type: "retry", node: "rollback" });
  assert.deepEqual(await startedByResume(run, body), ["deploy"]);
});

test("what ran while a set-up had failed to come back runs again once it has", async () => {
  const body = "db [teardown=true]; db -> {early late}";
  const run = await runOf(body, { fail: ["late"] }, { on_failure: "continue" });
  assert.deepEqual(await startedByResume(run, body, {}, { fail: ["db"] }), ["db", "late", "db:teardown"]);
  assert.deepEqual(await startedByResume(run, body), ["db", "late", "db:teardown"]);
});

for (const db of ["teardown=true", "service=true"]) {
  const withoutTeardown = (ids) => ids.filter((id) => id !== "db:teardown");

  test(`${db}: what had filled a set-up runs again when that is started anew, and undoes nothing else`, async () => {
    for (const [more, expected] of [
      ["", ["db", "load", "export"]],
      ["db [refill=false]", ["db", "export"]],
      ['load [command="", approve="Go?"]', ["db", "export"]],
    ]) {
      const body = `db [${db}]; db -> aside; db -> load -> {done export}; ${more}`;
      const run = await runOf(body, { fail: ["export"] }, { on_failure: "keep_going" });
      assert.deepEqual(withoutTeardown(await startedByResume(run, body)), expected, more);
    }
  });
}

test("a retry of a set-up brings down what stands on it first, in reverse order", async () => {
  const body = "db [teardown=true]; api [service=true]; seed [teardown=true]; db -> api -> seed -> work";
  const run = await runOf(body, { held: ["work"] });
  const before = run.events.length;
  await startedBy(run, () => run.ask({ type: "retry", node: "db" }), { held: ["db"] });
  const ends = run.events.slice(before).flatMap(({ type, node }) => (type === "node_complete" ? node : []));
  assert.deepEqual(ends, ["work", "seed:teardown", "api", "db:teardown"]);
});

test("a set-up whose teardown fails starts anew only if its next teardown will be the same", async () => {
  const body = 'space [command="echo {{ dir }}", teardown="rm {{ dir }}"]; space -> use';
  for (const [dir, expected] of [
    ["first", ["space:teardown", "space", "use", "space:teardown"]],
    ["second", ["space:teardown"]],
  ]) {
    const run = new PaperRun(planOf(body, { dir: "first" }), { input: '{"dir": "first"}' });
    const luck = { fail: ["use", "space:teardown"] };
    await run.carryOn(luck);
    const options = { ...run.options, input: JSON.stringify({ dir }) };
    assert.deepEqual(await startedBy(run, () => run.resume(planOf(body, { dir }), { options }), luck), expected);
  }
});

test("a handler that is passed over hands on what ran before it, also to a node that starts at once", async () => {
  const bodyWith = (command) => `a [command=${command}]; a -> b [on=failure]; {b z} -> c`;
  const run = await runOf(bodyWith("one"));
  assert.deepEqual(await startedByResume(run, bodyWith("two")), ["a", "c"]);
});

test("a retry of a handler that was never called is refused, also once the run has ended", async () => {
  const run = await runOf("a -> b [on=failure]");
  assert.match((await run.ask({ type: "retry", node: "b" })).reason, /runs only after a failure/);
});

test("a node that another run holds leaves its slot to the others", async (t) => {
  const second = new PaperRun(planOf("a; b; c"), { max_parallel: 1 });
  const nothing = () => undefined;
  const holdOn = async () => ({ by: "other" });
  second.claims = { isContested: ({ id }) => id === "a", holdOn, take: () => true, release: nothing, notice: nothing };
  t.mock.timers.enable({ apis: ["Date"] });
  await second.carryOn({ held: ["b"] });
  t.mock.timers.tick(1000);
  await second.carryOn();
  const started = second.started;
  second.controller.cancel("request");
  assert.deepEqual(started, ["b", "c"]);
});

test("a finished node that a resume is told to skip is not run to fill a set-up", async () => {
  const body = "db [teardown=true]; db -> seed -> index -> check";
  const run = await runOf(body, { fail: ["check"] });
  assert.deepEqual(await startedByResume(run, body, { skip: ["seed"] }), ["db", "index", "check", "db:teardown"]);
});

test("only a variable whose name ends as a credential's does may change under a finished node", () => {
  const counts = (name) => {
    const [one, other] = ["1", "2"].map((value) =>
      variablesBasis({ work: {} }, { env: {}, dotenv: { [name]: value } }, {}),
    );
    return one.variables !== other.variables;
  };
  const settings = ["MAX_TOKENS", "TOKENIZER", "SORT_KEY", "TOKEN_LIMIT", "SECRET_NAME"];
  const credentials = ["GH_TOKEN", "OPENAI_API_KEY", "AWS_SECRET_ACCESS_KEY", "db_password"];
  assert.deepEqual([...settings, ...credentials].filter(counts), settings);
});

test("a set-up that was torn down comes back, also once its teardown is taken out of the plan", async () => {
  const run = await runOf("db [teardown=true]; db -> {load other}; load -> check", { fail: ["check"] });
  assert.deepEqual(await startedByResume(run, "db -> {load other}; load -> check"), ["db", "load", "check"]);
});

test("a set-up that a resume is told to skip does not come back", async () => {
  const body = "db [teardown=true]; db -> seed -> check";
  assert.deepEqual(await startedByResume(await runOf(body, { fail: ["check"] }), body, { skip: ["db"] }), ["check"]);
});

test("the instances that a service has listed run again when that service has changed", async () => {
  const bodyWith = (command) => `api [service=true, command=${command}]; t [foreach="i={{ api.l }}"]; api -> t`;
  const run = new PaperRun(planOf(bodyWith("one")), ROOMY);
  const serve = async () => {
    await run.settle();
    await run.becomeReady("api", [["l", "x y"]]);
  };
  run.control();
  await serve();
  await run.carryOn();
  const started = await startedBy(run, () => run.resume(planOf(bodyWith("two"))).then(serve));
  assert.deepEqual(started, ["api", "t[x]", "t[y]"]);
});

test("a dotenv file that is gone hides no change in another", async (t) => {
  for (const [value, expected] of [
    ["1", []],
    ["2", ["a changed"]],
  ]) {
    const folder = tempFolder(t);
    writeFileSync(join(folder, "one.env"), "V=1");
    writeFileSync(join(folder, "two.env"), "W=1");
    const plan = readPlan('a [command=true, dotenv="one.env two.env"]', { directory: folder });
    const run = new PaperRun(plan, ROOMY, folder);
    await run.carryOn();
    rmSync(join(folder, "two.env"));
    writeFileSync(join(folder, "one.env"), `V=${value}`);
    assert.deepEqual(reasons(await run.resume(plan)), expected);
  }
});

test("a node is in doubt when what a dependency generated was replaced while it ran", async (t) => {
  const folder = tempFolder(t);
  for (const name of ["src", "out"]) writeFileSync(join(folder, name), "one");
  const run = new PaperRun(planOf("build [generates=out]; check [sources=src]; build -> check"), ROOMY, folder);
  await run.carryOn({ held: ["check"] });
  writeFileSync(join(folder, "out"), "two");
  await run.carryOn();
  assert.equal(run.state.nodes.get("check").result.evidence.doubt, "the files of build changed while it last ran");
});

for (const [how, interrupt] of Object.entries({
  "came to nothing": (run) => run.record({ type: "node_unstarted", node: "build" }),
  "was cancelled": (run) => run.end("build", "cancelled", { cause: "cancel" }),
})) {
  test(`an edit that is taken back after its build ${how} runs no dependent again`, async (t) => {
    const folder = tempFolder(t);
    for (const name of ["src", "out"]) writeFileSync(join(folder, name), "one");
    const body = "build [sources=src, generates=out]; build -> agent";
    const run = new PaperRun(planOf(body), ROOMY, folder);
    await run.carryOn();
    writeFileSync(join(folder, "src"), "two");
    await run.resume(planOf(body));
    run.kill();
    await interrupt(run);
    writeFileSync(join(folder, "src"), "one");
    assert.deepEqual(await startedByResume(run, body), []);
    assert.equal(run.state.end.status, "succeeded");
  });
}

test("a dependent that has run on an edit runs again when the edit is taken back", async (t) => {
  const folder = tempFolder(t);
  const body = "build [sources=src, generates=out]; build -> agent";
  const put = (text) => ["src", "out"].map((name) => writeFileSync(join(folder, name), text));
  put("one");
  const run = new PaperRun(planOf(body), ROOMY, folder);
  await run.carryOn();
  put("two");
  assert.deepEqual(await startedByResume(run, body), ["build", "agent"]);
  put("one");
  assert.deepEqual(await startedByResume(run, body), ["agent"]);
});

test("a cancel that finds all done leaves the run a success", async () => {
  const run = await runOf("a");
  run.kill();
  run.record({ type: "resume", controller: run.state.controller });
  run.control();
  run.controller.cancel("SIGINT");
  await run.settle();
  assert.deepEqual([run.state.end.status, run.state.end.exit_code], ["succeeded", 0]);
});

const SET_UP = "db [teardown=drop]";
const EDITED = "db [teardown=drop, command=new]";

/** Its teardown was cancelled, and is now running to make room for the edited node. */
async function makingRoom() {
  const run = await runOf(SET_UP, { held: ["db:teardown"] });
  await run.ask({ type: "cancel", node: "db:teardown" });
  await run.carryOn();
  await run.resume(planOf(EDITED));
  return run;
}

test("a teardown that failed to make room is still owed when its node keeps its result after all", async () => {
  const run = await makingRoom();
  await run.resume(planOf(SET_UP));
  assert.deepEqual(await startedBy(run, () => run.end("db:teardown", "failed", { cause: "exit" })), ["db:teardown"]);
});

test("a teardown that failed to make room is still owed when the new start comes to nothing", async () => {
  const run = await makingRoom();
  await run.end("db:teardown", "failed", { cause: "exit" });
  run.kill();
  run.record({ type: "node_unstarted", node: "db" }, { type: "cancel", by: "request" });
  assert.deepEqual(await startedBy(run, () => undefined), ["db:teardown"]);
});

test("a teardown that failed to make room comes first again, once the next one would undo something else", async () => {
  const run = await makingRoom();
  await run.ask({ type: "pause" });
  await run.end("db:teardown", "failed", { cause: "exit" });
  const starts = await startedByResume(run, 'db [teardown=drop, command=new, env="NAME=other"]');
  assert.deepEqual(starts, ["db:teardown", "db", "db:teardown"]);
});

test("after an edit of both command and teardown, the old teardown has one go, and its failure is not put off", async () => {
  const run = await runOf("db [teardown=drop]; db -> use", { held: ["use"] });
  const both = planOf("db [command=new, teardown=purge]; db -> use");
  await run.resume(both);
  await run.carryOn({ fail: ["db:teardown"] });
  assert.equal(run.state.end.status, "failed");
  await run.resume(both);
  await run.carryOn();
  const texts = run.state.nodes.get("db:teardown").attempts.map(({ work }) => work.command);
  assert.deepEqual([texts, run.state.end.status], [["drop", "purge", "purge"], "succeeded"]);
});

test("a node that was stopped between two of its tries runs again as one that failed", async () => {
  const run = await runOf("a [retries=2]", { held: ["a"] });
  run.kill();
  const failure = { node: "a", status: "failed", exit_code: 1, error: "Exit code 1", cause: "exit", elapsed: 0 };
  run.record({ type: "node_retry", ...failure, delay: 0 }, { type: "node_complete", ...failure, success: false });
  assert.deepEqual(reasons(await run.resume(planOf("a [retries=2]"))), ["a failed"]);
});

test("a repeat that fails calls the handler that was passed over after its first attempt", async () => {
  const filled = "db [teardown=true]; db -> load -> check";
  for (const [more, fail, expected] of [
    ["load -> alert [on=failure]", "load", ["db", "load", "alert", "db:teardown"]],
    ["db -> alert [on=failure]", "db", ["db", "alert", "db:teardown"]],
    [
      "load -> undo [on=failure]; undo -> page; page [always=true]",
      "load",
      ["db", "load", "undo", "page", "db:teardown"],
    ],
    [
      "vpn [teardown=true]; vpn -> alert; load -> alert [on=failure]",
      "load",
      ["db", "load", "vpn", "db:teardown", "alert", "vpn:teardown"],
    ],
    ["load -> alert [on=failure]", undefined, ["db", "load", "check", "db:teardown"]],
  ]) {
    const body = `${filled}; ${more}`;
    const run = await runOf(body, { fail: ["check"] });
    const started = await startedByResume(run, body, {}, { fail: [fail] });
    assert.deepEqual(started.toSorted(), expected.toSorted(), more);
  }
});

test("a resume calls the handler of a repeat that failed, as it may, while there was no controller", async () => {
  const body = "db [teardown=true]; load [allow_failure=true]; db -> load -> check; load -> alert [on=failure]";
  const run = await runOf(body, { fail: ["check"] });
  await startedByResume(run, body, {}, { held: ["load"] });
  run.kill();
  await run.end("load", "failed", { cause: "exit", allowed: true });
  assert.deepEqual((await startedByResume(run, body)).sort(), ["alert", "check", "db:teardown"]);
});

test("a handler that a stop has passed over runs once its node, whose repeat was lost, fails again", async () => {
  const body = `other; db [teardown=true]; load [allow_failure=true]; db -> load; load -> alert [on=failure];
    {load alert} -> check`;
  const run = await runOf(body, { fail: ["load", "check"] });
  await startedByResume(run, body, {}, { held: ["load"] });
  await run.end("load", "failed", { cause: "lost", allowed: true });
  await run.carryOn({ fail: ["load", "alert"] });
  await run.resume(planOf(body), { from: ["other"] });
  await run.end("other", "failed", { cause: "exit" });
  await run.carryOn();
  assert.ok((await startedByResume(run, body, {}, { fail: ["load"] })).includes("alert"), run.story());
  assert.equal(run.state.end.status, "succeeded");
});

test("a node that failed in a refill is still said to fill its set-up, and not to be one", async () => {
  const body = "db [teardown=true]; db -> load -> check";
  const run = await runOf(body, { fail: ["check"] });
  await startedByResume(run, body, {}, { fail: ["load"] });
  assert.deepEqual(reasons(await run.resume(planOf(body))).slice(0, 2), ["db needed", "load refill"]);
});
