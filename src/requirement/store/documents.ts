// A requirement's Markdown documents: their templates, and whether one has been written.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { readSourceFile } from "../../system/files/text-file.ts";
import type { Source } from "../../text/diagnostic.ts";
import type { RequirementState } from "../machine.ts";
import { type Location, MAX_FILE_BYTES, type Requirement } from "./store.ts";

const sections = (title: string, parts: Record<string, string>) =>
  `# ${title}\n${Object.entries(parts)
    .map(([heading, advice]) => `\n## ${heading}\n\n<!-- ${advice} -->\n`)
    .join("")}`;

/** Only headings and comments, which is how a written document is told from its template. */
export const TEMPLATES = {
  "spec.md": sections("Specification", {
    Problem: "Who needs what, and why?",
    "Acceptance criteria": "What must be true when it is done?",
    "Out of scope": "What will not be done?",
  }),
  "tasks.md": "# Tasks\n\n<!-- One list item with a checkbox for each task, in the order in which to do them. -->\n",
  "design.md": sections("Design", {
    Approach: "How will it work?",
    Alternatives: "What else was considered?",
    Risks: "What could go wrong?",
  }),
};

/** What each state leaves behind. */
export const ARTIFACTS: Partial<Record<RequirementState, string>> = {
  ANALYZING: "spec.md",
  PLANNING: "tasks.md",
  DESIGNING: "design.md",
  DELIVERING: "report.md",
};

/** A missing one is empty. */
export function readDocument({ folder }: Location, name: string): Source {
  const path = join(folder, name);
  return existsSync(path) ? readSourceFile(path, MAX_FILE_BYTES) : { name: path, text: "" };
}

export function hasContent({ text }: Source): boolean {
  return /[\p{L}\p{N}]/u.test(text.replace(/<!--[\s\S]*?(?:-->|$)/g, "").replace(/^[^\S\n]*#{1,6}\s.*$/gm, ""));
}

/** Saving it with other line ends or trailing spaces is no edit. */
export async function designDigest(location: Location): Promise<string> {
  const lines = readDocument(location, "design.md")
    .text.split("\n")
    .map((line) => line.trimEnd());
  return (await import("node:crypto")).createHash("sha256").update(lines.join("\n").trim()).digest("hex");
}

export async function approvalOf(requirement: Requirement): Promise<"none" | "withdrawn" | "approved"> {
  const approval = requirement.record.design_approval;
  if (!approval) return "none";
  return approval.digest === (await designDigest(requirement)) ? "approved" : "withdrawn";
}
