import assert from "node:assert/strict";
import { readdirSync, rmSync } from "node:fs";
import { test } from "node:test";
import { dot, Rig } from "../../rig.ts";

test("the status of a large run is the same from its cache, which no change to the journal outlasts", async (t) => {
  const rig = new Rig(t);
  const nodes = Object.fromEntries(Array.from({ length: 100 }, (_, index) => [`n${index}`, "true"]));
  assert.equal((await rig.runPlan(dot(nodes), ["--only", "n0"])).code, 0);
  const folder = `.tea/runs/${readdirSync(rig.path(".tea/runs"))[0]}`;
  const [cacheFile, journal] = [`${folder}/status-cache.json`, `${folder}/journal.ndjson`];
  const status = async () => {
    const { stdout, stderr } = await rig.tea(["status"]);
    return stdout.replace(/started .* ago/, "") + stderr;
  };
  const [cache, cached] = [rig.read(cacheFile), await status()];
  assert.match(cached, /succeeded, \nNodes: 1 succeeded, 99 skipped/);
  rmSync(rig.path(cacheFile));
  assert.equal(await status(), cached);
  rig.write(cacheFile, "{");
  assert.equal(await status(), cached);

  rig.write(cacheFile, cache.replace("99 skipped", "99 cached"));
  assert.match(await status(), /99 cached/);
  rig.write(journal, rig.read(journal).replace('"node_start"', '"node_stars"'));
  assert.match(await status(), /is damaged at line/);
});
