import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { test } from "node:test";
import { logModeOf } from "../../../src/view/logs/outlet.ts";
import { LineReader, LONGEST_LINE } from "../../../src/view/logs/run-logs.ts";
import { dot, HELD, ndjson, Rig, until } from "../../rig.ts";

const FLAKY = { command: "if [ -e tried ]; then echo second; else touch tried; echo first; exit 1; fi", retries: 1 };
const onGitHub = (rig) => ({ env: { CI: "true", GITHUB_ACTIONS: "true", GITHUB_STEP_SUMMARY: rig.path("step.md") } });
/** The lines that GitHub's runner would try to obey. */
const commands = (text) => text.split(/\r\n?|\n/).filter((line) => /^\s*::|##\[/.test(line));
const readAll = (reader) => {
  let text = "";
  for (let part = reader.next(); part !== undefined; part = reader.next()) text += part;
  return text;
};

test("CI makes group the default", () => {
  const modes = [undefined, "", "0", "False", "true", "1"].map((CI) => logModeOf({}, { CI }));
  assert.deepEqual(modes, [undefined, undefined, undefined, undefined, "group", "group"]);
  assert.equal(logModeOf({ quiet: true }, { CI: "1" }), undefined);
  assert.equal(logModeOf({ quiet: true, logs: "stream" }, { CI: "1" }), "stream");
});

test("lines come out whole wherever the writes were cut", (t) => {
  const path = new Rig(t).write("log", "");
  const reader = new LineReader(path);
  let text = "";
  for (const byte of Buffer.from("\x1b[31mgrün ✓\x1b[0m\r\n\r\n10%\r100%\r\r\nno end")) {
    appendFileSync(path, Buffer.of(byte));
    text += readAll(reader);
  }
  reader.seal();
  appendFileSync(path, " from a daemon\n");
  assert.equal(text + readAll(reader) + reader.rest(), "grün ✓\n\n100%\nno end\n");
});

test("a log without line ends is broken, and loses nothing", (t) => {
  const log = "é".repeat(LONGEST_LINE * 2.5);
  const reader = new LineReader(new Rig(t).write("log", log));
  const lines = (readAll(reader) + reader.rest()).trimEnd().split("\n");
  assert.equal(lines.length, 3);
  assert.ok(lines.join("") === log);
});

test("stream shows lines while nodes run, each once and behind its name", async (t) => {
  const rig = new Rig(t);
  const talk = `seq 20000; printf half; ${HELD}`;
  const running = rig.startPlan(dot({ a: talk, b: talk, flaky: FLAKY }), ["--logs", "stream", "--stream"]);
  await until(() => ["a", "b"].every((id) => running.stderr.includes(`[${id}] 20000\n`)));
  for (const id of ["a", "b"]) rig.finish(id);
  const { stdout, stderr } = await running.done;
  const expected = [...Array.from({ length: 20000 }, (_, index) => index + 1), "half"];
  for (const id of ["a", "b"])
    assert.deepEqual(
      stderr.split("\n").filter((line) => line.includes(`[${id}]`)),
      expected.map((line) => `[${id}] ${line}`),
    );
  assert.match(stderr, /^\[flaky\] first$.*^\[flaky \(attempt 2\)\] second$/ms);
  assert.equal(ndjson(stdout).at(-1).type, "complete");
});

test("failed prints only the attempts that fail, and none prints no line", async (t) => {
  const rig = new Rig(t);
  const plan = dot({ good: "echo fine", bad: "seq 30; echo broke; exit 3", flaky: FLAKY });
  const { stderr } = await rig.runPlan(plan, ["--logs", "failed"]);
  assert.match(stderr, /--- Log of bad ---\n1\n(\d+\n){29}broke\n✗ bad failed/);
  assert.match(stderr, /--- Log of flaky ---\nfirst\n/);
  assert.doesNotMatch(stderr, /fine|second/);
  const silent = await rig.tea(["resume", "--logs", "none"], onGitHub(rig));
  assert.equal(silent.code, 1);
  assert.doesNotMatch(silent.stderr + rig.read("step.md"), /broke/);
});

test("a resume prints the logs of the attempts that it takes over", async (t) => {
  const rig = new Rig(t);
  const talk = `echo "from $TEA_NODE"; ${HELD}`;
  await rig.crashOnce(dot({ ended: talk, going: talk }), ["ended", "going"]);
  rig.finish("ended");
  await rig.nodeIs("ended", "succeeded");
  const running = rig.start(["resume", "--logs", "group"]);
  await until(() => running.stderr.includes("from ended"));
  rig.finish("going");
  assert.deepEqual((await running.done).stderr.match(/^from .*/gm), ["from ended", "from going"]);
});

test("a reader that takes nothing holds up neither the run nor a signal", async (t) => {
  const rig = new Rig(t);
  const running = rig.startPlan(dot({ loud: "seq 300000", next: "true" }, "loud -> next"), ["--logs", "group"]);
  running.child.stderr.pause();
  await rig.nodeIs("next", "succeeded");
  assert.equal((await rig.tea(["status", "--wait"])).code, 0);
  running.kill("SIGTERM");
  await until(() => running.child.exitCode !== null);
  running.child.stderr.resume();
  assert.equal((await running.done).code, 0);
});

test("GitHub gets folds, annotations and a summary, and no command from a label, a log or an inner run", async (t) => {
  const rig = new Rig(t);
  rig.write("inner.dot", dot({ within: "echo inside; exit 1" }));
  rig.write(
    "said",
    "::endgroup::\n \u00a0::error::x\na\r::error::y\n:\x1b[0m:error::z\nb ##[error]%0A\n::add-mask::hush\n",
  );
  const plan = dot(
    {
      outer: "tea run inner.dot || true",
      soft: { command: "exit 2", allow_failure: true },
      bad: { label: "::error::a,b ##[error]", command: "cat said; exit 1" },
    },
    "outer -> soft -> bad",
  );
  const { stdout, stderr } = await rig.runPlan(plan, ["--stream"], onGitHub(rig));
  const said = ": :endgroup::%0A \u00a0: :error::x%0A: :error::y%0A: :error::z%0Ab ## [error]%250A%0A: :add-mask::***";
  assert.deepEqual(commands(stdout + stderr), [
    ...["::group::✓ outer", "::endgroup::", "::group::✗ soft", "::endgroup::"],
    ...["::group::✗ ::error::a,b ## [error]", "::endgroup::"],
    "::warning title=soft::soft failed (exit code 2, allowed)",
    `::error title=%3A %3Aerror%3A%3Aa%2Cb ## [error]::: :error::a,b ## [error] failed (exit code 1)%0A${said}`,
  ]);
  assert.match(stderr, /--- Log of within ---\ninside\n/);
  assert.ok(JSON.stringify(ndjson(stdout)).includes("a,b ##[error]"));
  assert.equal(rig.read("step.md").match(/^## /gm).length, 1);
  assert.match(rig.read("step.md"), /^## plan.dot failed/m);
});

test("a node that is retried by hand has a log for each attempt, in one phase", async (t) => {
  const rig = new Rig(t);
  const running = rig.startPlan(dot({ a: `echo hello; ${HELD}` }), ["--logs", "group"]);
  await rig.started("a");
  await rig.tea(["retry", "a"]);
  await until(() => rig.ran().length === 2);
  rig.finish("a");
  assert.deepEqual((await running.done).stderr.match(/^(=== Phase|--- Log|hello).*/gm), [
    ...["=== Phase 1/1 ===", "--- Log of a ---", "hello"],
    ...["--- Log of a (attempt 2) ---", "hello"],
  ]);
});
