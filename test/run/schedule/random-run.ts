// Plays a random plan with random luck, and checks what must hold at each step.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import fc from "fast-check";
import { dependentsOf, needsOf, reachableFrom } from "../../../src/plan/graph.ts";
import { isServing, owedBy, owedTeardowns } from "../../../src/run/model/leases.ts";
import { DEFAULT_OPTIONS, hasEnded, holdsSlot, isSkippedFor, liveAttempt } from "../../../src/run/model/state.ts";
import { hasFailure } from "../../../src/run/model/verdict.ts";
import { planOf } from "../../plan/reading.ts";
import { seeded } from "../../seeded.ts";
import { PaperRun, tempFolder } from "../paper-run.ts";

const INNER = [
  "a [sources=x]; a -> b",
  "db [teardown=true]; api [service=true]; db -> api -> use; use -> save [on=failure]",
  'begin [shape=point]; each [foreach="item=a,b", teardown=true]; begin -> each; p [plan="0.dot"]; each -> p [on=always]',
];

function innerPlans(t) {
  const folder = tempFolder(t);
  writeFileSync(join(folder, "x"), "");
  for (const [index, body] of INNER.entries())
    writeFileSync(join(folder, `${index}.dot`), `digraph { node [command=true]; ${body} }`);
  return folder;
}

/** The lists come from the output LIST of `scan`, which an edit may change for another. */
function randomText(random) {
  const some = (chance, ...attributes) => (random() < chance ? attributes : []);
  const ids = Array.from({ length: 2 + Math.floor(random() * 7) }, (_, index) => `n${index}`);
  const work = () => [
    ...(random() < 0.2 ? ["sources=x"] : [...some(0.35, "service=true"), ...some(0.35, "teardown=true")]),
    ...some(0.3, "slots=3"),
    ...some(0.2, "retries=1"),
    ...(random() < 0.3 ? ['foreach="item={{ scan.LIST }}"'] : some(0.1, 'foreach="item=a,b"')),
  ];
  const inner = () => [`plan="${Math.floor(random() * INNER.length)}.dot"`];
  const nodes = new Map(ids.map((id) => [id, (random() < 0.12 ? inner() : work()).join(", ")]));
  const on = (need) =>
    random() < 0.7 ? "success" : nodes.get(need).includes("service") || random() < 0.5 ? "always" : "failure";
  const edges = ids.flatMap((id, index) => [
    ...(nodes.get(id).includes("LIST") ? [`scan -> ${id}`] : []),
    ...ids.slice(0, index).flatMap((need) => (random() < 0.3 ? `${need} -> ${id} [on=${on(need)}]` : [])),
  ]);
  const written = [...nodes].map(([id, attributes]) => `${id} [${attributes}]`);
  return ["node [command=true]; scan [sources=x]", ...written, ...edges, `{${ids.join(" ")}} -> last`].join("\n");
}

function checkOrder({ state }, { job }) {
  const around = (id, edges) => [...reachableFrom(edges.get(id), edges)].flatMap((each) => state.nodes.get(each) ?? []);
  const own = state.nodes.get(job.id);
  assert.ok(own.retried > 0 || !owedBy(state, own), "it is set up twice");
  if (job.tearsDown) assert.ok(owedBy(state, state.nodes.get(job.tearsDown)), "it is torn down in vain");
  // It makes room for the next start, even if a list has dropped that since.
  const target = state.nodes.get(job.tearsDown);
  if (target && (target.progress.status === "pending" || target.job.instance?.dropped)) return;
  // Or if the decisions that started it have also left that start out.
  if (target && ["skipped", "cancelled"].includes(target.progress.status)) return;
  if (job.tearsDown) {
    const users = around(job.tearsDown, dependentsOf(state.plan)).filter((node) => node.job !== job);
    assert.ok([state.nodes.get(job.tearsDown), ...users].every(hasEnded), "it is torn down while in use");
    return;
  }
  for (const node of around(job.id, needsOf(state.plan))) {
    const { id, work, instance } = node.job;
    assert.ok(hasEnded(node) || isServing(node), `${job.id} starts before ${id}`);
    // A list without items has set up nothing.
    if (node.progress.status === "succeeded" && !work.foreach && !instance?.dropped)
      assert.ok(!work.service && (!work.teardown || node.lease.kind === "up"), `${job.id} needs ${id}, which is gone`);
  }
  const tails = job.on?.filter(([, on]) => on === "failure").map(([id]) => id) ?? [];
  const failures = [...state.byStatus.failed, ...state.byStatus.cancelled].map(({ job }) => `${job.id}/`);
  if (tails.length > 0) assert.ok(failures.some((id) => tails.some((tail) => id.startsWith(`${tail}/`))));
}

