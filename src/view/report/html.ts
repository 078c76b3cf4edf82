// A run as one HTML file that needs nothing else. Its policy forbids every request.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { commandFor } from "../../run/model/commands.ts";
import type { NodeState } from "../../run/model/state.ts";
import { criticalNodes, secondsWaited, secondsWorked } from "../../run/model/timeline.ts";
import type { ObservedRun } from "../../run/store/observe.ts";
import { formatDuration } from "../../text/duration.ts";
import { escaped } from "../../text/markup.ts";
import { nodeName, plural, shorten } from "../../text/printable.ts";
import { usageLines } from "../agent-lines.ts";
import { withFoldedInstances } from "../graph/fold-instances.ts";
import { runPicture } from "../graph/picture.ts";
import { svgOf } from "../graph/svg.ts";
import { noteOn } from "../wording.ts";
import { badge, Details } from "./details-html.ts";
import { inPhaseOrder, needsAttention, statusCounts, verdictLine } from "./facts.ts";
import { timelineHtml } from "./timeline-html.ts";

const POLICY = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";
const MOST_NAMED = 8;
const LONGEST_NOTE = 160;
const COLUMNS = ["Node", "Status", "Phase", "Time", "Waited", "Attempts", "Note"];

/** The build puts the page's style and script beside the bundle. */
const asset = (name: string) => readFileSync(join(__dirname, name), "utf8");
const shownTime = (time: string) => `${escaped(time.replace("T", " ").slice(0, 19))} UTC`;

class Page {
  private readonly nodes: NodeState[];
  private readonly places: Map<NodeState, number>;
  private readonly critical: ReturnType<typeof criticalNodes>;
  private readonly onPath: Set<NodeState>;

  constructor(
    private readonly run: ObservedRun,
    private readonly now: number,
  ) {
    this.nodes = inPhaseOrder(run.state);
    this.places = new Map(this.nodes.map((node, place) => [node, place]));
    this.critical = criticalNodes(run.state, now);
    this.onPath = new Set(this.critical.nodes);
  }

  header(): string {
    const { run, nodes, now } = this;
    const { start, options, end } = run.state;
    const work = nodes.reduce((sum, node) => sum + secondsWorked(node, now), 0);
    const facts = [
      `Run ${start.run_id}`,
      `started ${shownTime(start.timestamp)}`,
      ...(end ? [] : [`as of ${shownTime(new Date(now).toISOString())}`]),
      `${plural(options.max_parallel, "slot")}, ${options.schedule === "eager" ? "eager" : "in phases"}`,
      `${formatDuration(work)} of work`,
      ...usageLines(run.state).map(escaped),
    ];
    const urgent = nodes.filter(needsAttention);
    const items = urgent
      .slice(0, MOST_NAMED)
      .map((node) => `<li>${badge(node.progress.status)} ${this.link(node)} ${this.note(node)}`);
    if (urgent.length > MOST_NAMED) items.push(`<li>and ${urgent.length - MOST_NAMED} more`);
    if (run.status !== "succeeded" && run.status !== "running")
      items.push(`<li>Resume with <code>${escaped(commandFor(run.state, "resume"))}</code>`);
    const counts = statusCounts(run.state).map(
      ([status, count]) => `<span class="badge ${status}">${count} ${status}</span>`,
    );
    return `<header class="${run.status}"><h1>${escaped(verdictLine(run, now))}</h1><p>${facts.join(" · ")}</p>
<p>${counts.join(" ")}</p>${items.length > 0 ? `<ul>${items.join("")}</ul>` : ""}</header>`;
  }

