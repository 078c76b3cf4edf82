// A run as JUnit XML: a suite for each phase, and a test case for each node. Only a success passes.

import type { NodeFacts } from "../../facts/node-facts.ts";
import { SKIP_REASONS } from "../../facts/notes.ts";
import { inPhaseOrder, RunFacts } from "../../facts/run-facts.ts";
import type { NodeState } from "../../run/model/state.ts";
import type { ObservedRun } from "../../run/store/observe.ts";
import { startAndEnd } from "../../secrets/logs.ts";
import { shownLines } from "../../text/coloured.ts";
import { escaped } from "../../text/formats/escapes.ts";
import { nodeName, oneLine } from "../../text/printable.ts";
import { masked } from "../../text/secrets.ts";
import { planName } from "../wording.ts";
import { logBudget } from "./log-budget.ts";

const LOG_BYTES = { total: 4_000_000, each: 64_000 };

function problemOf({ progress }: NodeState): [element: "failure" | "error" | "skipped", message: string] | undefined {
  if (progress.status === "succeeded") return undefined;
  if (progress.status === "skipped") return ["skipped", `Skipped: ${SKIP_REASONS[progress.reason]}`];
  if (!("error" in progress)) return ["error", `It has not ended: it is ${progress.status}`];
  if (progress.isAllowed) return ["skipped", `Allowed failure: ${progress.error}`];
  return [progress.status === "failed" ? "failure" : "error", progress.error ?? ""];
}

function usageProperties({ usage }: NodeFacts): string[] {
  const given = Object.entries(usage ?? {}).filter(([, value]) => value !== undefined);
  const properties = given.map(([name, value]) => `<property name="${name}" value="${value}"/>`);
  return given.length > 0 ? [`      <properties>${properties.join("")}</properties>`] : [];
}

function totals(nodes: readonly NodeState[]): string {
  const count = (element: string) => nodes.filter((node) => problemOf(node)?.[0] === element).length;
  return `tests="${nodes.length}" failures="${count("failure")}" errors="${count("error")}" skipped="${count("skipped")}"`;
}

export function junitReport(run: ObservedRun, now: number): string {
  const { state, folder } = run;
  const facts = new RunFacts(run, now);
  const secondsOf = (node: NodeState) => facts.of(node).seconds ?? 0;
  const name = escaped(planName(state.start));
  const budget = logBudget(state, LOG_BYTES.total, LOG_BYTES.each);
  const testCase = (node: NodeState) => {
    const [element, message = ""] = problemOf(node) ?? [];
    const window = node.attempts.at(-1)?.window;
    const log = window && escaped(shownLines(startAndEnd(folder.log(window), budget(node))).join("\n"));
    const { id, label } = node.job;
    const title = label === id ? oneLine(id) : `${nodeName(node.job)} (${oneLine(id)})`;
    return [
      `    <testcase name="${escaped(title)}" classname="${name}" time="${secondsOf(node).toFixed(3)}">`,
      ...usageProperties(facts.of(node)),
      // CI systems show a failure's own text, and often not system-out.
      ...(element
        ? [
            `      <${element} message="${escaped(masked(message))}">${element === "skipped" ? "" : (log ?? "")}</${element}>`,
          ]
        : []),
      ...(log && (!element || element === "skipped") ? [`      <system-out>${log}</system-out>`] : []),
      "    </testcase>",
    ];
  };
  const nodes = inPhaseOrder(state);
  const phases: NodeState[][] = [];
  for (const node of nodes) if (!phases[node.job.phase]?.push(node)) phases[node.job.phase] = [node];
  const suites = phases.flatMap((members, phase) => {
    const seconds = members.reduce((sum, node) => sum + secondsOf(node), 0);
    return [
      `  <testsuite name="Phase ${phase}" ${totals(members)} time="${seconds.toFixed(3)}">`,
      ...members.flatMap(testCase),
      "  </testsuite>",
    ];
  });
  const opening = `<testsuites name="${name}" ${totals(nodes)} time="${facts.seconds.toFixed(3)}" timestamp="${escaped(state.start.timestamp)}">`;
  return ['<?xml version="1.0" encoding="UTF-8"?>', opening, ...suites, "</testsuites>", ""].join("\n");
}
