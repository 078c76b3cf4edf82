// Makes the README's pictures from a real run: npm run pictures. It needs Chromium.
import { join } from "node:path";
import { colouredHtml } from "../src/view/report/coloured-html.ts";
import { openPage } from "../test/browser.ts";
import { fixture, Rig, ROOT } from "../test/rig.ts";

const SCREEN_STYLE =
  "display:inline-block;margin:0;padding:14px;background:#0d1117;color:#e6edf3;font:14px/16px 'DejaVu Sans Mono',monospace";
const pictures = join(ROOT, "docs/images");
const rig = new Rig({ after: () => undefined });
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
  await rig.tea(["answer", "migrate", "approve"]);
  await running.done;
  await rig.tea(["report", "-o", "report.html"]);
  const { browser, page } = await openPage(rig, "report.html", { viewport: { width: 1100, height: 850 } });
  await page.screenshot({ path: join(pictures, "report.png") });
  await page.setContent(`<pre style="${SCREEN_STYLE}">${colouredHtml(screen)}</pre>`);
  await page.locator("pre").screenshot({ path: join(pictures, "watch.png") });
  await browser.close();
} finally {
  await rig.close();
}
