// What must hold once a seeded plan has ended, whatever faults it met. Each check is one entry.
import assert from "node:assert/strict";
import { factsOf } from "./facts.ts";
import { checkNoneLeft, endOrphanedHelpers } from "./leftovers.ts";
import { LINES } from "./seeded-plan.ts";

const WHOLE_LOG = Array.from({ length: LINES }, (_, index) => `${index + 1}\n`).join("");
/** A service may die between tea's last look at it and the record of its stop. */
const LAST_LOOK_MS = 1000;

function reallySucceeded({ jobs, user, attemptsOf, wasHit }, attempt) {
  const { node, run, window, at, end, stopping } = attempt;
  const { fails, file, innerJobs, isService } = jobs.get(node);
  if (file) {
    const marks = attemptsOf(node).flatMap((each) => (each.at <= at ? each.marks : []));
    return marks.at(-1)?.sign === "pass";
  }
  if (innerJobs) {
    const isDone = (inner) =>
      inner.events.some(
        ({ type, status, at: doneAt }) =>
          type === "complete" && status === "succeeded" && at <= doneAt && doneAt <= end.at,
      ) && innerJobs.every((id) => inner.latest.get(id)?.hasSucceeded);
    return [...user.records.runs.values()].some(isDone);
  }
  if (!isService) return !fails && attempt.ended !== undefined;
  const diedFirst = run.folder.mailbox(window).exit()?.at < stopping?.at - LAST_LOOK_MS;
  return stopping?.reason === "done" && !diedFirst && (attempt.ended !== undefined || wasHit(attempt));
}

/** Whether a set-up before this job was started anew in that time, and so has lost what the job had put there. */
function wasEmptied({ jobs, ancestors, attemptsOf }, id, from, to) {
  const { output, file } = jobs.get(id);
  const setUps = [...ancestors.get(id)].filter((each) => jobs.get(each).isService || jobs.get(each).hasTeardown);
  // A generated file and merged work lie elsewhere.
  return !output && !file && setUps.flatMap(attemptsOf).some(({ at }) => from <= at && at <= to);
}

/** A nested run that has lost its node goes on until the node's next attempt stops it. */
const startOfNode = ({ jobs, attemptsOf }, { node, at }) =>
  attemptsOf(jobs.get(node).parent ?? node).findLast((each) => each.at <= at).at;

/** The reasons that the docs give for doing a job again, other than that the user asked for it. */
function isDueAgain(facts, earlier, later) {
  const { jobs, ancestors, descendantsOf, wasTakenUp } = facts;
  const { node: id } = earlier;
  const { hasTeardown, tearsDown, parent } = jobs.get(id);
  const isBetween = (ids) => wasTakenUp(ids, earlier.at, later.at);
  if (tearsDown) return isBetween([tearsDown]);
  if (hasTeardown && isBetween([`${id}:teardown`]) && wasTakenUp(descendantsOf(id), earlier.at)) return true;
  // A set-up is filled again only for a node that is still to run. For a nested run, that may be its own node.
  const isNeeded = parent !== undefined || wasTakenUp(descendantsOf(id), later.at);
  if (isNeeded && wasEmptied(facts, id, startOfNode(facts, earlier), later.at)) return true;
  // An edge with `on` let it run after a failure, and what had failed has run again.
  return [id, ...ancestors.get(id)].some((each) => jobs.get(each).on && isBetween([...ancestors.get(each)]));
}

/** Each retry or edit answers for one repeat of a job. */
function checkRepeats(facts, id, pairs) {
  const demands = new Set(facts.demandsFor(id));
  for (const [earlier, later] of pairs) {
    if (isDueAgain(facts, earlier, later)) continue;
    const since = startOfNode(facts, earlier);
    const demand = [...demands].find(({ from, to }) => since <= to && from <= later.at);
    assert.ok(demands.delete(demand), `${earlier.tag} and then ${later.tag}`);
  }
}