async function play(random, options, directory) {
  const text = randomText(random);
  let list = "one";
  const read = () => planOf(text.replaceAll("LIST", list), { directory });
  let plan = read();
  // The plays share their folder, so a node with sources may be up to date by an earlier one.
  const run = new PaperRun(plan, options, directory);
  // Kept apart from the state, which forgets the nodes that a list drops.
  const [setUp, running, finished] = [new Set(), new Set(), new Set()];
  const someItems = () => ["a", "b", "c"].filter(() => random() < 0.6).join(" ");
  const outputsOf = (id) => (id === "scan" ? ["one", "two"].map((name) => [name, someItems()]) : undefined);
  const scanned = () => run.state.nodes.get("scan").outputs.get(list)?.split(" ").filter(Boolean) ?? [];

  run.beforeStart = (node) => {
    const { id, work, instance } = node.job;
    checkOrder(run, node);
    assert.ok(!finished.has(id) || node.progress.again, `${id} runs twice`);
    if (instance?.listed) assert.ok(scanned().includes(instance.values[0][1]), `${id} is not in the list`);
    finished.delete(id);
    running.add(id);
    if (work.teardown) setUp.add(id);
  };
  const moveOn = async (node) => {
    const { id, work, tearsDown } = node.job;
    const { isReady, again, stopping } = liveAttempt(node);
    const hasFailed = !stopping && !tearsDown && random() < (isReady ? 0.02 : 0.1);
    if (work.service && !stopping && !hasFailed) return isReady ? undefined : run.becomeReady(id);
    running.delete(id);
    setUp.delete(tearsDown);
    if (await run.endIfStopping(node)) return undefined;
    const isRetried = node.retried < (work.retries ?? 0) && !again;
    if (hasFailed) return run.end(id, "failed", isRetried ? { type: "node_retry", delay: 0 } : {});
    if (!tearsDown) finished.add(id);
    return run.end(id, "succeeded", { outputs: outputsOf(id) });
  };
  const resume = async () => {
    const isDone = run.isOver && !hasFailure(run.state);
    const chance = random();
    if (chance < 0.15) {
      list = list === "one" ? "two" : "one";
      plan = read();
    }
    if (chance > 0.6) writeFileSync(join(directory, "x"), String(chance));
    const wasTouched = run.nodes.some(({ result }) => result?.evidence?.doubt);
    const rerun = await run.resume(plan, { from: chance > 0.85 ? ["scan"] : [] });
    if (isDone && !wasTouched && chance >= 0.15 && chance <= 0.6)
      assert.deepEqual(rerun, [], "a finished run runs again");
  };
  const checkEnd = () => {
    assert.deepEqual([...owedTeardowns(run.state), ...setUp, ...running], [], "something is left");
    if (hasFailure(run.state)) return;
    for (const id of run.state.lists.keys()) {
      const members = run.nodes.filter(({ job }) => (job.instance?.of ?? job.id) === id && !job.instance?.dropped);
      if (members.some((node) => isSkippedFor(node, "condition"))) continue;
      const items = members.flatMap(({ job }) => job.instance?.values[0][1] ?? []);
      assert.deepEqual(items, scanned(), `${id} succeeds with a stale list`);
    }
  };

  try {
    run.control();
    for (let steps = 0, resumes = 0; ; steps++) {
      assert.ok(steps < 3000, "the run does not end");
      await run.settle();
      const { live, isOver, state } = run;
      for (const id of finished)
        if (state.nodes.get(id)?.job.instance?.dropped ?? !state.nodes.has(id)) finished.delete(id);
      assert.deepEqual(new Set(live.map(({ job }) => job.id)), running, "a running node is lost");
      const weightOf = ({ job }) => Math.min(job.work.slots ?? 1, options.max_parallel);
      const used = live.filter(holdsSlot).reduce((sum, node) => sum + weightOf(node), 0);
      assert.ok(used <= options.max_parallel, "the slots are exceeded");
      assert.equal(new Set(live.map((node) => liveAttempt(node).slot)).size, live.length);
      if (isOver) checkEnd();
      if (isOver && resumes >= 3) return;
      const chance = random();
      if (isOver || chance < 0.03) {
        resumes++;
        await resume();
      } else if (chance < 0.04) run.controller.cancel("request");
      else if (live.length > 0) await moveOn(live[Math.floor(random() * live.length)]);
    }
  } catch (cause) {
    throw new Error([cause.message, text, run.story()].join("\n"), { cause });
  }
}

export function testRandomRuns(numRuns) {
  for (const schedule of ["phases", "eager"])
    test(`${schedule}: services, teardowns, on, slots, sources, plans and lists hold through cancels and resumes`, async (t) => {
      const folder = innerPlans(t);
      const policies = fc.constantFrom("stop", "continue", "keep_going");
      const property = fc.asyncProperty(
        fc.nat(),
        fc.integer({ min: 1, max: 4 }),
        policies,
        (seed, max_parallel, on_failure) =>
          play(seeded(seed), { ...DEFAULT_OPTIONS, schedule, on_failure, max_parallel }, folder),
      );
      await fc.assert(property, { seed: 7, numRuns, endOnFailure: true });
    });
}
