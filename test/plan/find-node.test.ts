import assert from "node:assert/strict";
import { test } from "node:test";
import { findNode } from "../../src/plan/find-node.ts";

const nodes = [
  { id: "compile", label: "build" },
  { id: "build", label: "Link it" },
  ...Array.from({ length: 30 }, (_, index) => ({ id: `t${index}`, label: "Test" })),
];

test("an id comes before a label", () => {
  assert.equal(findNode(nodes, "build").id, "build");
  assert.equal(findNode(nodes, "Link it").id, "build");
});

test("a shared label lists some of its nodes", () => {
  assert.throws(() => findNode(nodes, "Test"), { message: /30 nodes/, hint: /"t0", .*"t9" and 20 more/ });
});

test("an unknown name gets the near one, or else a short list", () => {
  assert.throws(() => findNode(nodes, "link it"), { hint: 'Did you mean "Link it"?', exitCode: 2 });
  assert.throws(() => findNode(nodes, "nothing"), { hint: /"compile", .* and 22 more/ });
});
