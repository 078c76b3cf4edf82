// What must hold once a seeded plan has ended, however often its controller was killed. Each check is one entry.
import assert from "node:assert/strict";
import { LINES } from "./seeded-plan.ts";

const WHOLE_LOG = Array.from({ length: LINES }, (_, index) => `${index + 1}\n`).join("");

/** `edits` has a job's id for each time that its source was edited. */
function factsOf({ rig, plan: { jobs, warm }, edits, slots, status }) {
  const trail = rig.ran();
  const ancestors = new Map();
  for (const [id, { needs }] of jobs)
    ancestors.set(id, new Set(needs.flatMap((need) => [need, ...ancestors.get(need)])));
  const descendantsOf = (id) => [...jobs.keys()].filter((each) => ancestors.get(each).has(id));
  const placesOf = (line) => trail.flatMap((each, index) => (each === line ? index : []));
  const editsBefore = (id) => edits.filter((edited) => edited === id || ancestors.get(id).has(edited)).length;
  return { rig, jobs, warm, edits, slots, status, trail, ancestors, descendantsOf, placesOf, editsBefore };
}

const CHECKS = {
  "the run succeeds": ({ status }) => assert.equal(status.status, "succeeded"),

  "a job runs once, and again only for an edit"({ jobs, warm, placesOf, editsBefore, descendantsOf }) {
    for (const [id, { neverRuns, isService, hasTeardown }] of jobs) {
      const least = neverRuns || warm.includes(id) ? 0 : 1;
      // What is gone is set up again for a descendant that runs again.
      const users = isService || hasTeardown ? descendantsOf(id) : [];
      const most = neverRuns ? 0 : least + [id, ...users].reduce((sum, each) => sum + editsBefore(each), 0);
      const runs = placesOf(`+${id}`).length;
      assert.ok(least <= runs && runs <= most, `${id} ran ${runs} times`);
    }
  },

  "each start has its end, and then its teardown, before the next"({ jobs, trail }) {
    for (const [id, { hasTeardown }] of jobs) {
      const round = [id, ...(hasTeardown ? [`${id}:teardown`] : [])].flatMap((name) => [`+${name}`, `-${name}`]);
      const own = trail.filter((line) => round.includes(line));
      assert.deepEqual(
        own,
        own.flatMap((line) => (line === round[0] ? round : [])),
        id,
      );
    }
  },

  "a job starts after what it needs"({ jobs, warm, trail, placesOf }) {
    for (const [id, { needs }] of jobs) {
      for (const need of needs.filter((each) => !warm.includes(each))) {
        const done = trail.indexOf(`${jobs.get(need).isService ? "+" : "-"}${need}`);
        assert.ok(
          placesOf(`+${id}`).every((start) => start > done),
          `${id} after ${need}`,
        );
      }
    }
  },

  "a service or a set-up is there for the last run of each descendant"({ jobs, trail, descendantsOf }) {
    for (const [id, { isService, hasTeardown }] of jobs) {
      if (!isService && !hasTeardown) continue;
      const [up, down] = isService ? [`+${id}`, `-${id}`] : [`-${id}`, `+${id}:teardown`];
      for (const user of descendantsOf(id).filter((each) => trail.includes(`+${each}`))) {
        const upAt = trail.lastIndexOf(up, trail.lastIndexOf(`+${user}`));
        const end = trail.lastIndexOf(jobs.get(user).hasTeardown ? `-${user}:teardown` : `-${user}`);
        assert.ok(upAt >= 0 && trail.indexOf(down, upAt) > end, `${id} for ${user}`);
      }
    }
  },

  "nothing rests on an old source"({ rig, jobs, trail, edits, descendantsOf }) {
    for (const { inputs, output } of jobs.values())
      if (output) assert.equal(rig.read(output), inputs.map((input) => rig.read(input)).join(""), output);
    for (const id of edits) {
      for (const user of descendantsOf(id).filter((each) => !jobs.get(each).output && !jobs.get(each).neverRuns))
        assert.ok(trail.lastIndexOf(`+${user}`) > trail.lastIndexOf(`-${id}`), `${user} after the edit of ${id}`);
    }
  },

  "no more slots are taken than there are"({ jobs, trail, slots }) {
    let taken = 0;
    for (const line of trail) {
      taken += (line[0] === "+" ? 1 : -1) * (jobs.get(line.slice(1))?.slots ?? 1);
      assert.ok(taken <= slots, line);
    }
  },

  "each log is whole"({ rig, jobs, status }) {
    for (const node of Object.values(status.nodes)) {
      const { isService, neverRuns } = jobs.get(node.id) ?? {};
      if (!isService && !neverRuns && !node.up_to_date) assert.equal(rig.log(node), WHOLE_LOG, node.id);
    }
  },

  "nothing is left running": ({ rig }) => rig.assertNothingLeft(),
};

export async function checkOutcome(seed, outcome) {
  const facts = factsOf(outcome);
  for (const [name, check] of Object.entries(CHECKS)) {
    try {
      await check(facts);
    } catch (cause) {
      throw new Error(`seed ${seed}: ${name}: ${cause.message}\ntrail: ${facts.trail.join(" ")}`, { cause });
    }
  }
}
