// A run as one HTML file that needs nothing else. Its policy forbids every request.

import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { selectedPlan } from "../../facts/run-facts.ts";
import { selectedIn } from "../../run/model/state.ts";
import type { ObservedRun } from "../../run/store/observe.ts";
import { startAndEnd } from "../../secrets/logs.ts";
import { escaped } from "../../text/formats/escapes.ts";
import type { LogView, NodeView, Prerender, Report } from "../page/model.ts";
import { graphView } from "../page-data/graph-view.ts";
import { logView } from "../page-data/log-view.ts";
import { logFolderOf, nodeView } from "../page-data/node-view.ts";
import { runView } from "../page-data/run-view.ts";
import { verdictLine } from "../wording.ts";
import { logBudget } from "./log-budget.ts";

const LOG_BYTES = { total: 7_000_000, each: 200_000 };
const SMALLEST_LOG = 64;
const TEXT_CHARACTERS = 1_500_000;

/** The build puts the page's parts beside the bundle. */
const assetPath = (name: string) => join(__dirname, name);

function logWithin(path: string, budget: number): LogView {
  if (!existsSync(path)) return { pieces: [], isMissing: true };
  // Colours can make it many times longer.
  for (let bytes = budget; ; bytes = 4 * Math.floor(bytes / 8)) {
    const view = logView(startAndEnd(path, bytes));
    if (bytes <= SMALLEST_LOG || JSON.stringify(view.pieces).length <= 1.3 * budget + path.length + 60) return view;
  }
}

async function reportOf(run: ObservedRun, now: number): Promise<Report> {
  const { state, folder } = run;
  // Layout goes on in its own thread meanwhile.
  const graph = graphView(selectedPlan(state));
  const budgetOf = logBudget(state, LOG_BYTES.total, LOG_BYTES.each);
  const characters = Math.max(80, Math.floor(TEXT_CHARACTERS / state.nodes.size));
  const nodes: NodeView[] = [];
  for (const node of [...selectedIn(state), ...state.former.values()]) {
    const budget = budgetOf(node);
    const logOf = ({ window }: { window: string }) => logWithin(folder.log(window), budget);
    nodes.push(nodeView(run, node, { characters, actionBytes: budget / 4, logOf }));
  }
  return { ...runView(run, now), now, logFolder: logFolderOf(folder), nodes, graph: await graph };
}

export async function htmlReport(run: ObservedRun, now: number): Promise<string> {
  const report = await reportOf(run, now);
  const { reportMarkup }: Prerender = require(assetPath("prerender.cjs"));
  const script = readFileSync(assetPath("report.js"), "utf8");
  const digest = createHash("sha256").update(script).digest("base64");
  const policy = `default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${digest}'; img-src data:`;
  return `<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${policy}"><link rel="icon" href="data:,">
<title>${escaped(verdictLine(run, now))}</title><style>${readFileSync(assetPath("report.css"), "utf8")}</style>
<body class="without-script">${reportMarkup(report)}
<script type="application/json" id="report">${JSON.stringify(report).replaceAll("<", "\\u003c")}</script>
<script>${script}</script></body></html>
`;
}
