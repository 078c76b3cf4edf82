import assert from "node:assert/strict";
import { cpSync, renameSync } from "node:fs";
import { after, test } from "node:test";
import { needsBrowser, PHONE, serve, sharedBrowser } from "../browser.ts";
import { dot, HELD, NOTED, Rig, until } from "../rig.ts";
import { StandIns } from "../task/agent/stand-in.ts";
import { Project } from "../task/project.ts";
import { runOpener, tunnelTo } from "./opened-run.ts";

const open = sharedBrowser(after);
const openRun = runOpener(open);
const NASTY = "<img src=x onerror=alert(1)> $(touch x)";

test("runs that need a person are on top, and call by title and notification", needsBrowser, async (t) => {
  const rig = new Rig(t);
  const { page, troubles, shows, button } = await open(t, (await serve(rig)).url, PHONE);
  await shows("There is no run yet");
  await page.evaluate(`window.told = [];
    window.Notification = class { static permission = "granted"; constructor(title, { body }) { told.push(title + ": " + body) } }; 0`);
  const gated = rig.startPlan(dot({ gate: { approve: `${NASTY}?`, command: NOTED } }), ["--ask", "wait"]);
  await shows("needs you", ".runs");
  for (const name of ["first", "second"]) {
    rig.write(`${name}.dot`, dot({ a: "true" }));
    await rig.tea(["run", `${name}.dot`]);
  }
  await shows("second.dot", ".runs .succeeded");
  assert.deepEqual(await page.locator(".runs b").allTextContents(), ["plan.dot", "second.dot", "first.dot"]);
  assert.match(await page.title(), /^\(1\) Needs you/);
  assert.deepEqual(await page.evaluate("told"), [`gate needs you: ${NASTY}?`]);
  await page.getByRole("searchbox").fill("FIRST succ");
  await page.reload();
  await shows("first.dot");
  assert.deepEqual(await page.locator(".runs b").allTextContents(), ["first.dot"]);
  await page.getByRole("link", { name: "1 needs you" }).tap();
  await shows(NASTY, "dialog");
  assert.equal(await page.evaluate("document.documentElement.scrollWidth"), PHONE.viewport.width);
  await button("Approve").tap();
  assert.deepEqual([(await gated.done).code, rig.ran()], [0, ["gate"]]);
  await until(async () => (await page.title()) === "plan.dot succeeded · tea");
  assert.deepEqual(troubles, []);
});

test("pause, resume, cancel, retry and skip reach a live run, and then an ended one", needsBrowser, async (t) => {
  const rig = new Rig(t);
  const run = rig.startPlan(
    dot({ held: HELD, bad: "test -e mended", worse: "false", last: HELD }, "{bad worse} -> last"),
    ["--schedule", "eager", "-k"],
  );
  const { page, troubles, shows, button, openNode, agree, nodeIs } = await openRun(t, rig);
  await nodeIs("worse", "failed");
  // The reply to the pause never comes, and must not hold up the next action.
  await page.route("**/act?*", (route) => route.fetch(), { times: 1 });
  await button("Pause run").click();
  await shows("plan.dot is paused", "h1");
  await button("Resume run").click();
  await shows("is still running", "h1");
  rig.write("mended", "");
  await openNode("bad");
  await button("Retry").click();
  await shows(/Attempt 2.*succeeded.*Attempt 1.*exit code 1/, "dialog");
  await page.goBack();
  await openNode("worse");
  await button("Skip").click();
  await button("No").click();
  await agree("Skip");
  await page.keyboard.press("Escape");
  await nodeIs("last", "running");
  await openNode("last");
  await agree("Cancel");
  await shows("cancelled", "dialog h2");
  await button("Close").click();
  await agree("Cancel run");
  assert.deepEqual([(await run.done).code, (await rig.status()).nodes.worse.status], [130, "skipped"]);
  await shows("was cancelled", "h1");
  for (const node of ["held", "last"]) rig.finish(node);
  await agree("Resume run");
  await shows("plan.dot succeeded", "h1");
  await openNode("last");
  await agree("Retry");
  await shows(/Attempt 3\W+succeeded/, "dialog");
  assert.deepEqual([rig.ran().sort().join(), troubles], ["held,held,last,last,last", []]);
});

