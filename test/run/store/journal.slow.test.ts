import assert from "node:assert/strict";
import { appendFileSync, cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { foldJournal } from "../../../src/run/store/journal-reader.ts";
import { dot, HELD, NOTED, Rig, ROOT } from "../../rig.ts";

const STORED = join(ROOT, "test/stored/runs");

for (const id of readdirSync(STORED)) {
  test(`the stored run ${id} opens whole`, async (t) => {
    const rig = new Rig(t);
    cpSync(join(STORED, id), rig.path(`.tea/runs/${id}`), { recursive: true });
    const { status, nodes } = await rig.status();
    const expected = JSON.parse(readFileSync(join(STORED, id, "expected.json"), "utf8"));
    assert.equal(status, expected.status);
    assert.equal(Object.keys(nodes).length, expected.nodes.length);
    for (const node of expected.nodes) assert.deepEqual({ ...nodes[node.id], ...node }, nodes[node.id]);
    assert.match((await rig.tea(["logs", "build"])).stdout, /built/);
    for (const args of [["runs"], ["report", "--output", "report.html"]]) {
      const { code, stderr } = await rig.tea(args);
      assert.equal(code, 0, stderr);
    }
  });

  test(`the journal of ${id}, cut anywhere, loads`, () => {
    const bytes = readFileSync(join(STORED, id, "journal.ndjson"));
    for (let length = 0; length <= bytes.length; length++) {
      // Every cut would take long. This takes those near a line end or a wide character, and each 17th.
      if (
        length % 17 > 0 &&
        !bytes.subarray(Math.max(0, length - 3), length + 3).some((byte) => byte === 10 || byte > 127)
      )
        continue;
      const part = bytes.subarray(0, length);
      assert.equal(
        foldJournal("journal", [part.subarray(0, length >> 1), part.subarray(length >> 1)])?.wholeBytes ?? 0,
        part.lastIndexOf("\n") + 1,
      );
    }
  });
}

async function failedRun(t) {
  const rig = new Rig(t);
  const { result } = await rig.runPlan(dot({ a: `${NOTED}; test -e ok` }), [], { env: { SECRET: "hunter2" } });
  rig.write("ok", "");
  return { rig, journal: rig.path(`.tea/runs/${result.run_id}/journal.ndjson`) };
}

test("a journal holds no environment value, and a torn last line is dropped", async (t) => {
  const { rig, journal } = await failedRun(t);
  assert.doesNotMatch(rig.read(journal), /hunter2/);
  appendFileSync(journal, '{"type":"node_sta');
  assert.equal((await rig.tea(["resume"])).code, 0);
  assert.equal((await rig.status()).status, "succeeded");
});

test("other damage and a newer version are reported, and never overwritten", async (t) => {
  const { rig, journal } = await failedRun(t);
  const sound = rig.read(journal);
  for (const [text, message] of [
    [sound.replace('"node_start"', "oops"), /damaged at line 4/],
    [sound.replace('"version":1', '"version":99'), /format version 99/],
  ]) {
    rig.write(journal, text);
    for (const command of ["resume", "status", "cancel"]) {
      const { code, stderr } = await rig.tea([command]);
      assert.equal(code, 2);
      assert.match(stderr, message);
    }
    assert.equal(rig.read(journal), text);
  }
});

test("a state folder that cannot be made is a clear error, and nothing runs", async (t) => {
  const rig = new Rig(t);
  rig.write(".tea", "");
  const { code, stderr } = await rig.runPlan(dot({ a: NOTED }));
  assert.equal(code, 2);
  assert.match(stderr, /Cannot keep the run in/);
  assert.deepEqual(rig.ran(), []);
  await rig.assertNothingLeft();
});

test("when the journal cannot grow, tea fails clearly and the nodes stay resumable", async (t) => {
  const rig = new Rig(t);
  // The output fits into a file of 16 KiB, but not into what the journal has left of that.
  const a = `printf 'big=%016000d\\n' 0 > "$TEA_OUTPUT"; ${HELD}`;
  rig.write("plan.dot", dot({ a, b: HELD, c: NOTED }, "{a b} -> c"));
  rig.tmux("new-session", "-d", "-s", "desk");
  const running = rig.spawn("bash", ["-c", "ulimit -f 16; exec tea run plan.dot"]);
  await rig.started("a", "b");
  rig.finish("a");
  const { code, stderr } = await running.done;
  assert.equal(code, 1);
  assert.match(stderr, /Cannot go on recording the run[\s\S]*tea resume/);
  rig.finish("b");
  assert.equal((await rig.tea(["resume"])).code, 0);
  assert.deepEqual(rig.ran().sort(), ["a", "b", "c"]);
});
