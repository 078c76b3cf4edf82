// TEA_ORACLE_PROGRAM holds another build of tea to the oracle, and TEA_ORACLE_SEEDS=FIRST-LAST tries other seeds.
import { describe, test } from "node:test";
import { Rig } from "../../rig.ts";
import { RealTea } from "./real-tea.ts";
import { playSeries } from "./series.ts";

const { TEA_ORACLE_PROGRAM: program, TEA_ORACLE_SEEDS: seeds = "1-12" } = process.env;
const [first, last = first] = seeds.split("-").map(Number);

describe("the built tea, under edits, failures and steering", { concurrency: 4 }, () => {
  for (let seed = first; seed <= last; seed++)
    test(`seed ${seed}`, (t) => playSeries(seed, new RealTea(new Rig(t), program), 70));
});
