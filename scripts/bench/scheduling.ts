// Eager tea against make and ninja on the same graphs of sleeping nodes, and the scheduler's own cost.
import { criticalPath } from "../../src/plan/graph.ts";
import { readPlan } from "../../src/plan/read-plan.ts";
import { DEFAULT_OPTIONS } from "../../src/run/model/state.ts";
import { forecast } from "../../src/view/forecast.ts";
import { seeded } from "../../test/seeded.ts";
import { type Bench, ids, median, TEA } from "./bench.ts";
import { layeredPlan } from "./start-up.ts";

const [GRAPHS, NODES, SLOTS, SIGMA] = [10, 40, 4, 1];

function planOf(text: string) {
  const { plan } = readPlan({ name: "plan.dot", text }, { input: {}, missingWork: "error" });
  if (!plan) throw new Error("the generated plan is faulty");
  return plan;
}

/** Each node needs up to two earlier ones, and sleeps for a log-normal time with a mean of 1 s. */
function graphOf(seed: number) {
  const random = seeded(seed);
  const normal = () => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
  return ids(NODES).map((id, index) => ({
    id,
    seconds: Number(Math.exp(SIGMA * normal() - SIGMA ** 2 / 2).toFixed(2)),
    needs: [...new Set(ids(index && Math.floor(random() * 3)).map(() => `n${Math.floor(random() * index)}`))],
  }));
}

function race(bench: Bench, seed: number) {
  const graph = graphOf(seed);
  const each = (line: (node: (typeof graph)[number]) => string) => graph.map(line).join("\n");
  const dot = `digraph {\n${each(({ id, seconds, needs }) => `${id} [command="sleep ${seconds}"]; {${needs.join(" ")}} -> ${id}`)}\n}`;
  const make = `all: ${ids(NODES).join(" ")}\n${each(({ id, seconds, needs }) => `${id}: ${needs.join(" ")}\n\t@sleep ${seconds}`)}\n`;
  const ninja = `rule sleep\n  command = sleep $t\n${each(({ id, seconds, needs }) => `build ${id}: sleep ${needs.join(" ")}\n  t = ${seconds}`)}\n`;
  const tea = () =>
    bench.time([...TEA, "run", bench.write("plan.dot", dot), "--dot-schedule", "eager", "-j", String(SLOTS)], {
      TEA_STATE_DIR: `state${seed}`,
    });
  const longest = criticalPath(planOf(dot), ({ id }) => graph[Number(id.slice(1))]?.seconds ?? 0).seconds;
  return {
    first: tea(),
    make: bench.time(["make", `-j${SLOTS}`, "-f", bench.write("plan.mk", make)]),
    ninja: bench.time(["ninja", `-j${SLOTS}`, "-f", bench.write("plan.ninja", ninja)]),
    learned: tea(),
    bound: Math.max(longest, graph.reduce((sum, { seconds }) => sum + seconds, 0) / SLOTS),
  };
}

export async function scheduling(bench: Bench): Promise<void> {
  if (!bench.has("make") || !bench.has("ninja")) return;
  const races = ids(GRAPHS).map((_, seed) => race(bench, seed + 1));
  const mean = (ratio: (times: (typeof races)[number]) => number) =>
    Math.exp(races.reduce((sum, times) => sum + Math.log(ratio(times)), 0) / GRAPHS);
  const overPeers = (name: "first" | "learned") => mean((times) => times[name] / Math.min(times.make, times.ninja));
  bench.report("eager with history / the faster of make and ninja", overPeers("learned"), { most: 0.92 });
  bench.report(
    "eager with history / lower bound",
    mean(({ learned, bound }) => learned / bound),
    { most: 1.08 },
  );
  bench.report("eager without history / the faster of make and ninja", overPeers("first"), { most: 1 });
  for (const name of ["first", "make", "ninja"] as const)
    bench.report(
      `${name === "first" ? "eager without history" : name} / lower bound`,
      mean((times) => times[name] / times.bound),
      undefined,
    );
}

export async function schedulerCost(bench: Bench): Promise<void> {
  const options = { ...DEFAULT_OPTIONS, schedule: "eager", max_parallel: 8 } as const;
  const plans = [10_000, 100_000].map((count) => planOf(layeredPlan(count)));
  const rounds = ids(bench.rounds * 2).map(() =>
    plans.map((plan) => {
      const startedAt = performance.now();
      forecast({ plan, options, history: new Map() }, []);
      return (performance.now() - startedAt) / 1000;
    }),
  );
  const timeOf = (index: number) => median(rounds.map((times) => times[index] ?? 0));
  bench.ratio("scheduling 100,000 nodes / 10,000", timeOf(1), timeOf(0), 12);
}
