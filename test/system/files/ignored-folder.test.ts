import assert from "node:assert/strict";
import { test } from "node:test";
import { createIgnoredFolder } from "../../../src/system/files/paths.ts";
import { Rig } from "../../rig.ts";

test("a .gitignore that a kill has left empty is filled, and one that a person has written stays", (t) => {
  const rig = new Rig(t);
  rig.write("killed/.gitignore", "");
  rig.write("edited/.gitignore", "tasks\n");
  const folders = ["new", "killed", "edited"];
  for (const folder of [...folders, ...folders]) createIgnoredFolder(rig.path(folder));
  assert.deepEqual(
    folders.map((folder) => rig.read(`${folder}/.gitignore`)),
    ["*\n", "*\n", "tasks\n"],
  );
});
