// The long form of the crash test: npm run crash-test [-- KILLS]

import { Rig } from "../test/rig.ts";
import { crashRun } from "../test/run/control/crash.ts";

const SIZE = 20;
const MOST_PLANS = 1000;
const wanted = Number(process.argv[2] ?? 500);
let [kills, plans] = [0, 0];
while (kills < wanted && plans < MOST_PLANS) {
  const rig = new Rig({ after: () => undefined });
  try {
    kills += await crashRun(rig, {
      seed: 100 + ++plans,
      size: SIZE,
      args: ["--dot-schedule", plans % 2 ? "phases" : "eager"],
    });
  } finally {
    await rig.close();
  }
}
console.log(`${kills} kills over ${plans} plans and ${plans * SIZE} nodes: each ran once, in order, with a whole log`);
