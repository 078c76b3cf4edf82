import assert from "node:assert/strict";
import { after, test } from "node:test";
import { findProgram } from "../../src/system/processes/find-program.ts";
import { needsBrowser, PHONE, sharedBrowser } from "../browser.ts";
import { dot, HELD, Rig, until } from "../rig.ts";
import { runOpener } from "./opened-run.ts";

const open = sharedBrowser(after);
const openRun = runOpener(open);

const needs = (program) => ({ skip: needsBrowser.skip || (!findProgram(program) && `${program} is not installed`) });
const BUILD = 'for n in $(seq 200); do echo "built $n"; done; echo "error: no room"; exit 1';
const BUILT = [...Array.from({ length: 200 }, (_, place) => `built ${place + 1}`), "error: no room"];

/** Real apt installs a package of the test's own into a folder of the test's own, with its bar in a scroll region. */
const APT = `mkdir -p p/DEBIAN r/var/lib/dpkg r/var/log/apt r/var/cache/apt/archives/partial r/var/lib/apt/lists r/etc/apt; touch r/var/lib/dpkg/status
printf 'Package: p\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: p\n' > p/DEBIAN/control; dpkg-deb -b p p.deb
echo "Dir \\"$PWD/r\\";" > apt.conf
APT_CONFIG=apt.conf apt-get install -y -o Dpkg::Progress-Fancy=1 -o DPkg::Options::=--root=$PWD/r -o DPkg::Options::=--force-not-root -o DPkg::Options::=--force-bad-path -o DPkg::Options::=--log=/dev/null ./p.deb`;

for (const [program, before, kept] of [
  ["apt-get", APT, "Setting up p"],
  ["clear", "echo before; clear", "before"],
  ["vi", "echo before; vi -u NONE -c q", "before"],
  ["tput", `echo before; for n in 1 2 3; do printf '%0150d' $n; tput cuu1; tput cr; tput ed; done; echo`, "before"],
  ["tmux", 'echo before; tmux resize-window -t "$TMUX_PANE" -x 50 -y 10; tput cup 9 0; echo', "before"],
])
  test(`no line is lost after ${program}`, needs(program), async (t) => {
    const rig = new Rig(t);
    rig.write("job.sh", `${before}\n${BUILD}\n`);
    await rig.runPlan(dot({ a: "sh -e job.sh" }));
    const { page, shows, openNode } = await openRun(t, rig);
    await openNode("a");
    await shows("error: no room", ".log");
    const text = await page.locator(".log").textContent();
    assert.deepEqual(text.split("\n").slice(-BUILT.length), BUILT);
    assert.ok(text.includes(kept), text);
  });

for (const [device, options] of Object.entries({ laptop: { viewport: { width: 1280, height: 640 } }, phone: PHONE }))
  test(`a failed node opens at the end of its log on a ${device}`, needsBrowser, async (t) => {
    const rig = new Rig(t);
    await rig.runPlan(dot({ a: { command: `${"true\n".repeat(30)}${BUILD}`, retries: 1 } }));
    const { page, shows, openNode, endsInView } = await openRun(t, rig, options);
    await openNode("a");
    await shows("error: no room", ".log");
    await until(() => endsInView(".log"));
    const log = page.locator(".log").first();
    assert.ok((await log.evaluate((box) => box.scrollHeight - box.scrollTop - box.clientHeight)) < 2);
  });

test(
  "a long log says where it is cut, cuts between characters, and is searched and jumped in",
  needsBrowser,
  async (t) => {
    const rig = new Rig(t);
    const wide = `"${process.execPath}" -e "console.log('日本語'.repeat(40000))"`;
    await rig.runPlan(
      dot({ a: String.raw`seq 150000; printf 'a \033[31mNee\033[0mdle\n'; seq 150002 300000; ${wide}` }),
    );
    const { page, shows, openNode, troubles } = await openRun(t, rig);
    await openNode("a");
    await shows("The log's start is not shown here");
    assert.match(await page.locator(".log").textContent(), /^[日本語]+$/);
    const enter = async (label, text) => {
      await page.getByLabel(label).fill(text);
      await page.keyboard.press("Enter");
    };
    await enter("Search the log", "needle");
    await shows("a Needle", ".log");
    assert.deepEqual(await page.locator(".hits li").allTextContents(), ["150001 a Needle"]);
    await enter("Go to line or %", "70,000");
    await shows(/^70000\s/, ".log");
    await shows("The log goes on after this");
    const last = Number((await page.locator(".log").textContent()).split("\n").at(-1));
    await page.locator(".log").evaluate((box) => box.scrollTo(0, box.scrollHeight));
    await page.getByRole("link", { name: "Later" }).click();
    await shows(new RegExp(`^${last + 1}\\s`), ".log");
    await until(async () => (await page.locator(".log").evaluate((box) => box.scrollTop)) === 0);
    await enter("Search the log", "haystack");
    await shows("No line has that");
    assert.deepEqual(troubles, []);
  },
);

test("a growing log stands still while it is read", needsBrowser, async (t) => {
  const rig = new Rig(t);
  rig.startPlan(dot({ a: `seq 50000; until [ -e go ]; do sleep 0.02; done; seq 50001 60000; ${HELD}` }));
  const { page, shows, button, openNode } = await openRun(t, rig);
  await openNode("a");
  await page.getByRole("link", { name: "Log" }).click();
  await shows(/50000$/, ".log");
  await page.locator(".log").hover();
  const seen = () => page.locator(".log").evaluate((box) => [box.scrollTop, box.textContent]);
  const [end] = await seen();
  await page.mouse.wheel(0, -2000);
  await until(async () => (await seen())[0] === end - 2000);
  const before = await seen();
  rig.write("go", "");
  await button("Follow the new output").waitFor();
  assert.deepEqual(await seen(), before);
  await button("Follow the new output").click();
  await shows(/60000$/, ".log");
});
