// A run as Markdown, short enough for a comment on a pull request.

import { isUrgent } from "../../facts/node-facts.ts";
import { inPhaseOrder, type ReportedRun, RunFacts, statusCounts } from "../../facts/run-facts.ts";
import { criticalNodes } from "../../facts/times.ts";
import { jobsOf } from "../../plan/plan.ts";
import { failsTheRun, type NodeState } from "../../run/model/state.ts";
import { lastLines } from "../../secrets/logs.ts";
import { formatDuration } from "../../text/duration.ts";
import { fenced, inline, table } from "../../text/formats/escapes.ts";
import { nodeName, plural, shorten, shortenLine } from "../../text/printable.ts";
import { crowdsOf, type Fold, foldedName, foldedNodes } from "../instances.ts";
import { usageLines } from "../outline.ts";
import { noPaint } from "../style.ts";
import { shortPath, statusSymbol, verdictLine } from "../wording.ts";

const MOST = { rows: 100, failures: 8, logLines: 15, pathNames: 30, columns: 200 };

export function markdownReport(run: ReportedRun, now: number, withLogs = true): string {
  const { state, folder } = run;
  const facts = new RunFacts(run, now);
  const nodes = [...inPhaseOrder(state), ...state.former.values()];
  const crowds = crowdsOf(jobsOf(state.plan));
  const folds = foldedNodes(facts, nodes, ({ id }) => crowds.get(id));
  const isFirst = ({ node }: Fold) => isUrgent(node);
  const shown =
    folds.length <= MOST.rows
      ? folds
      : [...folds.filter(isFirst), ...folds.filter((fold) => !isFirst(fold))].slice(0, MOST.rows);
  const left = shown.reduce((rest, { count }) => rest - count, nodes.length);
  const row = ({ node, facts: { name, phase, status, seconds, attempts, note }, count }: Fold) => {
    const standing = [String(phase), `${statusSymbol(status, noPaint)} ${status}`];
    if (count > 1) return [foldedName(crowds.get(node.job.id) ?? "", count), ...standing, "", "", ""];
    const time = seconds === undefined ? "" : formatDuration(seconds);
    return [name, ...standing, time, String(attempts), shorten(note, MOST.columns)];
  };
  const failure = (node: NodeState) => {
    const log = folder.log(node.attempts.at(-1)?.window ?? "");
    const tail = (withLogs ? lastLines(log, MOST.logLines) : []).map((line) => shortenLine(line, MOST.columns));
    return [
      `### ${inline(`${nodeName(node.job)}: ${shorten(facts.of(node).note, MOST.columns)}`)}`,
      ...(tail.length > 0 ? [fenced(tail.join("\n"))] : []),
      `Log: ${inline(shortPath(log))}`,
    ];
  };
  const critical = criticalNodes(state, now);
  const path = critical.nodes.slice(0, MOST.pathNames).map(({ job }) => nodeName(job));
  const parts = [
    `## ${inline(verdictLine(run, now))}`,
    `Run ${state.start.run_id}: ${statusCounts(state)
      .map(([status, count]) => `${count} ${status}`)
      .join(", ")}.`,
    ...usageLines(state).map(inline),
    ...(path.length > 0
      ? [
          `Critical path (${formatDuration(critical.seconds)}): ${inline(path.join(" → "))}${critical.nodes.length > path.length ? " → …" : ""}`,
        ]
      : []),
    table(["Node", "Phase", "Status", "Time", "Attempts", "Note"], shown.map(row)),
    ...(left > 0 ? [`… and ${plural(left, "other node")}.`] : []),
    ...inPhaseOrder(state)
      .filter(({ progress }) => progress.status === "failed")
      .sort((one, other) => Number(failsTheRun(other)) - Number(failsTheRun(one)))
      .slice(0, MOST.failures)
      .flatMap(failure),
  ];
  return `${parts.join("\n\n")}\n`;
}
