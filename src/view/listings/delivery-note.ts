// A requirement's delivery report. It says only what the record and the documents show.
import type { Overview } from "../../requirement/overview.ts";
import { timestamp } from "../../requirement/store/record.ts";
import { fenced, inline, table } from "../../text/formats/escapes.ts";
import { historyRows } from "./requirement-view.ts";

const [BEGIN, END] = ["<!-- tea req report writes from here -->", "<!-- to here -->"];

export const isTeasDeliveryNote = (text: string) => text.includes(BEGIN);

function testVerdict({ record, stage }: Overview, test: string | undefined): string[] {
  const after = record.state_history?.findLast(
    (entry) => entry.state === "DELIVERING" || (entry.state === "DONE" && record.level === "L1"),
  );
  const hasLeftTesting = after && (stage === "DELIVERING" || stage === "DONE");
  const verdict = !hasLeftTesting
    ? "The requirement has not passed TESTING."
    : after.forced
      ? "**TESTING was left with --force, so the test was not run.**"
      : `The test passed on ${inline(after.entered_at)}.`;
  return [verdict, ...(test ? [fenced(test, "sh")] : [])];
}

function designVerdict({ record: { design_approval: given }, approval }: Overview): string {
  if (approval !== "approved") return approval === "none" ? "not approved" : "edited since its approval";
  return ["approved", given?.approved_by && `by ${given.approved_by}`, given?.approved_at && `on ${given.approved_at}`]
    .filter(Boolean)
    .join(" ");
}

/** `earlier` is the file as it is. What a person wrote around tea's part stays. */
export function deliveryNote(overview: Overview, test: string | undefined, earlier: string): string {
  const { record, tasks, level, status } = overview;
  const forced = record.state_history?.filter((entry) => entry.forced).map(({ state }) => state) ?? [];
  const facts = {
    Id: record.id,
    Type: record.type,
    Level: level,
    Created: record.created_at,
    "Started from": record.started_from,
    State: `${status} on ${timestamp()}`,
    Design: level === "L1" ? undefined : designVerdict(overview),
    "Entered with --force": forced.join(", "),
    Run: record.run && `${record.run.id}; see tea report --run ${record.run.id}`,
  };
  const note = [
    BEGIN,
    `# Delivery report: ${inline(record.name ?? record.id)}`,
    Object.entries(facts)
      .flatMap(([name, value]) => (value ? `- ${name}: ${inline(value)}` : []))
      .join("\n"),
    `## Tasks: ${tasks.filter(({ isTicked }) => isTicked).length} of ${tasks.length} done`,
    table(
      ["Task", "Done"],
      tasks.map(({ text, isTicked }) => [text, isTicked ? "yes" : "no"]),
    ),
    "## Test",
    ...testVerdict(overview, test),
    "## History",
    table(["State", "Entered", "Time", "Notes"], historyRows(overview)),
    END,
  ].join("\n\n");
  const [from, to] = [earlier.indexOf(BEGIN), earlier.lastIndexOf(END)];
  if (from !== -1 && to > from) return earlier.slice(0, from) + note + earlier.slice(to + END.length);
  return `${earlier.trim() ? `${earlier.trimEnd()}\n\n` : ""}${note}\n`;
}
