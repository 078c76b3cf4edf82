// Plays a random plan with random luck, and checks what must hold at each step.

import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { dependentsOf, needsOf, reachableFrom } from "../../../src/plan/graph.ts";
import { isServing, owedTeardowns } from "../../../src/run/model/set-ups.ts";
import { holdsSlot, isFinal, isSkippedFor, liveAttempt } from "../../../src/run/model/state.ts";
import { hasFailure } from "../../../src/run/model/verdict.ts";
import { planOf } from "../../plan/reading.ts";
import { PaperRun } from "./paper-run.ts";

const INNER = [
  "a [sources=x]; a -> b",
  "db [teardown=true]; api [service=true]; db -> api -> use; use -> save [on=failure]",
  'begin [shape=point]; each [foreach="item=a,b", teardown=true]; begin -> each; p [plan="0.dot"]; each -> p [on=always]',
];

export function innerPlans(t) {
  const folder = mkdtempSync(join(tmpdir(), "tea-random-"));
  t.after(() => rmSync(folder, { recursive: true }));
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
  if (state.nodes.get(job.tearsDown)?.owesTeardown) return;
  assert.ok(!state.nodes.get(job.id).owesTeardown, "it is set up twice");
  if (job.tearsDown) {
    const users = around(job.tearsDown, dependentsOf(state.plan)).filter((node) => node.job !== job);
    assert.ok([state.nodes.get(job.tearsDown), ...users].every(isFinal), "it is torn down while in use");
    assert.ok(state.nodes.get(job.tearsDown).isSetUp, "it is torn down in vain");
    return;
  }
  for (const node of around(job.id, needsOf(state.plan))) {
    const { id, work, instance } = node.job;
    assert.ok(isFinal(node) || isServing(node), `${job.id} starts before ${id}`);
    // A list without items has set up nothing.
    if (node.progress.status === "succeeded" && !work.foreach && !instance?.dropped)
      assert.ok(!work.service && (node.isSetUp || !work.teardown), `${job.id} needs ${id}, which is gone`);
  }
  const tails = job.on?.filter(([, on]) => on === "failure").map(([id]) => id) ?? [];
  const failures = [...state.byStatus.failed, ...state.byStatus.cancelled].map(({ job }) => `${job.id}/`);
  if (tails.length > 0) assert.ok(failures.some((id) => tails.some((tail) => id.startsWith(`${tail}/`))));
}

export function play(random, options, directory) {
  const text = randomText(random);
  let list = "one";
  const read = () => planOf(text.replaceAll("LIST", list), { directory });
  let plan = read();
  const run = new PaperRun(plan, options, directory);
  const { state } = run;
  // Kept apart from the state, which forgets the nodes that a list drops.
  const [setUp, running, finished] = [new Set(), new Set(), new Set()];
  const someItems = () => ["a", "b", "c"].filter(() => random() < 0.6).join(" ");
  const outputsOf = (id) => (id === "scan" ? ["one", "two"].map((name) => [name, someItems()]) : undefined);
  const scanned = () => state.nodes.get("scan").outputs.get(list)?.split(" ").filter(Boolean) ?? [];

  run.beforeStart = (node) => {
    const { id, work, instance } = node.job;
    checkOrder(run, node);
    assert.ok(!finished.has(id), `${id} runs twice`);
    if (instance?.listed) assert.ok(scanned().includes(instance.values[0][1]), `${id} is not in the list`);
    if (work.sources && random() < 0.5) return { type: "node_up_to_date", node: id, outputs: outputsOf(id) };
    running.add(id);
    if (work.teardown) setUp.add(id);
    return undefined;
  };
  const moveOn = (node) => {
    const { id, work, tearsDown } = node.job;
    const { isReady, isOutdated } = liveAttempt(node);
    if (run.endIfStopping(node)) running.delete(id);
    else if (tearsDown) run.end(id);
    else if (state.cancelledBy && !isReady) run.end(id, "cancelled");
    else if (random() < (isReady ? 0.02 : 0.1))
      run.end(id, "failed", node.retried < (work.retries ?? 0) && !isOutdated ? { type: "node_retry", delay: 2 } : {});
    else if (!work.service) run.end(id, "succeeded", { outputs: outputsOf(id) });
    else if (!isReady) run.happen({ type: "node_ready", node: id });
    if (!liveAttempt(node)) running.delete(id);
    if (!liveAttempt(node)) setUp.delete(tearsDown);
    if (node.progress.status === "succeeded" && !tearsDown) finished.add(id);
  };
  const resume = () => {
    const isDone = run.isOver && !hasFailure(state);
    const chance = random();
    if (chance < 0.15) {
      list = list === "one" ? "two" : "one";
      plan = read();
    }
    const rerun = run.resume(plan, chance > 0.85 ? ["scan"] : [], new Set(chance > 0.6 ? ["scan"] : []));
    if (isDone && chance >= 0.15 && chance <= 0.6) assert.deepEqual(rerun, [], "a finished run runs again");
    for (const { node } of rerun) finished.delete(node);
  };
  const checkEnd = () => {
    assert.deepEqual([...owedTeardowns(state), ...setUp, ...running], [], "something is left");
    if (hasFailure(state)) return;
    for (const { id } of state.templates.values()) {
      const members = run.nodes.filter(({ job }) => (job.instance?.of ?? job.id) === id && !job.instance?.dropped);
      if (members.some((node) => isSkippedFor(node, "condition"))) continue;
      const items = members.flatMap(({ job }) => job.instance?.values[0][1] ?? []);
      assert.deepEqual(items, scanned(), `${id} succeeds with a stale list`);
    }
  };

  try {
    for (let steps = 0, resumes = 0; ; steps++, run.now += 1000) {
      assert.ok(steps < 3000, "the run does not end");
      run.decide();
      for (const id of finished)
        if (state.nodes.get(id)?.job.instance?.dropped ?? !state.nodes.has(id)) finished.delete(id);
      const { live, isOver } = run;
      assert.deepEqual(new Set(live.map(({ job }) => job.id)), running, "a running node is lost");
      const weightOf = ({ job }) => Math.min(job.work.slots ?? 1, options.max_parallel);
      const used = live.filter(holdsSlot).reduce((sum, node) => sum + weightOf(node), 0);
      assert.ok(used <= options.max_parallel, "the slots are exceeded");
      assert.equal(new Set(live.map((node) => liveAttempt(node).seat.slot)).size, live.length);
      if (isOver) checkEnd();
      if (isOver && resumes >= 3) return;
      const chance = random();
      if (isOver || chance < 0.03) {
        resumes++;
        resume();
      } else if (chance < 0.04) run.happen({ type: "cancel", by: "request" });
      else if (live.length > 0) moveOn(live[Math.floor(random() * live.length)]);
    }
  } catch (cause) {
    const told = run.events.map((event) =>
      Object.values(event)
        .flat(3)
        .map((each) => each?.values ?? each)
        .join(" "),
    );
    throw new Error([cause.message, text, ...told].join("\n"), { cause });
  }
}
