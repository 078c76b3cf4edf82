import assert from "node:assert/strict";
import { test } from "node:test";
import { fixture, Rig } from "../rig.ts";
import { withInput } from "./run.ts";

// Stands in for the agent. FAILS lists the steps that fail, each as often as it is named; a story named "bad" never passes.
const AGENT = `#!/bin/sh
prompt=$(cat)
step=$(echo "$prompt" | sed -n 's/^Step: //p')
echo "$step" >> "$RIG/ran"
case $prompt in *bad.md*) echo "VERDICT: FAIL"; exit ;; esac
case " $CRASHES " in *" $step "*) echo "VERDICT: PASS"; exit 1 ;; esac
[ "$(grep -cx "$step" "$RIG/ran")" -gt "$(printf '%s\\n' $FAILS | grep -cx "$step")" ] && echo "VERDICT: PASS" || echo "VERDICT: FAIL"
`;
const REVIEWS = "risk non_functional test_design traceability readiness";
const BUILD = "develop qa_review update_status";

function project(t) {
  const rig = new Rig(t);
  rig.env.TEA_AGENT = rig.write("agent", AGENT, 0o755);
  for (const name of ["1.2.login.md", "1.20.md", "1.2.1.md", "1.3.bad.md"])
    rig.write(`docs/stories/${name}`, "# Story\n");
  return rig;
}

for (const [file, env, status, steps] of [
  ["story-validation", {}, "completed", REVIEWS],
  ["story-validation", { FAILS: "test_design" }, "incomplete", REVIEWS],
  ["story-validation", { CRASHES: "risk" }, "incomplete", REVIEWS],
  ["story-development", { FAILS: "qa_review" }, "completed", "develop qa_review fix qa_review update_status"],
  ["story-development", { FAILS: "develop" }, "incomplete", "develop"],
  [
    "story-development",
    { FAILS: "qa_review ".repeat(9) },
    "incomplete",
    `develop ${"qa_review fix ".repeat(3)}qa_review`,
  ],
  ["full-cycle", {}, "completed", `${REVIEWS} ${BUILD}`],
  ["full-cycle", { FAILS: "risk" }, "completed", `${REVIEWS} correct ${REVIEWS} ${BUILD}`],
  ["full-cycle", { FAILS: "risk risk" }, "validation_failed_after_correction", `${REVIEWS} correct ${REVIEWS}`],
  ["full-cycle", { FAILS: "update_status" }, "incomplete", `${REVIEWS} ${BUILD}`],
]) {
  test(`bmad-${file} with ${JSON.stringify(env)} ends ${status}`, async (t) => {
    const rig = project(t);
    const { code, stdout, stderr } = await rig.tea(
      ["run", fixture(`workflows/bmad-${file}.yaml`), ...withInput({ arg: "1.2" })],
      { env },
    );
    assert.equal(rig.ran().join(" "), steps, stderr);
    assert.equal(
      stdout
        .match(/^=== .* ===$/gm)
        .at(-1)
        .split(" of ")[1],
      `docs/stories/1.2.login.md: ${status} ===`,
    );
    assert.equal(code, status === "completed" ? 0 : 1);
  });
}

test("a story that fails the full cycle stops the plan before phase 2", async (t) => {
  const rig = project(t);
  const plan = 'digraph { a [label="docs/stories/1.20.md"]; {a "1.3"} -> "1.2" }';
  const { code, nodes, stderr } = await rig.runPlan(plan, [
    "--dot-workflow",
    fixture("workflows/bmad-full-cycle.yaml"),
  ]);
  assert.deepEqual([code, nodes.a.status, nodes["1.3"].exit_code, nodes["1.2"].status], [1, "succeeded", 1, "skipped"]);
  assert.match(stderr, /validation_failed_after_correction[\s\S]*Skipped phases: 2/);
});
