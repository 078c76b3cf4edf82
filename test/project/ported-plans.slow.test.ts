import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync } from "node:fs";
import { test } from "node:test";
import { fixture, Rig } from "../rig.ts";

const RUN = ["run", "plan.dot", "--dot-keep-going"];

function copyOf(t, name) {
  const rig = new Rig(t);
  cpSync(fixture(`plans/${name}`), rig.cwd, { recursive: true });
  return rig;
}

const having = ({ nodes }, status) => Object.keys(nodes).filter((id) => nodes[id].status === status);

test("the ported Makefile builds a target, stops at a failed check, and installs once that is mended", {
  skip: spawnSync("cc", ["--version"]).status !== 0 && "there is no C compiler",
}, async (t) => {
  const rig = copyOf(t, "makefile");
  const shared = await rig.startWithResult(["run", "plan.dot", "--dot-only", "shared"], { env: { CFLAGS: "-g -O0" } })
    .done;
  assert.deepEqual(having(shared, "succeeded"), ["folders", "pic", "shared"]);
  const source = rig.read("clamp.c");
  rig.write("clamp.c", source.replace("? high", "? low"));
  const broken = await rig.startWithResult(RUN).done;
  assert.deepEqual([having(broken, "failed"), having(broken, "skipped")], [["check"], ["install", "dist"]]);
  rig.write("clamp.c", source);
  const mended = await rig.tea(["resume", "--from", "object", "--from", "pic", "--logs", "stream"]);
  assert.match(mended.stderr, /\] clamp 1\.0\.0 passes$/m);
  assert.ok(rig.exists("build/stage/lib/pkgconfig/clamp.pc") && rig.exists("build/clamp-1.0.0.tar.gz"));
});

test("the ported workflow runs its whole matrix, and publishes only a tag that passes", async (t) => {
  const rig = copyOf(t, "ci");
  assert.deepEqual(having(await rig.startWithResult(RUN).done, "skipped"), ["publish"]);
  const source = rig.read("day.cjs");
  rig.write("day.cjs", source.replace("UTC", ""));
  const broken = await rig.startWithResult(RUN, { env: { CI: "true", REF: "v1.0.0" } }).done;
  assert.deepEqual([having(broken, "failed"), having(broken, "skipped")], [["chicago"], ["pack", "smoke", "publish"]]);
  assert.match(broken.stderr, /--- Log of results ---\nNode v\d/);
  rig.write("day.cjs", source);
  assert.equal((await rig.tea(["resume"], { env: { REF: "v1.0.0" } })).code, 0);
  assert.ok(rig.exists("build/day-v1.0.0.tgz"));
});
