import assert from "node:assert/strict";
import { rmSync, utimesSync } from "node:fs";
import { after, test } from "node:test";
import { needsBrowser, PHONE, sharedBrowser } from "../../browser.ts";
import { dot, HELD, Rig, until } from "../../rig.ts";
import { nastyRun } from "./nasty-run.ts";

const open = sharedBrowser(after);

async function openReport(t, rig, options) {
  assert.equal((await rig.tea(["report", "-o", "r.html"])).code, 0);
  return open(t, `file://${rig.path("r.html")}`, options);
}

/** As if all that has happened so far had happened 40 seconds earlier. */
async function backdate(rig) {
  const { run_id, nodes } = await rig.status();
  const journal = `.tea/runs/${run_id}/journal.ndjson`;
  rig.write(
    journal,
    rig.read(journal).replace(/\d{4}-[\d-]+T[\d:.]+Z/g, (time) => new Date(Date.parse(time) - 40_000).toISOString()),
  );
  for (const { log } of Object.values(nodes))
    if (log) utimesSync(rig.path(log), Date.now() / 1000 - 40, Date.now() / 1000 - 40);
}

test("it can be clicked, keyed, sorted and filtered, with no error and no request", needsBrowser, async (t) => {
  const rig = await nastyRun(t);
  const { page, troubles, shows } = await openReport(t, rig);
  const names = async () => (await page.locator("tbody .link").allTextContents()).map((name) => name.slice(0, 4));
  const opened = async () => {
    const text = await page.locator("dialog").innerText();
    await page.keyboard.press("Escape");
    await page.locator("dialog").waitFor({ state: "detached" });
    return text;
  };
  assert.match(await page.locator("h1").innerText(), /plan.dot failed/);
  await page.locator("#graph .failed", { hasText: "script" }).click();
  assert.equal(
    await page
      .locator("dialog .log span")
      .first()
      .evaluate((span) => span.style.color),
    "rgb(63, 185, 80)",
  );
  // A selection that is dragged out of the dialog.
  await page.locator("dialog .log").first().hover();
  await page.mouse.down();
  await page.mouse.move(5, 5);
  await page.mouse.up();
  assert.match(
    await opened(),
    /<script>alert\(1\)[\s\S]*Exit code 3[\s\S]*Attempt 2[\s\S]*<\/template><img[\s\S]*Attempt 1/,
  );
  await page.locator("#timeline .critical", { hasText: "slow" }).click();
  await page.reload();
  assert.match(await opened(), /sleep 0.1/);
  await page.locator('tbody [tabindex="0"]').focus();
  for (const key of ["ArrowDown", "ArrowUp", "Enter"]) await page.keyboard.press(key);
  assert.match(await opened(), /Log\n1\n2\n[\s\S]*bytes left out. The whole log: \S+huge\S+log[\s\S]*300000/);
  assert.equal(await page.evaluate("document.activeElement.textContent"), "huge");
  await page.getByRole("button", { name: "Node", exact: true }).click();
  assert.deepEqual(await names(), ["<scr", "huge", "last", "may", "slow"]);
  await page.getByRole("button", { name: "Time", exact: true }).click();
  assert.equal((await names())[0], "last");
  await page.selectOption("#status", "failed");
  await page.keyboard.type("/ALLOWED");
  await shows("1 of 5", "#shown");
  assert.deepEqual([await names(), await page.locator("#graph .dimmed").count()], [["may"], 4]);
  const ground = () => page.evaluate("getComputedStyle(document.documentElement).backgroundColor");
  const light = await ground();
  await page.emulateMedia({ colorScheme: "dark" });
  assert.notEqual(await ground(), light);
  assert.deepEqual(troubles, []);
  const plain = await openReport(t, rig, { ...PHONE, javaScriptEnabled: false });
  assert.deepEqual(
    [await plain.page.locator("#graph .node").count(), await plain.page.locator("tbody tr").count()],
    [5, 5],
  );
});

test("a resumed run is told truly: its stops, its times, and each attempt's command", needsBrowser, async (t) => {
  const rig = new Rig(t);
  const run = rig.startPlan(dot({ edited: "echo old-output; sleep 0.3; false", lost: HELD }));
  await rig.nodeIs("edited", "failed");
  await rig.started("lost");
  run.kill("SIGKILL");
  await run.done;
  rig.tmux("kill-server");
  await until(async () => (await rig.status()).nodes.lost.status === "failed");
  await backdate(rig);
  const seconds = async (page, name) => Number.parseFloat(await page.locator(`dt:text-is("${name}") + dd`).innerText());
  assert.ok((await seconds((await openReport(t, rig)).page, "Run time")) < 30);
  rig.finish("lost");
  rig.write("plan.dot", dot({ edited: "echo new-output; sleep 0.3", lost: HELD }));
  const { nodes } = await rig.startWithResult(["resume"]).done;
  rmSync(rig.path(nodes.lost.log));
  const { page, shows, button } = await openReport(t, rig);
  assert.ok((await seconds(page, "Run time")) < 30 && (await seconds(page, "All work")) < 30);
  const [stop, sheet] = [await page.locator(".grid b").boundingBox(), await page.locator(".sheet").boundingBox()];
  assert.ok(stop.width < sheet.width / 20);
  await shows(/stopped (4|5)\ds/, "#timeline");

  const tickAtMiddle = () =>
    page.locator("#timeline").evaluate((frame) => {
      const { x, width } = frame.querySelector("[data-drawn]").getBoundingClientRect();
      return (frame.getBoundingClientRect().x + frame.clientWidth / 2 - x) / width;
    });
  const [middle, ticks] = [await tickAtMiddle(), await page.locator(".axis i").count()];
  for (let times = 0; times < 5; times++) await button("Zoom into the timeline").click();
  assert.ok(Math.abs((await tickAtMiddle()) - middle) < 0.005);
  assert.ok((await page.locator(".axis i").count()) > 3 * ticks);

  const row = page.locator("tbody tr", { hasText: "edited" });
  await row.getByRole("link").click();
  assert.equal(await seconds(page, "Time"), Number.parseFloat(await row.locator("td").nth(3).innerText()));
  assert.deepEqual(await page.locator("dialog pre").allTextContents(), [
    "echo new-output; sleep 0.3",
    "new-output",
    "echo old-output; sleep 0.3; false",
    "old-output",
  ]);
  await page.mouse.click(5, 5);
  await page.locator("tbody").getByRole("link", { name: "lost" }).click();
  await shows(/Attempt 2.*The log's file is missing/, "dialog");
});

test("the filter applies to the boxes of a folded graph, and a box lists its nodes", needsBrowser, async (t) => {
  const rig = new Rig(t);
  const many = Array.from({ length: 700 }, (_, index) => `n${index}`).join(" ");
  await rig.runPlan(`digraph { node [command=false]; first -> {${many}} }`);
  const { page, shows } = await openReport(t, rig, PHONE);
  await page.fill("#search", "n69");
  await shows(/Phase 2\s*11 of 700 match/, "#graph .node:not(.dimmed)");
  await page.locator("#graph .dimmed", { hasText: "Phase 1" }).tap();
  await shows("1 of 701", "#shown");
  assert.deepEqual(
    [await page.locator("tbody .link").allTextContents(), await page.evaluate("document.documentElement.scrollWidth")],
    [["first"], 375],
  );
});
