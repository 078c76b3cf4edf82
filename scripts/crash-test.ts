// The long form of the crash test: npm run crash-test [-- KILLS [FIRST_SEED]]

import { Rig } from "../test/rig.ts";
import { crashRun } from "../test/run/control/crash/crash-run.ts";

const SIZE = 12;
const MOST_PLANS = 1000;
const wanted = Number(process.argv[2] ?? 500);
const firstSeed = Number(process.argv[3] ?? 101);
let [kills, plans] = [0, 0];
while (kills < wanted && plans < MOST_PLANS) {
  const rig = new Rig({ after: () => undefined });
  const seed = firstSeed + plans++;
  try {
    kills += await crashRun(rig, { seed, size: SIZE, args: ["--dot-schedule", seed % 2 ? "phases" : "eager"] });
  } finally {
    await rig.close();
  }
}
console.log(`${kills} kills over ${plans} plans: each job ran in order and no more than it had to, with a whole log`);