/** Whether all that a job has done since that time was to fill a set-up again, which undoes nothing else. */
function hasOnlyRefilled(facts, id, since) {
  const attempts = facts.attemptsOf(id);
  const isResult = ({ hasSucceeded, end }) => hasSucceeded || (facts.jobs.get(id).fails && end.cause === "exit");
  const result = attempts.findLast((each) => each.end.at <= since && isResult(each));
  const next = attempts.find(({ end }) => end.at > since);
  const wasAsked = facts.demandsFor(id).some(({ kind, from }) => kind === "retry" && from > since);
  return !wasAsked && result !== undefined && wasEmptied(facts, id, result.at, next.at);
}

const pairsOf = (items) => items.slice(1).map((item, index) => [items[index], item]);

export const CHECKS = {
  "every job has its result": async ({ rig, jobs, runsOf }) => {
    const { status, nodes } = await rig.status();
    assert.equal(status, "succeeded");
    for (const [id, { isSpare, fails, parent }] of jobs) {
      if (!parent) assert.equal(nodes[id]?.status, isSpare ? "skipped" : fails ? "failed" : "succeeded", id);
      if (!isSpare && !fails) assert.ok(runsOf(id).length > 0, `${id} never ran`);
    }
  },

  "no success is false"(facts) {
    for (const attempt of facts.attempts)
      if (attempt.hasSucceeded) assert.ok(reallySucceeded(facts, attempt), attempt.tag);
  },

  "no finished job runs twice"(facts) {
    const { jobs, runsOf, wasHit } = facts;
    // A fault may come between a job's last mark and its exit code.
    const isFinished = (run) => run.hasSucceeded || (run.ended !== undefined && !wasHit(run));
    for (const [id, { isService }] of jobs) {
      const repeats = pairsOf(runsOf(id)).filter(([earlier]) => isFinished(earlier));
      if (!isService) checkRepeats(facts, id, repeats);
    }
  },

  "no job runs beside itself"({ jobs, attemptsOf }) {
    for (const id of jobs.keys()) {
      const marked = attemptsOf(id).filter(({ marks }) => marks.length > 0);
      for (const { tag, marks, end } of marked)
        assert.ok(marks.filter(({ sign }) => sign === "+").length <= 1 && end?.type !== "node_unstarted", tag);
      for (const [earlier, later] of pairsOf(marked))
        assert.ok(earlier.marks.at(-1).place < later.marks[0].place, `${earlier.tag} and ${later.tag}`);
    }
  },

  async "each task is merged once, tested and whole"(facts) {
    const { user, jobs, attemptsOf } = facts;
    const tips = (await user.git("reflog", "--format=%H", "main")).reverse();
    const moves = await Promise.all(pairsOf(tips).map((pair) => user.git("diff", "--unified=0", ...pair)));
    for (const [id, { file }] of [...jobs].filter(([, job]) => job.file)) {
      const fixers = attemptsOf(id).filter(({ marks }) => marks.some(({ sign }) => sign === "fix"));
      const merged = moves
        .filter((lines) => lines.includes(`+++ b/${file}`))
        .map(
          (lines) => fixers.find(({ window }) => lines.includes(`+fixed ${window}`)) ?? assert.fail(lines.join("\n")),
        );
      assert.ok(merged.length > 0 && merged.at(-1) === fixers.at(-1), `the last work of ${id} is not on the branch`);
      checkRepeats(facts, id, pairsOf(merged));
    }
    assert.deepEqual(await user.git("status", "--porcelain"), []);
    assert.equal((await user.git("worktree", "list")).length, 1, "a worktree is left");
  },

  "a job starts after what it needs, and a gate after its answer"({ jobs, deeds, attemptsOf, runsOf }) {
    for (const [id, { needs, on, isGate }] of jobs) {
      const [first] = runsOf(id);
      if (!first) continue;
      for (const need of on ? [] : needs) {
        const isMet = (each) =>
          jobs.get(need).isService ? each.began < first.began : each.hasSucceeded && each.end.at <= first.at;
        assert.ok(attemptsOf(need).some(isMet), `${id} after ${need}`);
      }
      const isAnswer = ({ kind, node, from }) => kind === "answer" && node === id && from <= first.end.at;
      if (isGate) assert.ok(deeds.some(isAnswer), `${id} had no answer`);
    }
  },

  "nothing rests on an old result"(facts) {
    const { rig, jobs, ancestors, attemptsOf, runsOf } = facts;
    for (const [id, { inputs, output, isSpare, fails }] of jobs) {
      if (output) assert.equal(rig.read(output), inputs.map((input) => rig.read(input)).join(""), output);
      if (output || isSpare || fails) continue;
      for (const ancestor of ancestors.get(id)) {
        const { isService, hasTeardown } = jobs.get(ancestor);
        const { at } = runsOf(id).at(-1);
        if (isService || hasTeardown || !(attemptsOf(ancestor).at(-1)?.end.at > at)) continue;
        assert.ok(hasOnlyRefilled(facts, ancestor, at), `${id} is older than ${ancestor}`);
      }
    }
  },

  "each set-up is torn down, after its last use"({ jobs, runsOf, descendantsOf }) {
    for (const [id] of [...jobs].filter(([, { hasTeardown }]) => hasTeardown)) {
      const [setUp, teardown] = [runsOf(id).at(-1), runsOf(`${id}:teardown`).at(-1)];
      assert.ok(teardown.ended > setUp.marks.at(-1).place, id);
      for (const use of descendantsOf(id).flatMap((each) => runsOf(each).at(-1) ?? []))
        assert.ok(use.marks.at(-1).place < teardown.began, `${id} for ${use.tag}`);
    }
  },

  "a service or a set-up is there for the last run of each descendant"({ jobs, runsOf, descendantsOf, wasHit }) {
    for (const [id, { isService, hasTeardown }] of jobs) {
      if (!isService && !hasTeardown) continue;
      for (const use of descendantsOf(id).flatMap((each) => runsOf(each).at(-1) ?? [])) {
        const { on, output, parent } = jobs.get(use.node);
        // An edge with `on` fires without them, an output may be from before a failure, and a nested run outlives its node.
        if (on || output || parent) continue;
        const up = runsOf(id).findLast(({ began }) => began < use.began);
        const down = isService ? up?.ended : runsOf(`${id}:teardown`).find(({ began }) => began > up?.began)?.began;
        assert.ok(up && (down > use.marks.at(-1).place || (isService && wasHit(up))), `${id} for ${use.tag}`);
      }
    }
  },

  "no more slots are taken than there are"({ jobs, attempts, slots }) {
    const whole = attempts.filter(({ ended }) => ended !== undefined);
    for (const { tag, began } of whole) {
      const beside = whole.filter((each) => each.began <= began && began < each.ended);
      assert.ok(beside.reduce((sum, { node }) => sum + (jobs.get(node).slots ?? 1), 0) <= slots, tag);
    }
  },

  "only a teardown starts during a pause"({ user, jobs }) {
    let isPaused = false;
    for (const { type, node, window } of user.run.events) {
      if (["pause", "unpause", "resume", "cancel"].includes(type)) isPaused = type === "pause";
      assert.ok(!(isPaused && type === "node_start") || jobs.get(node).tearsDown, window);
    }
  },

  "each log is whole"({ rig, jobs, attempts, deeds }) {
    for (const attempt of attempts.filter(({ hasSucceeded }) => hasSucceeded)) {
      const { isService, file, innerJobs, isGate } = jobs.get(attempt.node);
      // What a window had not yet passed on to the log goes with it.
      const tookItsWindow = ({ kind, from, to }) =>
        kind === "kill server" && attempt.at <= to && from <= attempt.end.at;
      const isCut = deeds.some((deed) => deed.attempt === attempt || tookItsWindow(deed));
      if (isService || file || innerJobs || isCut) continue;
      const log = rig.log({ log: attempt.run.folder.log(attempt.window) });
      assert.ok(
        isGate ? log.endsWith(WHOLE_LOG) : log === WHOLE_LOG,
        `${attempt.tag}: ${JSON.stringify(log.slice(-60))}`,
      );
    }
  },

  async "nothing is left running"({ user, rig }) {
    await checkNoneLeft(user);
    await endOrphanedHelpers(user);
    await rig.assertNothingLeft();
  },
};

export async function checkOutcome(user, slots, checks = CHECKS) {
  const facts = { ...factsOf(user), slots };
  for (const [name, check] of Object.entries(checks)) {
    try {
      await check(facts);
    } catch (cause) {
      throw new Error(`${name}: ${cause.message}`, { cause });
    }
  }
}