test("it reconnects, says when the controller is dead, and its own death harms no run", needsBrowser, async (t) => {
  const rig = new Rig(t);
  const run = rig.startPlan(dot({ a: HELD, b: HELD, c: HELD }, "a -> b -> c"));
  await rig.started("a");
  const { ui, url } = await serve(rig);
  const tunnel = await tunnelTo(t, url);
  const { page, shows, agree } = await open(t, `${tunnel.url}#run=${(await rig.status()).run_id}`);
  await shows("is still running", "h1");
  tunnel.cut();
  await shows("The link to tea ui is lost");
  rig.finish("a");
  await rig.started("b");
  tunnel.mend();
  await shows(/Succeeded1 of 3/);
  assert.equal(await page.getByRole("alert").count(), 0);
  run.kill("SIGKILL");
  await shows("Its controller is dead");
  rig.finish("b");
  await shows(/Succeeded2 of 3/);
  await agree("Resume run");
  await rig.started("c");
  ui.child.kill("SIGKILL");
  await ui.done;
  await serve(rig, ["--port", new URL(url).port]);
  await shows("tea ui has been started anew");
  rig.finish("c");
  assert.deepEqual([(await rig.tea(["status", "--wait"])).code, rig.ran()], [0, ["a", "b", "c"]]);
});

test("a node's terminal keeps its size, and takes keys only after a click", needsBrowser, async (t) => {
  const rig = new Rig(t);
  const command = String.raw`stty size > size; printf '\033[38;2;1;200;3mname?\033[0m '; read -r one; read -r two; stty size >> size; printf '%s|%s' "$one" "$two" > got; seq 200000`;
  const run = rig.startPlan(dot({ ask: command }));
  const { page, troubles, shows, button } = await openRun(t, rig, { viewport: { width: 700, height: 600 } });
  await page.locator('#graph [tabindex="0"]').focus();
  await page.keyboard.press("Enter");
  await shows("name?", ".xterm-rows");
  await page.locator(".xterm-screen").click({ position: { x: 9, y: 9 } });
  await page.keyboard.type("ignored\n");
  await button("Type in the terminal").click();
  await page.locator(".takes-keys .xterm.focus").waitFor();
  await page.keyboard.type("é; $(x) -l");
  await button("Enter").click();
  assert.equal(await page.locator(".xterm.focus").count(), 1, "a spare key leaves the keyboard in the terminal");
  await shows("name? é; $(x) -l", ".xterm-rows");
  await page.keyboard.press("Control+]");
  await shows("You are only watching");
  await page.keyboard.press("Enter");
  await page.locator(".takes-keys .xterm.focus").waitFor();
  await page.evaluate(`const clipboardData = new DataTransfer(); clipboardData.setData("text", "pasted\\n");
    document.activeElement.dispatchEvent(new ClipboardEvent("paste", { clipboardData }))`);
  assert.deepEqual([(await run.done).code, rig.read("got")], [0, "é; $(x) -l|pasted"]);
  assert.equal(new Set(rig.read("size").trim().split("\n")).size, 1);

  await shows(/199999\s200000$/, ".log");
  const lines = async () => (await page.locator(".log").textContent()).split("\n");
  await page.getByRole("link", { name: "Start" }).click();
  await shows(/^name\?/, ".log");
  const last = Number((await lines()).at(-1));
  await page.getByRole("link", { name: "Later" }).click();
  await shows(/^\d/, ".log");
  assert.deepEqual([Number((await lines())[0]), troubles], [last + 1, []]);
});

test("a diff is read file by file before the merge, and a note goes with the answer", needsBrowser, async (t) => {
  const rig = new Project(t);
  const agent = `cat >> "$RIG/prompts"; echo '${NASTY}' >> shared.txt; echo new > 'é "b".txt'`;
  const run = rig.startPlan(
    dot({ task: { agent, prompt: "Do it", write_test: "true", test: "true", sandbox: "worktree", merge: "ask" } }),
    ["--ask", "wait"],
  );
  await rig.nodeIs("task", "waiting");
  const { page, troubles, shows, button, openNode } = await openRun(t, rig);
  await openNode("task");
  await shows(`+${NASTY}`, ".file .added");
  assert.deepEqual(await page.locator("dialog summary").allTextContents(), [
    "shared.txt  +1 −0",
    'é "b".txt new +1 −0',
  ]);
  await page.locator("dialog").getByLabel("Note for task").fill(`Once more ${NASTY}`);
  await button("Send back").click();
  await until(() => rig.read(`${rig.root}/prompts`).includes(`Once more ${NASTY}`));
  await shows(/Answered task/, "dialog");
  await page.locator("summary", { hasText: "shared.txt  +2" }).waitFor();
  await button("Approve").click();
  await page.getByRole("link", { name: "Log" }).click();
  await shows(`Note: Once more ${NASTY}`, ".attempt .facts");
  assert.deepEqual([(await run.done).code, rig.read("shared.txt"), troubles], [0, `one\n${NASTY}\n${NASTY}\n`, []]);
});

