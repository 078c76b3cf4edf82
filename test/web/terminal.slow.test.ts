import assert from "node:assert/strict";
import { after, test } from "node:test";
import { needsBrowser, serve, sharedBrowser } from "../browser.ts";
import { dot, HELD, Rig, until } from "../rig.ts";
import { runOpener } from "./opened-run.ts";

const open = sharedBrowser(after);
const openRun = runOpener(open);

async function typingIn(t, rig, command, options) {
  const run = rig.startPlan(dot({ a: command }));
  await rig.nodeIs("a", "running");
  const opened = await openRun(t, rig, options);
  await opened.openNode("a");
  await opened.button("Type in the terminal").click();
  await opened.page.locator(".takes-keys .xterm.focus").waitFor();
  return { ...opened, run };
}

test("the prompt is in view after a screenful, and the wheel types nothing", needsBrowser, async (t) => {
  const rig = new Rig(t);
  const command = `seq 100; printf 'Deploy? '; read -r reply; printf %s "$reply" > got`;
  const { page, shows, run, endsInView } = await typingIn(t, rig, command, { viewport: { width: 1280, height: 450 } });
  await shows("Deploy?", ".xterm-rows");
  await until(() => endsInView(".cursor-row"));
  await page.setViewportSize({ width: 700, height: 330 });
  await until(() => endsInView(".cursor-row"));
  await page.mouse.move(400, 200);
  for (const distance of [-300, 300]) await page.mouse.wheel(0, distance);
  await page.keyboard.type("yes\n");
  assert.deepEqual([(await run.done).code, rig.read("got")], [0, "yes"]);
});

for (const [mode, start] of Object.entries({ normal: "true", application: "tput smkx" }))
  test(`keys arrive as tmux send-keys gives them, in ${mode} mode`, needsBrowser, async (t) => {
    const rig = new Rig(t);
    const keys = {
      Home: "Home",
      End: "End",
      ArrowUp: "Up",
      "Control+ArrowLeft": "C-Left",
      PageDown: "NPage",
      Delete: "DC",
      Backspace: "BSpace",
      F2: "F2",
      F5: "F5",
      "Shift+Tab": "BTab",
    };
    const { page, shows } = await typingIn(t, rig, `${start}; stty raw -echo; echo ready; cat > got`);
    await shows("ready", ".xterm-rows");
    for (const key of [...Object.keys(keys), "."]) await page.keyboard.press(key);
    await until(() => rig.read("got").endsWith("."));
    rig.tmux("send-keys", "-t", rig.window("a"), ...Object.values(keys), "!");
    await until(() => rig.read("got").endsWith("!"));
    const [fromPage, fromTmux] = rig.read("got").slice(0, -1).split(".");
    assert.equal(fromPage, fromTmux);
  });

test("line drawing is drawn as lines, and an emoji takes two cells", needsBrowser, async (t) => {
  const rig = new Rig(t);
  const { page, shows } = await typingIn(
    t,
    rig,
    String.raw`printf '\033(0lqk\033(B\n🚀\033[31m|\033[0m\nab\033[31m|\n'; ${HELD}`,
  );
  await shows("ab|", ".xterm-rows");
  await shows("┌─┐", ".xterm-rows");
  const bars = page.locator(".xterm-rows span", { hasText: "|" });
  const [afterEmoji, afterLetters] = await bars.evaluateAll((all) => all.map((bar) => bar.getBoundingClientRect().x));
  assert.ok(Math.abs(afterEmoji - afterLetters) < 1.5, `${afterEmoji} and ${afterLetters}`);
});

test("a break turns typing off and says so, and no later key gets through", needsBrowser, async (t) => {
  const rig = new Rig(t);
  const { page, shows, button, tunnel, run } = await typingIn(t, rig, `read -r line; printf %s "$line" > got`, {
    isTunnelled: true,
  });
  await page.keyboard.type("rm -rf build");
  await shows("rm -rf build", ".xterm-rows");
  tunnel.cut();
  await shows("The link broke, so typing is off");
  await page.keyboard.type("/cache");
  tunnel.mend();
  await page.locator(".trouble").first().waitFor({ state: "detached" });
  await page.keyboard.press("Enter");
  await button("Type in the terminal").click();
  await page.locator(".takes-keys .xterm.focus").waitFor();
  await page.keyboard.type("/cache\n");
  assert.deepEqual([(await run.done).code, rig.read("got")], [0, "rm -rf build/cache"]);
});

test("a frozen tunnel is noticed, and the page catches up afterwards", needsBrowser, async (t) => {
  const rig = new Rig(t);
  rig.startPlan(dot({ a: HELD }));
  const { shows, tunnel } = await openRun(t, rig, { isTunnelled: true });
  await shows("is still running", "h1");
  tunnel.freeze();
  rig.finish("a");
  await shows("What it shows may be out of date");
  tunnel.mend();
  await shows("plan.dot succeeded", "h1");
});

test("after a restart of tea ui, its new address leads back to the same view", needsBrowser, async (t) => {
  const rig = new Rig(t);
  await rig.runPlan(dot({ a: "echo printed" }));
  const { page, shows, ui, openNode } = await openRun(t, rig);
  await openNode("a");
  await shows("printed", ".log");
  ui.kill("SIGINT");
  await shows("paste its new address", "dialog");
  const { url } = await serve(rig);
  await page.locator("dialog").getByLabel("New address").fill(url);
  await page.waitForURL((address) => address.href.startsWith(url));
  await shows("printed", ".log");
});
