import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { test } from "node:test";
import { dot, NOTED, Rig } from "../rig.ts";

test("no -o replaces a file that tea reads, under any name", async (t) => {
  const rig = new Rig(t);
  const files = {
    "in.dot": dot({ b: "true" }),
    "v.json": "{}",
    "w.yaml": "nodes: [{ name: a, language: shell, run: 'true' }]",
  };
  files["plan.dot"] = dot({ a: { plan: "in.dot" } });
  for (const [name, text] of Object.entries(files)) rig.write(name, text);
  symlinkSync("plan.dot", rig.path("link"));
  await rig.tea(["run"]);
  for (const line of [
    "run -o link",
    "run -o in.dot",
    "run -i @v.json -o v.json",
    "run w.yaml -o w.yaml",
    "resume -o plan.dot",
    "report -o plan.dot",
    "graph -o in.dot",
  ]) {
    const { code, stderr } = await rig.tea(line.split(" "));
    assert.deepEqual([code, /would overwrite/.test(stderr)], [2, true], line);
  }
  for (const [name, text] of Object.entries(files)) assert.equal(rig.read(name), text);
});

test("a run announces only its own nodes, and a bare resume does not pass over a failed run for it", async (t) => {
  const rig = new Rig(t);
  const { result } = await rig.runPlan(dot({ score: "test -e mended", lint: NOTED }), ["score"]);
  assert.doesNotMatch((await rig.tea(["run", "lint"])).stderr, /score/);
  const refused = await rig.tea(["resume"]);
  assert.deepEqual([refused.code, refused.stderr.includes(result.run_id)], [2, true]);
  rig.write("mended", "");
  await rig.tea(["run", "score"]);
  assert.equal((await rig.tea(["resume"])).code, 0);
});

test("two stars in a choice also stand for no folder", async (t) => {
  const rig = new Rig(t);
  rig.write("src/parts/part.ts", "");
  for (const text of ["one", "other"]) {
    rig.write("src/main.ts", text);
    await rig.runPlan(dot({ build: { command: "cp src/main.ts out", sources: "src/{**/*.ts,**/*.css}" } }));
    assert.equal(rig.read("out"), text);
  }
});
