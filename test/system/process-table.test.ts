import assert from "node:assert/strict";
import { test } from "node:test";
import { readFromPs, readProcesses } from "../../src/system/process-table.ts";
import { Rig } from "../rig.ts";

for (const read of [readProcesses, readFromPs]) {
  test(`${read.name} finds a child with its parent, arguments and environment`, async (t) => {
    const { child, done } = new Rig(t).spawn("sleep", ["612"], { env: { MARK: "<here>" } });
    const [entry] = await read([child.pid]);
    assert.equal(entry.parent, process.pid);
    assert.match(entry.commandLine(), /^sleep[\0 ]612/);
    assert.match(entry.environment(), /MARK=<here>/);
    child.kill();
    await done;
    assert.deepEqual(await read([child.pid]), []);
  });
}
