import { test } from "node:test";
import { tempFolder } from "../paper-run.ts";
import { PaperTea } from "./paper-tea.ts";
import { playSeries } from "./series.ts";

for (let seed = 6; seed <= 25; seed++)
  test(`seed ${seed} holds to the oracle`, (t) => playSeries(seed, new PaperTea(tempFolder(t)), 120));
