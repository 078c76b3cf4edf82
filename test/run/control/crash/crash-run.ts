// Runs a seeded plan while killing its controller at random moments, and checks that nothing was lost or done twice.
import assert from "node:assert/strict";
import { join } from "node:path";
import { seeded } from "../../../seeded.ts";
import { checkOutcome } from "./checks.ts";
import { seededPlan } from "./seeded-plan.ts";

const MOST_KILLS = 300;
const SLOTS = 4;
const EDIT_CHANCE = 0.15;

/** Returns the id of the run. */
async function warmUp(rig, nodes) {
  const { code, stderr } = await rig.tea(["run", "plan.dot", ...nodes]);
  assert.equal(code, 0, stderr);
  rig.write(join(rig.root, "ran"), "");
  return (await rig.status()).run_id;
}

/** Returns the number of kills. */
export async function crashRun(rig, { seed, size, args = [], mostEdits = 2, lifeMs = 300 }) {
  const random = seeded(seed);
  const plan = seededPlan(random, size);
  for (const [name, text] of Object.entries(plan.files)) rig.write(name, text);
  const warmRun = await warmUp(rig, plan.warm);
  const editable = [...plan.jobs].filter(([, { source }]) => source);
  const edits = [];
  let kills = 0;
  let hasBegun = false;
  // It grows while nothing happens, so that a slow machine gets on too.
  let longestLifeMs = lifeMs;
  for (;;) {
    const before = rig.ran().length;
    const running = rig.start(hasBegun ? ["resume"] : ["run", "plan.dot", "-j", String(SLOTS), ...args]);
    const timer = setTimeout(() => running.kill("SIGKILL"), random() * longestLifeMs);
    const { code, stderr } = await running.done;
    clearTimeout(timer);
    if (code === 0) break;
    const neverBegan = code === 2 && /before it began/.test(stderr);
    assert.ok(code === null || neverBegan, `seed ${seed}: ${stderr}`);
    assert.ok(neverBegan || ++kills < MOST_KILLS, `seed ${seed}: the plan does not end`);
    hasBegun = !neverBegan && (hasBegun || ![warmRun, undefined].includes((await rig.status()).run_id));

    longestLifeMs = rig.ran().length > before ? lifeMs : longestLifeMs * 1.3;
    if (before > 0 && edits.length < mostEdits && random() < EDIT_CHANCE) {
      const [id, { source }] = editable[Math.floor(random() * editable.length)];
      rig.write(source, `${id}, edit ${edits.push(id)}\n`);
    }
  }
  await checkOutcome(seed, { rig, plan, edits, slots: SLOTS, status: await rig.status() });
  return kills;
}
