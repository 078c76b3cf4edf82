import assert from "node:assert/strict";
import { test } from "node:test";
import { dot, HELD, Rig } from "../../rig.ts";

test("the live view fits the screen, and gives way to the summary on Ctrl-C", async (t) => {
  const rig = new Rig(t);
  const held = Object.fromEntries(
    Array.from({ length: 300 }, (_, n) => [`node${n}`, `echo latest ${"长".repeat(90)}; ${HELD}`]),
  );
  rig.write("plan.dot", dot({ broken: "exit 3", ...held }));
  const terminal = rig.terminal({ columns: 60, rows: 12 });
  terminal.type("tea run plan.dot -j 15; echo ended $?");
  const screen = await terminal.shows(
    /1\/301 · Phase 1\/1 · 1 failed[\s\S]*broken .* exit code 3[\s\S]*node0 .* latest 长.*…[\s\S]*8 more running\nWatch: tea attach/,
  );
  assert.equal(screen.match(/Phase 1\/1/g).length, 1);
  terminal.keys("C-c");
  await terminal.shows(/ended 130/);
  const all = terminal.tmux("capture-pane", "-p", "-S", "-").join("\n");
  assert.match(all, /=== Summary ===/);
  assert.doesNotMatch(all, /more running|Phase 1\/1/);
});

test("NO_COLOR holds on a terminal, and --stream can be redirected beside the view", async (t) => {
  const rig = new Rig(t);
  rig.write("plan.dot", dot({ a: HELD }));
  const terminal = rig.terminal();
  terminal.type("NO_COLOR=1 tea run plan.dot --stream > events; echo ended $?");
  await terminal.shows(/▸ a /);
  assert.ok(!terminal.tmux("capture-pane", "-p", "-e").join().includes("\x1b"));
  rig.finish("a");
  await terminal.shows(/ended 0/);
  assert.match(rig.read("events"), /^\{"type":"start".*\n(\{.*\n)+$/);
});
