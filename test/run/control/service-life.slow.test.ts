// How a service is found ready, stopped and kept up.

import assert from "node:assert/strict";
import { test } from "node:test";
import { dot, NOTED, Rig, sleepInOwnSession, until } from "../../rig.ts";

const withUser = (db) => dot({ db: { service: true, ...db }, use: NOTED }, "db -> use");

test("a ready that passes before the service has started fails it, and nothing is tested", async (t) => {
  const rig = new Rig(t);
  rig.write("answers", "");
  const db = { command: `${NOTED}; sleep 600`, ready: "cat answers", teardown: NOTED };
  const { code, nodes } = await rig.runPlan(withUser(db));
  assert.deepEqual([code, rig.ran()], [1, []]);
  assert.match(nodes.db.error, /already passes/);
  assert.equal((await rig.tea(["resume"])).code, 1);
});

test("a try of ready that hangs is ended, and made again", async (t) => {
  const rig = new Rig(t);
  const ready = "test -e up || exit; test -e tried || { touch tried; sleep 617; }";
  assert.equal((await rig.runPlan(withUser({ command: "touch up; sleep 600", ready }))).code, 0);
  await rig.assertNothingLeft();
});

test("a service gets its stop_signal, and the time to save its data though its shell has ended", async (t) => {
  const rig = new Rig(t);
  rig.write(
    "store.js",
    `process.on("SIGUSR2", () => setTimeout(() => process.exit(fs.writeFileSync("saved", "")), 1000));
    const fs = require("fs"); fs.writeFileSync("up", ""); setInterval(Date, 9e6)`,
  );
  const command = `"${process.execPath}" store.js >/dev/null 2>&1 </dev/null; true`;
  const { code, stderr } = await rig.runPlan(withUser({ command, ready: "test -e up", stop_signal: "SIGUSR2" }));
  assert.deepEqual([code, rig.exists("saved"), /killed/.test(stderr)], [0, true, false]);
});

test("a node that had to be killed is named, even with -q", async (t) => {
  const rig = new Rig(t);
  const db = { command: "trap '' TERM; echo up; while sleep 0.1; do :; done", ready_log: "up", stop_timeout: "0.2s" };
  const { stderr, nodes } = await rig.runPlan(withUser(db), ["-q"]);
  assert.match(stderr, /Had to be killed: db/);
  assert.equal(nodes.db.killed, true);
});

test("a service that fails by going into the background leaves no daemon", async (t) => {
  const rig = new Rig(t);
  const command = `(touch began; exec ${sleepInOwnSession(618)}) >/dev/null 2>&1 & until test -e began; do sleep 0.02; done`;
  assert.equal((await rig.runPlan(withUser({ command, ready: "false" }))).code, 1);
  await rig.assertNothingLeft();
});

test("a service that is named stays up after its descendants", async (t) => {
  const rig = new Rig(t);
  const running = rig.startPlan(withUser({ command: "sleep 600" }), ["db", "use"]);
  await rig.nodeIs("use", "succeeded");
  assert.equal((await rig.status()).nodes.db.status, "running");
  running.kill("SIGINT");
  assert.equal((await running.done).code, 130);
});

test("under --watch, only the services that a change concerns start again, whatever fails", async (t) => {
  const rig = new Rig(t);
  const serves = (more) => ({ service: true, command: `${NOTED}; exec sleep 600`, ...more });
  const nodes = {
    db: serves({ teardown: 'echo undone >> "$RIG/ran"' }),
    api: serves({ sources: "api.src" }),
    build: { command: `${NOTED}; grep good page.src > page`, sources: "page.src", generates: "page" },
    web: serves({ command: `${NOTED}; touch served; exec sleep 600`, ready: "test -e served" }),
  };
  const plan = (more = {}) => rig.write("plan.dot", dot({ ...nodes, ...more }, "db -> {api web}; build -> web"));
  plan();
  for (const file of ["api.src", "page.src"]) rig.write(file, "good");
  const watch = rig.start(["run", "--watch"]);
  let [rounds, seen] = [0, 0];
  const next = async (change) => {
    change();
    rounds++;
    await until(() => watch.stderr.split("Watching for changes").length > rounds, `round ${rounds}: ${watch.stderr}`);
  };
  const ran = async (...names) => {
    await until(() => rig.ran().length >= seen + names.length);
    assert.deepEqual(rig.ran().slice(seen).sort(), names, watch.stderr);
    seen += names.length;
  };
  await next(() => {});
  await ran("api", "build", "db", "web");
  await next(() => rig.write("page.src", "good too"));
  await ran("build", "web");
  await next(() => rig.write("page.src", "bad"));
  await ran("build");
  assert.match(watch.stderr, /Failed: build/);
  await next(() => rig.write("api.src", "other"));
  await ran("api", "build");
  await next(() => rig.write("page.src", "good again"));
  await ran("build", "web");
  await next(() => plan({ more: NOTED }));
  await ran("more");
  await next(() => rig.write("plan.dot", dot({ db: nodes.db, api: nodes.api }, "db -> api")));
  await until(async () => (await rig.processes(/^sleep 600/)).length === 2);
  await ran();
  watch.kill("SIGINT");
  assert.equal((await watch.done).code, 130);
  await ran("undone");
  await rig.assertNothingLeft();
});

test("a change that comes while the same nodes run in another terminal is tested after them", async (t) => {
  const rig = new Rig(t);
  rig.write("code", "one\n");
  rig.write(
    "plan.dot",
    dot({ test: { sources: "code", command: "cat code >> tested; while test -e hold; do sleep 0.02; done" } }),
  );
  const watch = rig.start(["run", "--watch"]);
  await until(() => /Watching/.test(watch.stderr));
  rig.write("hold", "");
  const other = rig.start(["run", "--fresh"]);
  await until(() => rig.read("tested") === "one\none\n");
  rig.write("code", "two\n");
  await until(() => /tested after it/.test(watch.stderr));
  await rig.spawn("rm", ["hold"]).done;
  await other.done;
  await until(() => rig.read("tested") === "one\none\ntwo\n");
});

test("under --watch, a server that answers while the service is down is not taken for it", async (t) => {
  const rig = new Rig(t);
  const db = { command: "touch up; exec sleep 600", sources: "conf", ready: "sh ping", teardown: "rm up" };
  rig.write("ping", "test -e up");
  rig.write("conf", "one");
  rig.write(
    "plan.dot",
    dot({ db: { ...db, service: true }, use: NOTED, x: { service: true, command: "sleep 600" } }, "db -> use"),
  );
  const watch = rig.start(["run", "--watch"]);
  await until(() => /Watching/.test(watch.stderr));
  rig.write("ping", "true");
  rig.write("conf", "two");
  await until(() => /already passes/.test(watch.stderr));
  assert.deepEqual(rig.ran(), ["use"]);
});

test("under --watch, the fault of a broken plan stays on the screen, and so does a service that is down", async (t) => {
  const rig = new Rig(t);
  const serves = { service: true, command: "sleep 600" };
  rig.write("plan.dot", dot({ db: serves, web: serves }));
  const terminal = rig.terminal();
  terminal.type("tea run --watch");
  await terminal.shows(/watching for changes/);
  rig.write("plan.dot", "digraph {");
  await terminal.shows(/error:/);
  await rig.tea(["cancel", "db"]);
  const screen = await terminal.shows(/■ db/);
  assert.deepEqual([screen.match(/Syntax error/g).length, screen.match(/watching for changes/g).length], [1, 1]);
});
