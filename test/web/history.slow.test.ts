import assert from "node:assert/strict";
import { after, test } from "node:test";
import { needsBrowser, serve, sharedBrowser } from "../browser.ts";
import { dot, HELD, ndjson, Rig, until } from "../rig.ts";
import { StandIns } from "../task/agent/stand-in.ts";
import { runOpener } from "./opened-run.ts";

const open = sharedBrowser(after);
const openRun = runOpener(open);

test("a renamed node keeps its log and time, and an attempt shows what it ran with", needsBrowser, async (t) => {
  const rig = new Rig(t);
  rig.write("sub/file", "");
  const work = { command: "echo said {{ who }}; test -e mended", env: "MODE=fast", cwd: "sub" };
  await rig.runPlan(dot({ old: work }), ["--set", "who=Ada"]);
  rig.write("plan.dot", dot({ renamed: work }));
  rig.write("sub/mended", "");
  assert.equal((await rig.tea(["resume"])).code, 0);
  const { shows, openNode } = await openRun(t, rig);
  await shows("Succeeded1 of 1");
  await shows(/old.*no longer in the plan/, "tbody tr");
  await openNode("old");
  await shows("said Ada", ".log");
  await shows(/Started.*\d:\d\d.*until.*Folder.*\/sub.*Values.*who=Ada.*Variables.*MODE=fast/s, ".attempt .facts");
  assert.match((await rig.tea(["report", "--format", "markdown"])).stdout, /old.*no longer in the plan/);
});

test("every display gives a retried node the same time", needsBrowser, async (t) => {
  const rig = new Rig(t);
  const { nodes } = await rig.runPlan(
    dot({ a: { command: "sleep 1; test -e once || { touch once; false; }", retries: 1 } }),
  );
  const { elapsed, total_elapsed: total } = nodes.a;
  assert.ok(elapsed >= 1 && total >= elapsed + 1, `${elapsed} and ${total}`);
  const { page } = await openRun(t, rig);
  const shown = await page.locator("tbody td").nth(3).textContent();
  assert.ok(Math.abs(Number.parseFloat(shown) - total) < 0.06, `${shown} and ${total}`);
  for (const words of [["status"], ["report", "--format", "markdown"]])
    assert.match((await rig.tea(words)).stdout, new RegExp(`\\ba\\b.* ${shown}`));
  const junit = (await rig.tea(["report", "--format", "junit"])).stdout;
  assert.equal(Number(/<testcase [^>]*time="([\d.]+)"/.exec(junit)[1]), total);
});

test(
  "a service counts until it is ready, a set-up says what it is, and allowed failures stay back",
  needsBrowser,
  async (t) => {
    const rig = new Rig(t);
    const allowed = Object.fromEntries(
      [..."abcdefghijkl"].map((id) => [id, { command: "false", allow_failure: true }]),
    );
    const nodes = { ...allowed, api: { command: HELD, service: true }, db: { command: "true", teardown: "false" } };
    await rig.runPlan(dot({ ...nodes, real: "sleep 2; false" }, "{api db} -> real"));
    const { page, shows } = await openRun(t, rig);
    await shows(/Failed, and allowed to: a, b.* and 4 more/, "header");
    assert.equal(await page.locator(".attention a").first().textContent(), "real");
    await shows(/set-up/, "#graph .node.succeeded");
    const { stdout } = await rig.tea(["report", "--format", "markdown"]);
    const { run_id } = await rig.status();
    const whole = ndjson(rig.read(`.tea/runs/${run_id}/journal.ndjson`)).at(-1).elapsed;
    assert.ok(Number(/critical path.*?([\d.]+)s/i.exec(stdout)[1]) <= whole + 0.05, `${stdout} in ${whole}`);
  },
);

test("an open foreach node leads on to its instances once it is listed", needsBrowser, async (t) => {
  const rig = new Rig(t);
  const list = `until [ -e go ]; do sleep 0.02; done; echo 'items=["x","y"]' >> "$TEA_OUTPUT"`;
  rig.startPlan(dot({ list, each: { foreach: "item={{ list.items }}", command: "true" } }, "list -> each"));
  const { page, shows, openNode } = await openRun(t, rig);
  await openNode("each");
  await shows("For each", "dialog");
  rig.write("go", "");
  await shows("these are its instances", "dialog");
  assert.deepEqual(await page.locator("dialog li a").allTextContents(), ["each[x]", "each[y]"]);
});

test("a list of an agent's actions says when its start is left out", needsBrowser, async (t) => {
  const rig = new StandIns(t).agent(
    "claude",
    `for n in $(seq 3000); do tool "step $n ${"x".repeat(99)}" 0; done; touch work; done_ ok`,
  );
  await rig.runPlan(dot({ a: { agent: "claude", prompt: "Write it", test: "true" } }));
  const { page, shows, openNode } = await openRun(t, rig);
  await openNode("a");
  await shows("step 3000", ".actions");
  await shows("Its earlier actions are left out here", "dialog");
  assert.equal(await page.locator(".actions li", { hasText: "step 1 " }).count(), 0);
});

test("the list of runs keeps its place on Back, and finds dates and failed nodes", needsBrowser, async (t) => {
  const rig = new Rig(t);
  await rig.runPlan(dot({ migrate: "false" }));
  for (let count = 0; count < 7; count++) await rig.runPlan(dot({ a: "true" }));
  const { page, shows } = await open(t, (await serve(rig)).url, {
    viewport: { width: 800, height: 250 },
    timezoneId: "UTC",
  });
  const oldest = page.locator(".runs a", { hasText: "migrate" });
  await oldest.scrollIntoViewIfNeeded();
  const place = await page.evaluate("scrollY");
  assert.ok(place > 100);
  await oldest.click();
  await shows("plan.dot failed", "h1");
  await page.goBack();
  await until(async () => (await page.evaluate("scrollY")) === place);
  const day = JSON.parse(
    rig.read(`.tea/runs/${await oldest.evaluate((link) => link.hash.slice(5))}/journal.ndjson`).split("\n")[0],
  ).timestamp.slice(0, 10);
  await page.getByRole("searchbox").fill(`migrate ${day}`);
  await until(async () => (await page.locator(".runs li").count()) === 1);
  await page.getByRole("searchbox").fill("1999-01-01");
  await shows("No run matches");
});
