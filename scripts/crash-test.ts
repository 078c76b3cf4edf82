// The soak: the long form of the crash test. See npm run crash-test -- --help

import { Command, InvalidArgumentError, Option } from "commander";
import { Rig } from "../test/rig.ts";
import { crashRun } from "../test/run/control/crash/crash-run.ts";
import { mergesRun } from "../test/run/control/crash/merges-run.ts";
import { seriesRun } from "../test/run/control/crash/series-run.ts";

const SIZE = 13;
const ROUNDS = 100;
const SERIES_ROUNDS = 150;
const MERGES_SIZE = 7;
const MERGES_ROUNDS = 30;
const MOST_FAILURES = 20;
const PROGRESS_MS = 15_000;

function wholeNumber(text) {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number from 1.");
  return Number(text);
}

const command = new Command("npm run crash-test --")
  .argument("[faults]", "start plans until so many faults are delivered", wholeNumber, 500)
  .argument("[first-seed]", "the seed of the first plan", wholeNumber, 101)
  .option("--seed <n>", "run only this seed's plan, once for each job", wholeNumber)
  .option("--jobs <n>", "plans at once", wholeNumber, 1)
  .addOption(new Option("--only <kind>", "run only the seeds of one kind").choices(["crash", "merges", "series"]))
  .option("--keep-going", "go on after a plan that fails")
  .parse();
const [wanted, firstSeed] = command.processedArgs;
const { seed: onlySeed, jobs, only, keepGoing } = command.opts();

const startedAt = Date.now();
const byKind = new Map();
const failures = [];
let [faults, started, passed, isInterrupted] = [0, 0, 0, false];

function count(kind) {
  faults++;
  byKind.set(kind, (byKind.get(kind) ?? 0) + 1);
}

function printTotals() {
  const seconds = (Date.now() - startedAt) / 1000;
  const pace = `${Math.round(seconds)} s, ${(faults / seconds).toFixed(1)} a second`;
  console.log(`${faults} faults in ${pace}; ${passed} plans passed, ${failures.length} failed`);
}

/** A seed also picks its settings by 2, 3 and 5. Taking turns by 7 keeps every pairing of those. */
const TURNS = ["series", "series", "series", "merges", "merges", "crash", "crash"];
const kindOf = (seed) => TURNS[seed % TURNS.length];

let lastSeed = firstSeed - 1;
function nextSeed() {
  do lastSeed++;
  while (only && kindOf(lastSeed) !== only);
  return lastSeed;
}

async function runPlan(seed) {
  const rig = new Rig({ after: () => undefined });
  try {
    if (kindOf(seed) === "series") await seriesRun(rig, { seed, rounds: SERIES_ROUNDS, count });
    else if (kindOf(seed) === "merges") await mergesRun(rig, { seed, size: MERGES_SIZE, rounds: MERGES_ROUNDS, count });
    else await crashRun(rig, { seed, size: SIZE, rounds: ROUNDS, count });
    passed++;
    await rig.close();
  } catch (error) {
    await rig.endProcesses();
    failures.push(`${error.message}\n  Its folder, with story.txt: ${rig.root}`);
    console.log(failures.at(-1));
  }
}

function wantsMore() {
  if (isInterrupted || failures.length >= (keepGoing ? MOST_FAILURES : 1)) return false;
  return onlySeed ? started < jobs : faults < wanted && started < wanted;
}

async function work() {
  while (wantsMore()) {
    started++;
    await runPlan(onlySeed ?? nextSeed());
  }
}

process.once("SIGINT", () => {
  isInterrupted = true;
  console.log("Stopping once the plans that have begun are over.");
});
setInterval(printTotals, PROGRESS_MS).unref();
await Promise.all(Array.from({ length: jobs }, work));

for (const [kind, times] of [...byKind].sort()) console.log(`${String(times).padStart(7)}  ${kind}`);
printTotals();
for (const failure of failures) console.log(failure);
if (failures.length > 0) console.log("Replay a plan with: npm run crash-test -- --seed N");
process.exitCode = failures.length > 0 || isInterrupted ? 1 : 0;
