// Makes the README's pictures from a real run: npm run pictures. It needs Chromium.
import { join } from "node:path";
import { shownLog } from "../src/view/page-data/log-view.ts";
import { launchBrowser, openPage, serve } from "../test/browser.ts";
import { fixture, Rig, ROOT } from "../test/rig.ts";

const SCREEN_STYLE =
  "display:inline-block;margin:0;padding:14px;background:#0d1117;color:#e6edf3;font:14px/16px 'DejaVu Sans Mono',monospace";
const pictures = join(ROOT, "docs/images");

async function photograph(page, screen, name) {
  await page.goto("about:blank");
  await page.setContent(`<pre style="${SCREEN_STYLE}"></pre>`);
  await page.locator("pre").evaluate((pre, pieces) => {
    for (const piece of pieces) {
      const [text, style] = typeof piece === "string" ? [piece, {}] : piece;
      Object.assign(pre.appendChild(Object.assign(document.createElement("span"), { textContent: text })).style, style);
    }
  }, shownLog(screen));
  await page.locator("pre").screenshot({ path: join(pictures, name) });
}

const rig = new Rig({ after: () => undefined }, { folder: "shop" });
const browser = await launchBrowser();
try {
  const running = rig.start([
    "run",
    fixture("plans/showcase.dot"),
    "-j",
    "3",
    "--dot-schedule",
    "eager",
    "--ask",
    "wait",
  ]);
  await rig.nodeIs("fetch", "succeeded");
  const terminal = rig.terminal({ columns: 124, rows: 24 });
  terminal.type("tea watch");
  await terminal.shows(/(?=.*chunk-06)(?=.*search\.test)(?=.*Type approve)/s);
  const screen = terminal.tmux("capture-pane", "-p", "-e").join("\n");
  const { url } = await serve(rig, ["--no-open"]);
  const size = { viewport: { width: 1100, height: 930 } };
  const { page, shows } = await openPage(browser, `${url}#run=${(await rig.status()).run_id}`, size);
  await shows("#2", "#timeline");
  await shows("Docs", "#graph .running");
  await page.screenshot({ path: join(pictures, "ui.png") });
  await rig.tea(["answer", "migrate", "approve"]);
  await running.done;
  await photograph(page, screen, "watch.png");
  const demo = rig.terminal({ columns: 130, rows: 60 });
  demo.type(`clear; DEMO_PAUSE=0.2 sh ${fixture("agents/demo.sh")}`);
  await demo.shows(/The project is in/);
  const lines = demo.tmux("capture-pane", "-p", "-e");
  const [from, to] = [/=== Summary/, /Usage:/].map((pattern) => lines.findIndex((line) => pattern.test(line)));
  await photograph(page, lines.slice(from, to).join("\n"), "backlog.png");
} finally {
  await browser.close();
  await rig.close();
}
