import assert from "node:assert/strict";
import { test } from "node:test";
import { instance } from "@viz-js/viz";
import { findNode } from "../../../src/plan/find-node.ts";
import { decodeEntities } from "../../../src/text/formats/entities.ts";
import { nodeLines } from "../../../src/text/printable.ts";
import { Rig } from "../../rig.ts";
import { planOf, readText } from "../reading.ts";

test("a label has the lines that Graphviz draws", async () => {
  const graphviz = await instance();
  for (const attributes of String.raw`label="Build\nweb\lapp\r"
    label="C:\\new \\\\n \\N \\G"
    label="\N of \G: \d\E\"q\""
    label="R&amp;D &lt;&eacute;&#233;&#xe9;&rarr; &amp;lt; a&b &none;"
    label="<b>text</b> {a|b}"
    label=<<b>R&amp;D</b><br/>C:\temp>
    label=<<table><tr><td>one</td></tr><tr><td>two</td></tr></table>>
    shape=record, label="{<in> one|two \| three}"`.split("\n")) {
    const text = `digraph plan { a [command=x, ${attributes}] }`;
    const texts = graphviz.renderString(text, { format: "svg" }).match(/(?<=>)[^<>]*(?=<\/text>)/g);
    const drawn = texts.map(decodeEntities);
    assert.deepEqual(nodeLines(readText(text).plan.nodes[0]), drawn, attributes);
  }
});

test("entities are decoded once, and what is none stays", () => {
  assert.equal(decodeEntities("&eacute;&#233;&#xe9;&rarr; &amp;lt; &none; &#9999999;"), "ééé→ &lt; &none; &#9999999;");
});

test("a node is found by its label as shown", () => {
  assert.equal(findNode(planOf(String.raw`a [command=x, label="Build\nweb"]`).nodes, "Build web").id, "a");
});

test("displays show what is drawn, and scripts get what was written", async (t) => {
  const rig = new Rig(t);
  const label = "<b>Build</b><br/>web";
  rig.write("plan.dot", `digraph { a [label=<${label}>, command="printf %s \\"$TEA_LABEL\\" > label; false"] }`);
  const { stdout, stderr } = await rig.tea(["run", "plan.dot", "--stream"]);
  assert.match(stderr, /Failed: Build web /);
  const events = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const [node] = events.find(({ type }) => type === "plan").nodes;
  assert.deepEqual([node.label, node.shown, rig.read("label")], [label, undefined, label]);
  assert.match((await rig.tea(["report", "--format", "junit"])).stdout, /name="Build web \(a\)"/);
  assert.match((await rig.tea(["graph", "plan.dot", "--format", "mermaid"])).stdout, /"Build<br>web"/);
});
