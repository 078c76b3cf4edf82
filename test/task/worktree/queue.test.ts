import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "../../rig.ts";
import { ends, filesOn, subjectsOn } from "../scenes.ts";
import { lineUp } from "./line-up.ts";

test("tasks are tested side by side, each on those ahead, and each commit has passed", async (t) => {
  const { project, running, enter } = await lineUp(t, { a: {}, b: {}, c: {} });
  await enter("a", "a");
  await enter("b", "ab");
  await enter("c", "abc");
  project.finish("c-on-abc");
  project.finish("b-on-ab");
  await until(() => project.read("../passed").trim().split("\n").length === 5);
  assert.deepEqual(filesOn(project), ["moved", "shared.txt"]);
  project.finish("a-on-a");
  await ends(0, running);
  assert.deepEqual(subjectsOn(project), ["c", "b", "a", "Work", "Work"]);
  assert.equal(project.ran().length, 6);
  for (const tree of project.git("log", "--first-parent", "-3", "--format=%T").split("\n"))
    assert.ok(project.read("../passed").includes(tree));
});

test("when the middle one fails, the last is merged on the first alone", async (t) => {
  const { project, running, enter } = await lineUp(t, { a: {}, b: {}, c: {} });
  await enter("a", "a");
  await enter("b", "ab");
  await enter("c", "abc");
  project.finish("c-on-abc");
  project.finish("b-on-ab", 1);
  await project.started("c-on-ac");
  project.finish("c-on-ac");
  project.finish("a-on-a");
  await ends(1, running);
  assert.deepEqual(subjectsOn(project), ["c", "a", "Work", "Work"]);
  assert.deepEqual(filesOn(project), ["a.new", "c.new", "moved", "shared.txt"]);
});
