// What each guard checks. They look at the files and run the test; none goes by what was recorded earlier.

import { readdirSync } from "node:fs";
import { readChecklist } from "../plan/backlog/checklist.ts";
import type { Diagnostic } from "../text/diagnostic.ts";
import { plural, shorten } from "../text/printable.ts";
import type { Guard } from "./machine.ts";
import { foreignTicks, namesOf } from "./run/boxes.ts";
import { type HookVariables, runShell } from "./shell.ts";
import { noTestCommand, testCommandOf } from "./store/config.ts";
import { approvalOf, hasContent, readDocument } from "./store/documents.ts";
import type { Requirement } from "./store/store.ts";

/** What is missing, if anything. */
type Check = (
  requirement: Requirement,
  variables: HookVariables,
) => Diagnostic | undefined | Promise<Diagnostic | undefined>;

const MOST_LISTED = 10;

export function unwritten(requirement: Requirement, name: string): Diagnostic | undefined {
  const document = readDocument(requirement, name);
  return hasContent(document)
    ? undefined
    : { message: `${name} has nothing beyond its template`, hint: `Write it: ${document.name}` };
}

function noTasks(requirement: Requirement): Diagnostic | undefined {
  const document = readDocument(requirement, "tasks.md");
  return readChecklist(document).length > 0
    ? undefined
    : { message: "tasks.md has no tasks", hint: `Add lines such as "- [ ] Write the parser" to ${document.name}` };
}

function unticked(requirement: Requirement, names: readonly string[], noun: string): Diagnostic | undefined {
  const open = names.flatMap((name) =>
    readChecklist(readDocument(requirement, name)).flatMap(({ isTicked, line, text }) =>
      isTicked ? [] : `${name}:${line + 1}: ${shorten(text, 80)}`,
    ),
  );
  return open.length === 0
    ? undefined
    : { message: `${plural(open.length, noun)} not ticked`, hint: open.slice(0, MOST_LISTED).join("\n") };
}

function tickedDuringRun(requirement: Requirement): Diagnostic | undefined {
  const { run } = requirement.record;
  if (!run?.boxes || run.at_rest_since) return undefined;
  const foreign = foreignTicks(readChecklist(readDocument(requirement, "tasks.md")), run.boxes);
  return foreign.length === 0
    ? undefined
    : { message: `Ticked during a run, and not by tea: ${namesOf(foreign)}`, hint: "Let the run finish: tea req run" };
}

export function untickedAnywhere(requirement: Requirement): Diagnostic | undefined {
  const files = readdirSync(requirement.folder, { withFileTypes: true }).filter(
    (file) => !file.isDirectory() && /\.md$/i.test(file.name),
  );
  return unticked(
    requirement,
    files.map(({ name }) => name),
    "item",
  );
}

export const GUARDS: Record<Guard, Check> = {
  "spec written": (requirement) => unwritten(requirement, "spec.md"),
  "tasks defined": noTasks,
  "tasks ticked": (requirement) =>
    noTasks(requirement) ?? unticked(requirement, ["tasks.md"], "task") ?? tickedDuringRun(requirement),
  async "design approved"(requirement) {
    const approval = await approvalOf(requirement);
    const message =
      approval === "none" ? "The design is not approved" : "design.md was edited, which withdrew its approval";
    return (
      unwritten(requirement, "design.md") ??
      (approval === "approved" ? undefined : { message, hint: "Review it, then run: tea req approve" })
    );
  },
  async "tests pass"(requirement, variables) {
    const command = testCommandOf(requirement);
    if (command === undefined) return noTestCommand(requirement);
    const code = await runShell(requirement, command, variables);
    return code === 0 ? undefined : { message: `The test fails with exit code ${code}: ${command}` };
  },
  "report exists": (requirement) =>
    readDocument(requirement, "report.md").text.trim()
      ? undefined
      : { message: "There is no report.md", hint: "Write it with: tea req report" },
};
