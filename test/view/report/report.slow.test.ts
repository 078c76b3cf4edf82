import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { instance } from "@viz-js/viz";
import { findProgram } from "../../../src/system/processes/find-program.ts";
import { dot, fixture, HELD, Rig } from "../../rig.ts";
import { nastyRun } from "./nasty-run.ts";

const needsXml = { skip: !findProgram("xmllint") && "xmllint is not installed" };

const xpath = (xml, path) => execFileSync("xmllint", ["--xpath", path, "-"], { input: xml, encoding: "utf8" }).trim();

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
    /is still running[\s\S]*tea answer gate approve[\s\S]*<span>Waiting<\/span>/,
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
  rig.write("a.dot", "digraph { a [command=true] }");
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
