import assert from "node:assert/strict";
import { after, test } from "node:test";
import { needsBrowser, PHONE, sharedBrowser } from "../browser.ts";
import { dot, HELD, NOTED, Rig, until } from "../rig.ts";
import { StandIns } from "../task/agent/stand-in.ts";
import { Project } from "../task/project.ts";
import { runOpener } from "./opened-run.ts";

const open = sharedBrowser(after);
const openRun = runOpener(open);

const GATE = { approve: "Sure?", command: NOTED };
const WRITER = '[ "$TEA_STEP" != "write test" ] || exit 0; cat >> "$RIG/prompts"; echo "$TEA_NODE" >> "$TEA_NODE.txt"';
const task = (more = {}) => ({ agent: WRITER, prompt: "Do it", test: "true", sandbox: "worktree", ...more });

function answersOf(page) {
  const sent: string[] = [];
  page.on("request", (request) => request.method() === "POST" && sent.push(request.postDataJSON().node));
  return sent;
}

test("a second tap, or a new question, does not approve another gate", needsBrowser, async (t) => {
  const rig = new Rig(t);
  rig.startPlan(dot({ held: HELD, early: GATE, one: GATE, two: GATE }, "held -> early"), [
    "--ask",
    "wait",
    "--schedule",
    "eager",
  ]);
  for (const node of ["one", "two"]) await rig.nodeIs(node, "waiting");
  const { page, shows, nodeIs } = await openRun(t, rig);
  const sent = answersOf(page);
  const approveOf = (name) => page.locator(".attention li", { hasText: name }).getByRole("button", { name: "Approve" });
  const [first, second] = [await approveOf("one").boundingBox(), await approveOf("two").boundingBox()];
  await approveOf("one").click();
  await nodeIs("one", "succeeded");
  await page.mouse.click(first.x + 9, first.y + 9);
  rig.finish("held");
  await shows("early", ".attention");
  assert.deepEqual(await approveOf("two").boundingBox(), second);
  assert.deepEqual(await page.locator(".attention li a").allTextContents(), ["one", "two", "early"]);
  assert.deepEqual([sent, rig.ran()], [["one"], ["held", "one"]]);
});

for (const isOrphaned of [false, true])
  test(
    `an edit that was not on screen is not approved, ${isOrphaned ? "without" : "with"} a controller`,
    needsBrowser,
    async (t) => {
      const rig = new Project(t);
      const run = rig.startPlan(dot({ a: task({ merge: "ask" }) }), ["--ask", "wait"]);
      await rig.nodeIs("a", "waiting");
      if (isOrphaned) run.kill("SIGKILL");
      const { page, shows, button, openNode } = await openRun(t, rig);
      await openNode("a");
      await shows("+a", ".file .added");
      // The edit comes between the press and its arrival.
      const edit = async (route) => {
        rig.write(`${rig.worktrees()[0]}/a.txt`, "unseen\n");
        await route.continue();
      };
      await page.route("**/act?*", edit, { times: 1 });
      await button("Approve").click();
      await shows("have changed since you saw them", "dialog");
      await shows("Edited since you opened this: a.txt");
      assert.deepEqual([(await rig.status()).nodes.a.status, rig.exists("a.txt")], ["waiting", false]);
      await button("Approve").click();
      await shows("Answered a");
      if (isOrphaned) await rig.tea(["resume"]);
      await until(() => rig.read("a.txt") === "unseen\n");
    },
  );

test("one note of several lines is sent back, and giving up asks first", needsBrowser, async (t) => {
  const rig = new Project(t);
  const run = rig.startPlan(dot({ a: task({ merge: "ask" }) }), ["--ask", "wait"]);
  await rig.nodeIs("a", "waiting");
  const { page, shows, button, agree } = await openRun(t, rig);
  assert.equal(await button("Send back").isEnabled(), false);
  await page.getByLabel("Note for a").fill("Use tabs.\nAnd be brief.");
  assert.equal(await page.getByRole("button", { name: "Approve" }).count(), 0, "the diff has not been on screen");
  await page.reload();
  await page.getByRole("link", { name: "Read the changes" }).click();
  assert.equal(await page.locator("dialog").getByLabel("Note for a").inputValue(), "Use tabs.\nAnd be brief.");
  await button("Send back").click();
  await until(() => rig.read("../prompts").includes("Use tabs.\nAnd be brief."));
  await page.locator("summary", { hasText: "a.txt new +2" }).waitFor();
  await button("Give up").click();
  await shows("It fails, nothing is merged", ".confirm");
  await button("No").click();
  assert.equal((await rig.status()).nodes.a.status, "waiting");
  await agree("Give up");
  assert.deepEqual([(await run.done).code, rig.exists("a.txt")], [1, false]);
});