  async graph(): Promise<string> {
    const { state } = this.run;
    const { svg, drawn } = await svgOf(withFoldedInstances(runPicture(state, "", this.now), state.plan), "page");
    const targetOf = (id = "") => {
      const node = state.nodes.get(id);
      return drawn.note
        ? `data-phase="${id.replace("phase ", "")}"`
        : node
          ? `data-node="${this.places.get(node)}"`
          : "";
    };
    const linked = svg.replace(
      /<g id="box(?:-|&#45;)(\d+)"/g,
      (_, place) => `<g ${targetOf(drawn.boxes[Number(place)]?.id)}`,
    );
    return section(
      "Graph",
      "graph",
      drawn.note ?? "The thick line is the critical path.",
      `<div class="frame" id="graph">${linked}</div>`,
    );
  }

  timeline(): string {
    const { nodes, seconds } = this.critical;
    const names = nodes.slice(0, MOST_NAMED).map((node) => this.link(node));
    const path = `${names.join(" → ")}${nodes.length > MOST_NAMED ? ` → ${nodes.length - MOST_NAMED} more` : ""}`;
    const note = nodes.length > 0 ? `The critical path is underlined. It took ${formatDuration(seconds)}: ${path}` : "";
    return section("Timeline", "timeline", note, timelineHtml(this.run.state, this.places, this.onPath, this.now));
  }

  table(): string {
    const time = (seconds: number, isShown: boolean) =>
      `<td data-value="${seconds.toFixed(3)}">${isShown ? formatDuration(seconds) : ""}`;
    const rows = this.nodes.map((node) => {
      const { job, progress, attempts } = node;
      const waited = secondsWaited(node, this.now);
      const name = `${this.link(node)}${this.onPath.has(node) ? ' <span class="tag">critical</span>' : ""}`;
      const times = time(secondsWorked(node, this.now), attempts.length > 0) + time(waited, waited > 0);
      return `<tr><td>${name}<td>${badge(progress.status)}<td>${job.phase}${times}<td>${attempts.length}<td>${this.note(node)}`;
    });
    const options = statusCounts(this.run.state).map(([status]) => `<option>${status}`);
    return `<section><div class="bar"><h2>Nodes</h2><output id="shown"></output>
<input id="search" type="search" placeholder="Filter by name or note" aria-label="Filter by name or note">
<select id="status" aria-label="Filter by status"><option value="">every status${options.join("")}</select></div>
<div class="frame"><table><thead><tr>${COLUMNS.map((name) => `<th scope="col"><button>${name}</button>`).join("")}<tbody>
${rows.join("\n")}</table></div></section>`;
  }

  details(): string {
    const details = new Details(this.run, this.now);
    return `<dialog aria-label="Node details" data-logs="${escaped(details.logFolder)}"><form method="dialog"><button>Close</button></form><article></article></dialog>
${this.nodes.map((node, place) => `<template id="node-${place}">${details.of(node)}</template>`).join("\n")}`;
  }

  private link(node: NodeState): string {
    return `<button class="link" data-node="${this.places.get(node)}">${escaped(nodeName(node.job))}</button>`;
  }

  private note(node: NodeState): string {
    return escaped(shorten(noteOn(node), LONGEST_NOTE));
  }
}

function section(title: string, frame: string, note: string, content: string): string {
  const zoom = (factor: number, sign: string, name: string) =>
    `<button data-zoom="${factor}" data-frame="${frame}" aria-label="Zoom ${name} the ${frame}">${sign}</button>`;
  return `<section><div class="bar"><h2>${title}</h2><p>${note}</p>${zoom(0.625, "−", "out of")}${zoom(1.6, "+", "into")}</div>${content}</section>`;
}

export async function htmlReport(run: ObservedRun, now: number): Promise<string> {
  const page = new Page(run, now);
  // Layout goes on in its own thread meanwhile.
  const graph = page.graph();
  const rest = [page.timeline(), page.table(), "</main>", page.details()].join("\n");
  return `<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${POLICY}"><link rel="icon" href="data:,">
<title>${escaped(verdictLine(run, now))}</title><style>${asset("report.css")}</style>
<main>${page.header()}
${await graph}
${rest}
<script>${asset("report.js")}</script></html>
`;
}