test("an agent's actions and usage are shown as text, and it can be told something", needsBrowser, async (t) => {
  const rig = new StandIns(t).agent(
    "claude",
    `tool '${NASTY}' 0; touch work; until [ -e go ]; do sleep 0.02; done; done_ ok`,
  );
  const run = rig.startPlan(dot({ a: { agent: "claude", prompt: "Write it", test: "true" } }));
  const { page, troubles, shows, button, openNode } = await openRun(t, rig);
  await until(() => rig.exists("work"));
  await openNode("a");
  await page.getByRole("link", { name: "Log" }).click();
  await shows(`Bash ${NASTY}`, ".actions");
  await page.getByLabel("Message for the agent").fill("Use tabs");
  await button("Say").click();
  await shows("Told a.");
  rig.write("go", "");
  assert.equal((await run.done).code, 0);
  assert.match(rig.turn("a", 2), /Use tabs/);
  await shows(/Usage\$\d/, "dialog");
  await shows(/Cost\$\d/, "header");
  assert.deepEqual([rig.exists("x"), troubles], [false, []]);
});

test("a double click or a held key acts once, though another button takes the place", needsBrowser, async (t) => {
  const rig = new Rig(t);
  const gate = { approve: "Sure?", command: NOTED };
  const run = rig.startPlan(dot({ one: gate, two: gate }), ["--ask", "wait"]);
  for (const node of ["one", "two"]) await rig.nodeIs(node, "waiting");
  const { page, shows, button, nodeIs } = await openRun(t, rig);
  const sent: string[] = [];
  page.on("request", (request) => request.method() === "POST" && sent.push(request.postDataJSON().type));
  await page.getByRole("button", { name: "Approve" }).first().click();
  await nodeIs("one", "succeeded");
  assert.equal(await page.getByLabel("Note for two").count(), 0, "nobody would get a note");
  await button("Approve").hover();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await button("Pause run").focus();
  await page.keyboard.down("Enter");
  await shows("Resume run", '.offers[aria-busy="false"]');
  await page.keyboard.down("Enter");
  await page.keyboard.up("Enter");
  await shows("is paused", "h1");
  assert.deepEqual(sent, ["answer", "pause"]);
  await button("Resume run").click();
  await button("Reject").click();
  assert.deepEqual([(await run.done).code, rig.ran()], [1, ["one"]]);
});

test("a service holds no slot, a retry is announced, and a tall graph is fitted", needsBrowser, async (t) => {
  const rig = new Rig(t);
  const others = Object.fromEntries([..."abcdefghijk"].map((name) => [name, "true"]));
  const flaky = { command: String.raw`printf '\033[?1049hmenu\033[?1049l'; false`, retries: 1, retry_delay: "1h" };
  const plan = dot({ api: { command: HELD, service: true }, flaky, ...others }, "api -> {flaky a b c d e f g h i j k}");
  rig.startPlan(plan, ["-j", "1"]);
  const { page, shows, openNode } = await openRun(t, rig);
  await shows("Succeeded11 of 13");
  await shows("retry 1/1", "tbody");
  assert.deepEqual(await page.locator(".lane:not(.axis) > span").allTextContents(), ["Slot 1", "Service"]);
  await page.locator("#graph svg").waitFor();
  assert.equal(await page.locator("#graph").evaluate((frame) => frame.scrollHeight - frame.clientHeight), 0);
  await openNode("flaky");
  await shows(/retry 1\/1 in \d/, "dialog");
  await shows(/Download.*menu/, "dialog");
});

test("an older run has one time, and a journal that is damaged or mended is read anew", needsBrowser, async (t) => {
  const rig = new Rig(t);
  const [id, folder] = ["hdite3burbg9", "state/runs/hdite3burbg9"];
  cpSync(new URL(`../stored/runs/${id}`, import.meta.url), rig.path(folder), { recursive: true });
  const { url } = await serve(rig, [], { env: { TEA_STATE_DIR: rig.path("state") } });
  const { page, shows } = await open(t, url);
  assert.match(await page.locator(".runs small").textContent(), / 1\.2s$/);
  await page.locator(".runs a").click();
  await shows("Run time1.2s");
  const journal = rig.read(`${folder}/journal.ndjson`);
  const save = (text) => {
    rig.write("edited", text);
    renameSync(rig.path("edited"), rig.path(`${folder}/journal.ndjson`));
  };
  save(journal.replace(/\n.*/, "\nnonsense"));
  await shows("is damaged at line 2");
  save(journal);
  await shows("plan.dot failed", "h1");
});
