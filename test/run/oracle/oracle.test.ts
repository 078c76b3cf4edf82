// TEA_ORACLE_SEEDS=FIRST-LAST tries other seeds.
import { test } from "node:test";
import { tempFolder } from "../paper-run.ts";
import { PaperTea } from "./paper-tea.ts";
import { playSeries } from "./series.ts";

const [first, last = first] = (process.env.TEA_ORACLE_SEEDS ?? "1-5").split("-").map(Number);

for (let seed = first; seed <= last; seed++) {
  test(`seed ${seed}: products are those of a fresh run, nothing runs twice, and each set-up is undone`, (t) =>
    playSeries(seed, new PaperTea(tempFolder(t)), 120));
}