test(
  "a retry or a resume of an ended run names all that will run, and asks again if that changes",
  needsBrowser,
  async (t) => {
    const rig = new Rig(t);
    const plan = (good) => dot({ good, bad: `${NOTED}; test -e mended`, worse: `${NOTED}; test -e mended` });
    await rig.runPlan(plan(NOTED));
    const { page, shows, button, openNode } = await openRun(t, rig);
    await openNode("bad");
    await button("Retry").click();
    await shows(/start bad anew.*worse/s, ".confirm");
    await button("No").click();
    await button("Close").click();
    await button("Resume run").click();
    await shows("worse", ".confirm");
    assert.doesNotMatch(await page.locator(".confirm").textContent(), /good.*command/);
    rig.write("plan.dot", plan(`${NOTED}; true`));
    await button("Yes, resume").click();
    await shows(/good.*command/, ".confirm");
    assert.equal(rig.ran().length, 3);
    rig.write("mended", "");
    await button("Yes, resume").click();
    await shows("succeeded", "h1");
    assert.equal(rig.ran().length, 6);
  },
);

test("in a paused run an answer starts nothing", needsBrowser, async (t) => {
  const rig = new Rig(t);
  const run = rig.startPlan(dot({ gate: GATE }), ["--ask", "wait"]);
  await rig.nodeIs("gate", "waiting");
  const { shows, button } = await openRun(t, rig);
  await button("Pause run").click();
  await shows("is paused", "h1");
  await button("Approve").click();
  await shows("waiting for the run to go on", "tbody");
  assert.deepEqual(rig.ran(), []);
  await button("Resume run").click();
  assert.deepEqual([(await run.done).code, rig.ran()], [0, ["gate"]]);
});

test("at a budget question no two buttons have one name, and Say acts once", needsBrowser, async (t) => {
  const rig = new StandIns(t).agent("claude", 'echo "$turn" >> work; held a; done_ ok');
  rig.startPlan(dot({ a: { agent: "claude", prompt: "Write it", test: "false", budget: "$0.50" } }), ["--ask", "wait"]);
  await rig.started("a");
  const { page, shows, button, openNode } = await openRun(t, rig);
  await openNode("a");
  const sent = answersOf(page);
  await page.getByLabel("Message for the agent").fill("Use tabs");
  await button("Say").dblclick();
  await shows("Told a.");
  assert.deepEqual(sent, ["a"]);
  rig.finish("a");
  await shows(/budget/, "dialog .notice.waiting");
  await button("Start anew").waitFor();
  const names = await page.locator("dialog .offers button").allTextContents();
  assert.deepEqual(names, [...new Set(names)]);
  assert.ok(names.includes("Retry"));
});

test(
  "the morning view has what needs a look first, and each story with its reviews, undo and redo",
  needsBrowser,
  async (t) => {
    const rig = new Project(t);
    const review = 'test "$(wc -l < first.txt)" -gt 1 || { echo Too short; exit 1; }';
    const plan = {
      first: task({ review, once: true }),
      second: task({ once: true }),
      broken: task({ test: "false", max_fixes: 0 }),
    };
    await rig.runPlan(dot(plan, "first -> second -> broken"));
    const { page, troubles, shows, button } = await openRun(t, rig, PHONE);
    await shows("2 of 3 done");
    assert.deepEqual(await page.locator(".stories h3 a").allTextContents(), ["broken", "first", "second"]);
    const card = (name) => page.locator(".stories > li").filter({ has: page.getByRole("link", { name, exact: true }) });
    assert.equal(await card("second").locator("code").textContent(), `${rig.git("rev-parse", "HEAD").slice(0, 7)} `);
    assert.match(
      await card("first").locator(".reviews").textContent(),
      /Round 1: reject.*Too short.*Round 2: approve/s,
    );
    await card("second").getByText("Changes").tap();
    await shows("+second", ".stories .added");
    assert.equal(await page.evaluate("document.documentElement.scrollWidth"), PHONE.viewport.width);
    await card("first").getByRole("button", { name: "Undo" }).tap();
    await shows(/tasks that rest on it.*Reverts.*Reverts/s, ".confirm");
    await button("Yes, undo").tap();
    await shows("0 of 3 done");
    assert.deepEqual([rig.exists("first.txt"), rig.exists("second.txt")], [false, false]);
    await card("first").getByRole("button", { name: "Redo" }).tap();
    await button("Yes, redo").tap();
    await until(() => rig.exists("first.txt") && rig.exists("second.txt"));
    assert.deepEqual(troubles, []);
  },
);
