import assert from "node:assert/strict";
import { test } from "node:test";
import { dot, HELD, Rig, until } from "../../rig.ts";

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

test("typing neither tears the view nor reaches the shell, also after Ctrl-Z, bg and fg", async (t) => {
  const rig = new Rig(t);
  rig.write("plan.dot", dot({ a: HELD, b: HELD, c: HELD }, "a -> b -> c"));
  const terminal = rig.terminal({ rows: 60 });
  const isRaw = async () => {
    const [tty] = terminal.tmux("display", "-p", "#{pane_tty}");
    return /-isig/.test((await rig.spawn("sh", ["-c", `stty -a < ${tty}`]).done).stdout);
  };
  terminal.type("tea run plan.dot");
  await terminal.shows(/▸ a /);
  await until(isRaw);
  for (const line of ["touch typed", "", ""]) terminal.type(line);
  rig.finish("a");
  assert.equal((await terminal.shows(/▸ b /)).match(/Phase \d\/3/g).length, 1);
  terminal.keys("C-z");
  await terminal.shows(/Stopped/);
  terminal.type("bg");
  rig.finish("b");
  await rig.started("c");
  terminal.type("fg; echo ended $?");
  await until(isRaw);
  terminal.type("touch typed");
  rig.finish("c");
  await terminal.shows(/ended 0/);
  terminal.type("touch prompt");
  await until(() => rig.exists("prompt"));
  assert.ok(!rig.exists("typed"));
});

test("a terminal that is frozen by Ctrl-S holds up neither the run nor a cancel", async (t) => {
  const rig = new Rig(t);
  rig.write("plan.dot", dot({ a: HELD, b: HELD }, "a -> b"));
  const terminal = rig.terminal();
  terminal.type("tea run plan.dot --stream < /dev/null; echo ended $?");
  await rig.started("a");
  terminal.keys("C-s");
  rig.finish("a");
  await rig.started("b");
  assert.match((await rig.tea(["cancel"])).stderr, /was cancelled/);
  assert.doesNotMatch(terminal.screen(), /Summary/);
  terminal.keys("C-q");
  await terminal.shows(/=== Summary ===[\s\S]*ended 130/);
});
