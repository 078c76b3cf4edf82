import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import fc from "fast-check";
import { diagramLines, STATES } from "../../src/requirement/machine.ts";
import { loadRequirement } from "../../src/requirement/store/store.ts";
import { approveDesign, transition } from "../../src/requirement/transition.ts";
import { ROOT } from "../rig.ts";
import { Project, SILENCE } from "./project.ts";

// Written out again here, so that the table is checked against something other than itself.
const LONG = "INIT ANALYZING PLANNING DESIGNING IMPLEMENTING TESTING DELIVERING DONE".split(" ");
const PATHS = { L1: "INIT PLANNING IMPLEMENTING TESTING DONE".split(" "), L2: LONG, L3: LONG };
const HOLDS = ["BLOCKED", "WAITING", "PAUSED"];

function allowed(level, from, stage) {
  if (from === "DONE" || from === "FAILED") return [];
  if (HOLDS.includes(from)) return [stage, "FAILED"];
  return [
    PATHS[level][PATHS[level].indexOf(from) + 1],
    ...(from === "TESTING" ? ["IMPLEMENTING"] : []),
    ...HOLDS,
    "FAILED",
  ];
}

const refusedAsSuch = (error) => assert.equal(error.exitCode, 1, error.stack);

for (const [level, path] of Object.entries(PATHS)) {
  test(`${level}: every pair of states is allowed or refused, even with --force`, async (t) => {
    const rig = new Project(t);
    const go = (to) => transition(rig.location, to, { force: true }, SILENCE);
    for (const stage of path) {
      const atStage = (await rig.at(stage, { level })).text();
      for (const from of stage === "DONE" ? [stage] : [stage, ...HOLDS, "FAILED"]) {
        rig.put("workflow.yaml", atStage);
        if (from !== stage) await go(from);
        const before = rig.text();
        for (const to of STATES) {
          await go(to).catch(refusedAsSuch);
          if (!allowed(level, from, stage).includes(to)) assert.equal(rig.text(), before, `${from} -> ${to}`);
          else {
            assert.equal(rig.record().status, to, `${from} -> ${to}`);
            rig.put("workflow.yaml", before);
          }
        }
      }
    }
  });
}

test("after any commands the file loads, reasons are whole, and the history is a legal path", async (t) => {
  const rig = new Project(t);
  const goal = fc.oneof(
    fc.constantFrom("forward", "forward", "back", "approve"),
    fc.constantFrom(...STATES.filter((state) => state !== "FAILED")),
  );
  const reason = fc.oneof(
    fc.string({ unit: "binary", minLength: 1 }),
    fc.constantFrom("no", "a: b\n- c # d", "null", "1.0", "*x", "$(touch x)\r\n"),
  );
  const commands = fc.array(fc.tuple(goal, fc.boolean(), reason), { minLength: 8, maxLength: 25 });
  const property = fc.asyncProperty(fc.constantFrom("L1", "L2"), commands, async (level, steps) => {
    await rig.at("INIT", { level });
    for (const name of ["spec.md", "design.md", "tasks.md"]) rig.put(name, "- [x] done\n");
    for (const [to, force, why] of [...steps, ["FAILED", false, "the end"]]) {
      const done = await (to === "approve"
        ? approveDesign(rig.location, {})
        : transition(rig.location, to, { force, reason: why }, SILENCE)
      ).catch(refusedAsSuch);
      const { status, state_history: history, blocked_info } = loadRequirement(rig.location).record;
      if (done && to === "BLOCKED") assert.equal(blocked_info.description, why);
      for (const [index, { state }] of history.slice(1).entries())
        assert.ok(allowed(level, history[index].state).includes(state));
      assert.deepEqual(
        history.filter(({ current }) => current),
        [history.at(-1)],
      );
      const open = history.flatMap(({ blocked_periods = [] }) =>
        blocked_periods.filter(({ resolved_at }) => !resolved_at),
      );
      assert.deepEqual(
        open.map(({ state = "BLOCKED" }) => state),
        HOLDS.includes(status) ? [status] : [],
      );
      assert.ok(HOLDS.includes(status) || history.at(-1).state === status);
    }
  });
  await fc.assert(property, { seed: 7, numRuns: 25 });
});

test("the diagram in the docs is the table's", () => {
  const diagram = diagramLines().join("\n");
  assert.ok(readFileSync(join(ROOT, "docs/requirements.md"), "utf8").includes(diagram), `It should be:\n${diagram}`);
});
