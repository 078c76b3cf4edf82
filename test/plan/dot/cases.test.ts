import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { attributeOf } from "../../../src/plan/dot/graph.ts";
import { graphOf } from "../reading.ts";

type Case = { refuse: string } | { nodes: { id: string; command: string | null }[]; edges: string[][] };

const folder = new URL("../../../fixtures/dot-cases/", import.meta.url);
const cases: Record<string, Case> = JSON.parse(readFileSync(new URL("expected.json", folder), "utf8"));
const REFUSALS: Record<string, RegExp> = {
  syntax: /^Syntax error|needs quotes/,
  "several graphs": /several graphs/,
  undirected: /undirected/,
  "unquoted id with a hyphen": /"step-1" needs quotes/,
};

test("every file has an expected reading", () => {
  const files = readdirSync(folder).filter((name) => name.endsWith(".dot"));
  assert.deepEqual(files.sort(), Object.keys(cases).sort());
});

for (const [name, expected] of Object.entries(cases)) {
  test(name, () => {
    const text = new TextDecoder().decode(readFileSync(new URL(name, folder))).replace(/\r\n?/g, "\n");
    const { graph, errors } = graphOf(text);
    if ("refuse" in expected) {
      assert.equal(errors.length, 1);
      assert.match(errors[0]?.message ?? "", REFUSALS[expected.refuse] ?? assert.fail(expected.refuse));
      assert.ok(errors[0]?.place);
      return;
    }
    assert.deepEqual(errors, []);
    assert.ok(graph);
    const nodes = graph.nodes.map((node) => ({ id: node.id, command: attributeOf(node, "command")?.value ?? null }));
    const edges = graph.nodes.flatMap((head) => [...head.needs.keys()].map((tail) => [tail.id, head.id]));
    assert.deepEqual(nodes, expected.nodes);
    assert.deepEqual(edges.sort(), expected.edges.sort());
  });
}
