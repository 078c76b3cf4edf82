import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { sendRequest } from "../../../src/run/control/send-request.ts";
import { contextOf } from "../../../src/run/store/context.ts";
import { findRunFolder, loadRun } from "../../../src/run/store/find-run.ts";
import { dot, HELD, NOTED, Rig } from "../../rig.ts";

for (const isAlive of [true, false]) {
  test(`a request is recorded when it is accepted, or refused with a reason, ${isAlive ? "with" : "without"} a controller`, async (t) => {
    const rig = new Rig(t);
    const running = rig.startPlan(dot({ a: NOTED, b: HELD, c: HELD, d: NOTED }, "a -> {b c} -> d"));
    await rig.started("b", "c");
    if (!isAlive) await (running.kill("SIGKILL") && running.done);
    const context = contextOf({ directory: rig.cwd, environment: rig.env });
    const folder = findRunFolder(context, undefined);
    const send = (request) => sendRequest(folder, request, context);

    assert.equal((await send({ type: "cancel", node: "a" })).reason, "a had already ended: succeeded");
    assert.equal((await send({ type: "cancel", node: "z" })).reason, 'The run has no node "z"');
    assert.match(
      (await send({ type: "answer", node: "b", choice: "approve" })).reason,
      /no open question: it is running/,
    );
    assert.deepEqual(await send({ type: "cancel", node: "b" }), { isAccepted: true });
    assert.equal(loadRun(folder).state.nodes.get("b").attempts[0].stopping, "cancel");
    if (isAlive) assert.deepEqual(readdirSync(folder.requests), []);
    assert.deepEqual(await send({ type: "cancel" }), { isAccepted: true });
    assert.equal(loadRun(folder).state.cancelledBy, "request");
    await running.done;
    assert.match((await send({ type: "cancel" })).reason, /had already ended: cancelled/);
    await rig.assertNothingLeft();
  });
}
