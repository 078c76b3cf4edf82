import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { instance } from "@viz-js/viz";
import { findProgram } from "../../../src/system/find-program.ts";
import { CHROMIUM, openPage } from "../../browser.ts";
import { dot, fixture, HELD, Rig } from "../../rig.ts";

// As a label, `&amp;amp;` is the text `&amp;`, which no format may decode a second time.
const NASTY = `<script>alert(1)</script> "q" 'p' ]]> | #(touch x) &amp;amp; \x01\x1b[31m\\ é`;
const NASTY_OUTPUT = String.raw`printf '\033[32mgreen\033[0m </template><img src=http://localhost:1/x> ]]> \140\140\140 \001\377\357\277\276\n'`;
const needsBrowser = { skip: !CHROMIUM && "Chromium is not installed" };

const needsXml = { skip: !findProgram("xmllint") && "xmllint is not installed" };

const xpath = (xml, path) => execFileSync("xmllint", ["--xpath", path, "-"], { input: xml, encoding: "utf8" }).trim();

async function nastyRun(t) {
  const rig = new Rig(t);
  const bad = { label: NASTY, command: `${NASTY_OUTPUT}; exit 3`, retries: 1, retry_delay: 0 };
  const nodes = {
    slow: "sleep 0.1",
    huge: "seq 300000",
    "b&d<": bad,
    last: "true",
    may: { command: "false", allow_failure: true },
  };
  await rig.runPlan(dot(nodes, 'huge -> slow -> "b&d<" -> last'));
  return rig;
}

test(
  "the HTML report can be clicked, keyed, sorted and filtered, with no error and no request",
  needsBrowser,
  async (t) => {
    const rig = await nastyRun(t);
    assert.equal((await rig.tea(["report", "-o", "r.html"])).code, 0);
    const { browser, page, troubles } = await openPage(rig, "r.html");
    try {
      const names = async () =>
        (await page.locator("tbody tr:visible .link").allTextContents()).map((name) => name.slice(0, 4));
      const opened = async () => {
        const text = await page.locator("dialog").innerText();
        await page.keyboard.press("Escape");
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
      assert.match(
        await opened(),
        /<script>alert\(1\)[\s\S]*Exit code 3[\s\S]*Attempt 2[\s\S]*<\/template><img[\s\S]*Attempt 1/,
      );
      await page.locator("#timeline button.critical", { hasText: "slow" }).click();
      assert.match(await opened(), /sleep 0.1/);
      await page.locator('#graph [tabindex="0"]').focus();
      for (const key of ["ArrowRight", "ArrowLeft", "Enter"]) await page.keyboard.press(key);
      assert.match(await opened(), /Log\n1\n2\n[\s\S]*bytes left out. The whole log: \S+huge\S+log[\s\S]*300000/);
      await page.locator("th", { hasText: "Node" }).click();
      assert.deepEqual(await names(), ["<scr", "huge", "last", "may", "slow"]);
      await page.locator("th", { hasText: "Time" }).click();
      assert.equal((await names())[0], "last");
      await page.selectOption("#status", "failed");
      await page.fill("#search", "ALLOWED");
      assert.deepEqual(await names(), ["may"]);
      const ground = () => page.evaluate("getComputedStyle(document.documentElement).backgroundColor");
      const light = await ground();
      await page.emulateMedia({ colorScheme: "dark" });
      assert.notEqual(await ground(), light);
      assert.deepEqual(troubles, []);
    } finally {
      await browser.close();
    }
  },
);

test("users' text stays text in JUnit, Markdown, SVG, DOT and Mermaid", needsXml, async (t) => {
  const rig = await nastyRun(t);
  const as = async (command, format) => (await rig.tea([command, "--format", format])).stdout;
  const junit = await as("report", "junit");
  assert.equal(xpath(junit, "concat(count(//testcase), count(//failure), count(//skipped), /*/@failures)"), "5121");
  assert.match(
    xpath(junit, "string(//failure/../@name)"),
    /^<script>alert\(1\)<\/script> "q" 'p' \]\]> \| #\(touch x\) &amp;/,
  );
  assert.match(xpath(junit, "string(//failure)"), /^green <\/template>/);
  const markdown = await as("report", "markdown");
  assert.match(markdown, /^\| \\<script\\>.* \\\| .* \| 3 \| ✗ failed \|/m);
  assert.match(markdown, /^````text\ngreen .*```/m);
  assert.match(xpath(await as("graph", "svg"), "string(/)"), /<script>alert\(1\)<\/script> "q" 'p' \]\]>/);
  const read = (await instance()).renderJSON(await as("graph", "dot"));
  assert.deepEqual([read.edges.length, read.edges.filter((edge) => edge.class === "critical").length], [3, 2]);
  assert.ok(read.objects.some(({ name, class: status }) => name === "b&d<" && status === "failed"));
  assert.doesNotMatch(await as("graph", "mermaid"), /<script|"q"|\]\]|\x1b/);
  assert.match(await as("graph", "text"), /Critical path: huge → slow → <script>/);
  assert.ok(!rig.exists("x"));
});

test("a run that is still going has a report, in which nothing unfinished passes", needsXml, async (t) => {
  const rig = new Rig(t);
  rig.startPlan(dot({ a: HELD, gate: { approve: "Go?" } }), ["--ask", "wait"]);
  await rig.nodeIs("gate", "waiting");
  assert.match(
    (await rig.tea(["report"])).stdout,
    /is still running[\s\S]*<span>Waiting<\/span>[\s\S]*tea answer gate approve/,
  );
  assert.equal(xpath((await rig.tea(["report", "--format", "junit"])).stdout, "count(//error)"), "2");
});

test("tea graph draws plans and workflows, and a large plan by phase", needsXml, async (t) => {
  const rig = new Rig(t);
  assert.match(
    (await rig.tea(["graph", fixture("plans/demo.dot"), "--format", "text"])).stdout,
    /Phase 2\n +Build web +← Fetch sources/,
  );
  await rig.tea(["graph", fixture("workflows/bmad-full-cycle.yaml"), "-o", "w.svg"]);
  assert.match(xpath(rig.read("w.svg"), "string(/)"), /__start__/);
  const ids = Array.from({ length: 5000 }, (_, index) => `n${index}`);
  for (const [between, boxes] of [
    [" ", 1],
    [" -> ", 60],
  ]) {
    rig.write("big.dot", `digraph { node [command=x]; ${ids.join(between)} }`);
    const { stdout, stderr } = await rig.tea(["graph", "big.dot"]);
    for (const text of [stdout, stderr]) assert.match(text, /5000 nodes are too many/);
    assert.equal(stdout.match(/class="node/g).length, boxes);
    assert.ok((await rig.tea(["graph", "big.dot", "--format", "dot"])).stdout.includes('"n4999"'));
  }
});

test("an unknown format, or no run to show, gets exit 2", async (t) => {
  const rig = new Rig(t);
  for (const [words, message] of [
    ["graph --format png", /svg, dot, mermaid, text/],
    ["report --format pdf", /html, junit, markdown/],
    ["graph -o x.png", /does not write .png/],
    ["completion csh", /bash, zsh, fish/],
    ["graph a.dot -o a.dot", /would overwrite/],
    ...["graph", "report", "watch"].map((command) => [command, /There is no run/]),
  ]) {
    const { code, stderr } = await rig.tea(words.split(" "));
    assert.match(stderr, message);
    assert.equal(code, 2);
  }
});
