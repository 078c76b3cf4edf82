import assert from "node:assert/strict";
import { test } from "node:test";
import { loadRun } from "../../../src/run/store/find-run.ts";
import { RunStore } from "../../../src/run/store/run-store.ts";
import { Keys } from "../../../src/view/keys/keys.ts";
import { dot, HELD, Rig } from "../../rig.ts";

test("words, typed or pasted, send nothing, and neither does a yes for a node that has moved on", async (t) => {
  const rig = new Rig(t);
  rig.startPlan(dot({ a: HELD }));
  await rig.started("a");
  const folder = new RunStore(rig.path(".tea")).folderOf((await rig.status()).run_id);
  const { state } = loadRun(folder);
  const node = state.nodes.get("a");
  const sent = [];
  const send = async ({ type }) => sent.push(type) && { isAccepted: true };
  const sentAfter = (inputs, meanwhile = () => undefined) => {
    const keys = new Keys({
      folder,
      state: () => state,
      listed: () => [node],
      suggested: () => node,
      send,
      redraw() {},
    });
    t.mock.timers.enable({ apis: ["setTimeout", "Date"] });
    for (const input of inputs) {
      keys.read(input);
      t.mock.timers.tick(100);
    }
    meanwhile();
    t.mock.timers.tick(5000);
    t.mock.timers.reset();
    return sent.splice(0);
  };
  for (const text of ["cycle", "retry\r", "try", "pwd\r", "Cyan", "echo cy", "mercy"])
    assert.deepEqual([sentAfter([...text]), sentAfter([text])], [[], []], text);
  assert.deepEqual([sentAfter(["cy"]), sentAfter(["c", "\r"]), sentAfter(["c", "y"])], [[], [], ["cancel"]]);
  assert.deepEqual(
    sentAfter(["r", "y"], () => Object.assign(node, { progress: { status: "succeeded" } })),
    [],
  );
});
