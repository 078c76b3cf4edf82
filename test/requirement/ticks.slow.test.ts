import assert from "node:assert/strict";
import { test } from "node:test";
import { readChecklist } from "../../src/plan/backlog/checklist.ts";
import { boxesOf, foreignTicks } from "../../src/requirement/run/boxes.ts";
import { dot, HELD } from "../rig.ts";
import { Project } from "./project.ts";

const listed = (text) => readChecklist({ name: "tasks.md", text });
const tickAll = (rig) => rig.put("tasks.md", rig.text("tasks.md").replaceAll("[ ]", "[x]"));
const ticked = (rig) => listed(rig.text("tasks.md")).flatMap(({ isTicked, text }) => (isTicked ? text : []));

test("a tick is told from tea's after tasks were moved, reworded, added or doubled", () => {
  const boxes = boxesOf(listed("- [x] a\n- [ ] b\n- [ ] a"));
  for (const [now, lines] of [
    ["- [ ] b\n- [x] a\n- [ ] a", []],
    ["- [x] a, reworded\n- [x] b (done)\n- [ ] a", [1]],
    ["- [x] new\n- [x] a\n- [ ] b\n- [x] a", [0, 3]],
    ["- [x] b", [0]],
  ])
    assert.deepEqual(
      foreignTicks(listed(now), boxes).map(({ line }) => line),
      lines,
      now,
    );
});

test("a sub-task is indented or numbered under its parent, and a star hides no id", () => {
  const items = listed("- [ ] 1. A\n  - [ ]* 1.1 B\n\t\t- [ ] C\n- [ ]\\* 1.2 D\n- [ ] 2 E\n# Next\n  - [ ]*F*");
  assert.deepEqual(
    items.map(({ id, text, parent }) => [id, text.at(-1), parent?.line].join()),
    ["1,A,", "1.1,B,0", ",C,1", "1.2,D,0", "2,E,", ",*,"],
  );
});

test("only tea ticks during a run, also one that tea resume carries on; a person may between runs", async (t) => {
  const rig = await new Project(t).at("IMPLEMENTING");
  rig.put("tasks.md", "- [ ] a\n- [ ] b\n- [ ] c\n- [ ] by hand\n");
  rig.write("all-ticked", "- [x] a\n- [x] b\n- [x] c\n- [x] by hand\n");
  const cheat = `cp all-ticked '${rig.file("tasks.md")}'`;
  rig.put("plan.dot", dot({ a: cheat, b: `${cheat}; false`, c: "true" }, "a -> b -> c"));
  const { stderr } = await rig.req("run", "-q", "--sandbox", "worktree");
  assert.match(stderr, /--sandbox has no effect[\s\S]*Unticked in tasks.md.*"c"/);
  assert.deepEqual(ticked(rig), ["a"]);
  await rig.tea(["resume"]);
  await rig.req("resume");
  assert.deepEqual([(await rig.req("advance")).code, ticked(rig)], [1, ["a"]]);
  tickAll(rig);
  assert.equal((await rig.req("advance")).code, 0);
});

test("ticks that were made before a crash open no gate, and spare no task", async (t) => {
  const rig = await new Project(t).at("IMPLEMENTING", { test: "true" });
  rig.put("tasks.md", "- [ ] One\n- [ ] Two\n");
  const first = rig.start(["req", "run", "--agent", `[ "$TEA_STEP" = implement ] || exit 0; echo x >> work; ${HELD}`]);
  await rig.started("task_001");
  first.kill("SIGKILL");
  await first.done;
  tickAll(rig);
  assert.match((await rig.req("advance", "--validate")).stderr, /not by tea: "One", "Two"/);
  for (const id of ["task_001", "task_002"]) rig.finish(id);
  await rig.nodeIs("task_001", "succeeded");
  assert.equal((await rig.req("run")).code, 0);
  assert.deepEqual(
    [rig.ran(), ticked(rig)],
    [
      ["task_001", "task_002"],
      ["One", "Two"],
    ],
  );
});

test("without a plan, a task goes to the agent after its sub-tasks", async (t) => {
  const rig = await new Project(t).at("IMPLEMENTING", { test: "true" });
  rig.put("tasks.md", "- [ ] Parser\n  - [ ] Numbers\n  - [ ] Strings\n- [ ] Docs\n");
  const agent = '[ "$TEA_STEP" = implement ] || exit 0; echo x >> work; echo "$TEA_LABEL" >> "$RIG/ran"';
  assert.equal((await rig.req("run", "--agent", agent)).code, 0);
  assert.deepEqual([rig.ran(), ticked(rig).length], [["Numbers", "Strings", "Parser", "Docs"], 4]);
});

test("with a plan, a task is ticked with the last of its sub-tasks", async (t) => {
  const rig = await new Project(t).at("IMPLEMENTING");
  rig.put("tasks.md", "- [ ] top\n  - [ ] one\n  - [ ]* two\n");
  rig.put("plan.dot", dot({ top: "true", one: "true", two: "test -e ok" }, "top -> one -> two"));
  await rig.req("run");
  assert.deepEqual(ticked(rig), ["one"]);
  rig.write("ok", "");
  await rig.req("run");
  assert.equal(rig.text("tasks.md"), "- [x] top\n  - [x] one\n  - [x]* two\n");
});
