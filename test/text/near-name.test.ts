import assert from "node:assert/strict";
import { test } from "node:test";
import { nearName } from "../../src/text/near-name.ts";

test("finds a name across a dropped, added, changed or swapped letter, and letter case", () => {
  for (const typo of ["buld", "builld", "bxild", "biuld", "BUILD", "uild", "buil", "builds"]) {
    assert.equal(nearName(typo, ["deploy", "build"]), "build", typo);
  }
});

test("allows more edits in a longer name", () => {
  assert.equal(nearName("comnd", ["command"]), "command");
  assert.equal(nearName("bld", ["build"]), undefined);
  assert.equal(nearName("a", ["b"]), undefined);
  assert.equal(nearName("A", ["b", "a"]), "a");
  assert.equal(nearName("anything", []), undefined);
});

test("prefers the nearest, then the first", () => {
  assert.equal(nearName("compile1", ["compile22", "compile2", "compile3"]), "compile2");
  assert.equal(nearName("compile1", ["compile2", "Compile1"]), "Compile1");
});
