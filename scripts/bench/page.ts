// The live page, in Chromium. Its aims are times, since it has no peer.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { launchBrowser, needsBrowser, openPage } from "../../test/browser.ts";
import { type Bench, cpuTicksOf, ids, median, TEA } from "./bench.ts";
import { layeredPlan } from "./start-up.ts";

/** Playwright waits for a condition by evaluating its text. */
const AS_PROBED = { bypassCSP: true };
const EVENTS = 20;
const IDLE_SECONDS = 20;

export async function page(bench: Bench): Promise<void> {
  if (needsBrowser.skip) return console.log(`skipped: ${needsBrowser.skip}`);
  const known = new Set([".gitignore"]);
  const run = (name: string, plan: string, ...flags: string[]) => {
    bench.time([...TEA, "run", bench.write(name, plan), "-j", "8", "--quiet", ...flags]);
    const id = readdirSync(join(bench.folder, ".tea/runs")).find((each) => !known.has(each)) ?? "";
    known.add(id);
    return id;
  };
  const large = run("large.dot", layeredPlan(2000));
  const loud = run("loud.dot", `digraph { loud [command="seq -f %098.0f 1000000; echo the-end"] }`);
  const held = 'node [command="until [ -e $TEA_NODE.go ]; do sleep 0.2; done"]';
  const live = run("live.dot", `digraph { ${held}; ${ids(EVENTS + 1).join(" -> ")} }`, "--detach");
  const [program = "", ...words] = TEA;
  const server = spawn(program, [...words, "ui", "--no-open"], { cwd: bench.folder, env: bench.env });
  const browser = await launchBrowser();
  try {
    const url = String((await once(server.stdout, "data"))[0]).trim();
    const opening = async (hash: string, ...selectors: string[]) => {
      const times: number[] = [];
      for (let round = 0; round < bench.rounds; round++) {
        const { page } = await openPage(browser, "about:blank", AS_PROBED);
        const startedAt = performance.now();
        await page.goto(`${url}#${hash}`);
        for (const selector of selectors) await page.waitForFunction(selector);
        times.push((performance.now() - startedAt) / 1000);
        await page.close();
      }
      return median(times);
    };
    const drawn = [
      'document.querySelectorAll(".lane a").length === 2000',
      'document.querySelector("tbody tr") && document.querySelector("#graph .node")',
    ];
    bench.report("the page of 2,000 nodes opens, s", await opening(`run=${large}`, ...drawn), { most: 2 });
    const end = 'document.querySelector(".log")?.textContent.endsWith("the-end")';
    bench.report("a log of 100 MB opens, s", await opening(`run=${loud}&node=loud`, end), { most: 2 });
    const searches: number[] = [];
    for (let round = 0; round < bench.rounds; round++) {
      const { page, shows } = await openPage(browser, `${url}#run=${loud}&node=loud`, AS_PROBED);
      await page.getByLabel("Search the log").fill("the-end");
      const startedAt = performance.now();
      await page.keyboard.press("Enter");
      await shows("the-end", ".hits");
      searches.push((performance.now() - startedAt) / 1000);
      await page.close();
    }
    bench.report("its last line is found, s", median(searches), { most: 2 });

    const { page, shows } = await openPage(browser, `${url}#run=${live}`, AS_PROBED);
    await shows("n0", "#graph");
    await page.evaluate(`window.seen = []; new MutationObserver(() => {
      const done = document.querySelectorAll("tbody .succeeded").length;
      if (done) requestAnimationFrame(() => { seen[done - 1] ??= Date.now() });
    }).observe(document.body, { subtree: true, attributes: true })`);
    for (const [index, id] of ids(EVENTS).entries()) {
      bench.write(`${id}.go`, "");
      await page.waitForFunction(`seen[${index}]`, undefined, { polling: 100 });
    }
    const seen: number[] = await page.evaluate("seen");
    const delays = readFileSync(join(bench.folder, ".tea/runs", live, "journal.ndjson"), "utf8")
      .split("\n")
      .filter((line) => line.includes('"node_complete"'))
      .map((line, index) => (seen[index] ?? Number.NaN) - Date.parse(JSON.parse(line).timestamp));
    bench.report("an event shows, slowest of 20, ms", Math.max(...delays), { most: 250 }, `median ${median(delays)}`);

    const before = cpuTicksOf([server.pid]);
    await pause(IDLE_SECONDS * 1000);
    bench.report("an idle page of a live run, % of a core", (cpuTicksOf([server.pid]) - before) / IDLE_SECONDS, {
      most: 1,
    });
  } finally {
    await browser.close();
    server.kill();
    bench.time([...TEA, "cancel", "--run", live]);
  }
}
