import assert from "node:assert/strict";
import { test } from "node:test";
import { unrunHandlerLines } from "../../../src/view/progress/summary.ts";
import { planOf } from "../../plan/reading.ts";
import { PaperRun } from "../paper-run.ts";

const SUPPORT = "db [teardown=true]; api [service=true]; build -> db -> api -> save";

for (const schedule of ["phases", "eager"]) {
  const runOf = (body) => new PaperRun(planOf(`node [command=true]; lint; ${body}`), { schedule, max_parallel: 4 });

  test(`${schedule}: the services and set-ups that a handler needs start after the stop`, async () => {
    for (const on of ["failure", "always"]) {
      const run = runOf(`${SUPPORT}; build -> other; lint -> save [on=${on}]`);
      await run.carryOn({ fail: ["lint"] });
      assert.deepEqual([run.isOver, run.started.slice(2)], [true, ["db", "api", "save", "db:teardown"]]);
    }
  });

  test(`${schedule}: they wait until it is known whether the handler is called`, async () => {
    for (const fails of [true, false]) {
      const run = runOf(`${SUPPORT}; slow -> save [on=failure]`);
      await run.carryOn({ fail: ["lint"], held: ["slow"] });
      assert.equal(run.started.length, 3);
      await run.carryOn({ fail: fails ? ["slow"] : [] });
      assert.deepEqual([run.isOver, run.started.slice(3)], [true, fails ? ["db", "api", "save", "db:teardown"] : []]);
    }
  });

  test(`${schedule}: no other work starts for a handler, and the summary says what it lacked`, async () => {
    const run = runOf(`${SUPPORT}; build -> deploy -> save; lint -> save [on=failure]`);
    await run.carryOn({ fail: ["lint"] });
    assert.deepEqual([run.isOver, run.started.slice(2)], [true, []]);
    assert.match(unrunHandlerLines(run.state).join(), /^Did not run: save \(it also needs \w+, which a failure kept/);
  });
}
