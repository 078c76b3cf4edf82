import assert from "node:assert/strict";
import fs, { cpSync, readdirSync, renameSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { test } from "node:test";
import { RunStore } from "../../../src/run/store/run-store.ts";
import { jsonInPieces } from "../../../src/text/formats/exact-json.ts";
import { dot, HELD, NOTED, Rig, until } from "../../rig.ts";

async function inRepository(t) {
  const rig = new Rig(t);
  await rig.spawn("git", ["init", "-q"]).done;
  return rig;
}

test("runs outlast the most forceful git clean, and their paths under .tea work", async (t) => {
  const rig = await inRepository(t);
  const { result: first } = await rig.runPlan(dot({ a: "echo first" }));
  const tidy = 'git clean -xffdq; test ! -e .tea; echo key=kept >> "$TEA_OUTPUT"';
  const { code, result } = await rig.runPlan(dot({ tidy, next: "echo {{ tidy.key }}" }, "tidy -> next"));
  assert.equal(code, 0);
  assert.equal(rig.read(`.tea/runs/${result.run_id}/logs/${result.nodes[1].window}.log`), "kept\r\n");
  assert.equal((await rig.tea(["logs", "a", "--run", first.run_id])).stdout, "first\n");
  assert.match(rig.read(`.tea/runs/${first.run_id}/journal.ndjson`), /"complete"/);
  assert.equal((await rig.spawn("git", ["status", "--porcelain"]).done).stdout, "");
  await rig.tea(["clean", "--keep", "0"]);
  assert.deepEqual([...readdirSync(rig.path(".git/tea/runs")), ...readdirSync(rig.path(".tea/runs"))], [".gitignore"]);
});

test("a run is made even if a reader links it first", async (t) => {
  const rig = await inRepository(t);
  const [{ symlinkSync }, id] = [fs, "abcdefghijkm"];
  const linking = t.mock.method(fs, "symlinkSync", (...words) => {
    linking.mock.restore();
    syncBuiltinESMExports();
    assert.deepEqual(new RunStore(rig.path(".tea")).ids(), [id]);
    symlinkSync(...words);
  });
  syncBuiltinESMExports();
  new RunStore(rig.path(".tea")).create(id);
  assert.deepEqual(readdirSync(rig.path(`.tea/runs/${id}`)), ["logs"]);
});

test("a run is found from a subfolder, but not from another repository inside the project", async (t) => {
  const rig = await inRepository(t);
  await rig.runPlan(dot({ a: "test -e mended" }));
  rig.write("mended", "");
  rig.write("src/deep/file", "");
  const cwd = rig.path("src/deep");
  assert.equal((await rig.tea(["resume"], { cwd })).code, 0);
  assert.match((await rig.tea(["runs"], { cwd })).stdout, /succeeded/);
  await rig.spawn("git", ["init", "-q"], { cwd }).done;
  assert.match((await rig.tea(["status"], { cwd })).stderr, /There is no run/);
});

test("a copied project goes on in the copy, and one that is renamed during a run in its new folder", async (t) => {
  const rig = await inRepository(t);
  await rig.runPlan(dot({ a: NOTED, b: "test -e mended && touch built" }, "a -> b"));
  cpSync(rig.cwd, rig.path("../copy"), { recursive: true, verbatimSymlinks: true });
  rig.write("../copy/mended", "");
  assert.equal((await rig.tea(["resume"], { cwd: rig.path("../copy") })).code, 0);
  assert.deepEqual([rig.exists("../copy/built"), rig.exists("built"), rig.ran()], [true, false, ["a"]]);

  const run = rig.startPlan(dot({ c: `echo k=v >> "$TEA_OUTPUT"; ${HELD}`, d: "touch {{ c.k }}" }, "c -> d"));
  await rig.started("c");
  renameSync(rig.cwd, rig.path("../renamed"));
  rig.finish("c");
  assert.equal((await run.done).code, 1);
  assert.equal((await rig.tea(["resume"], { cwd: rig.path("../renamed") })).code, 0);
  assert.deepEqual([rig.exists("../renamed/v"), rig.exists("."), rig.ran()], [true, false, ["a", "c"]]);
});

test("a live run behind a later one is pointed to, and watched", async (t) => {
  const rig = new Rig(t);
  rig.write("long.dot", dot({ a: HELD }));
  const live = (await rig.tea(["run", "long.dot", "--detach"])).stdout.trim();
  await rig.started("a");
  const { result } = await rig.runPlan(dot({ a: "true" }));
  assert.match((await rig.tea(["status"])).stderr, new RegExp(`Run ${live} of long.dot is still live`));
  assert.match((await rig.tea(["answer", "a", "approve"])).stderr, /no open question: it is running/);
  assert.equal((await rig.status()).run_id, result.run_id);
  const terminal = rig.terminal();
  terminal.type("tea watch");
  await terminal.shows(/run \w{12}|0\/1 done/);
  rig.finish("a");
  await until(async () => /succeeded/.test((await rig.tea(["status", "--run", live])).stdout));
});

test("a result that is written in pieces is the same as one that is written whole", () => {
  for (const nodes of [[], [{ id: "]}" }], [{ a: [1], b: "x".repeat(2 ** 24) }, { b: "\n" }]]) {
    const result = { version: 1, skipped_phases: [], nodes };
    for (const indent of [undefined, 2])
      assert.equal([...jsonInPieces(result, indent)].join(""), `${JSON.stringify(result, null, indent)}\n`);
  }
});
