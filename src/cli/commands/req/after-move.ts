// What goes with a transition that a person made: its run, gates that no longer hold, and the report.

import { isHold } from "../../../requirement/machine.ts";
import { type Overview, overviewOf } from "../../../requirement/overview.ts";
import { readDocument } from "../../../requirement/store/documents.ts";
import type { Requirement } from "../../../requirement/store/store.ts";
import { shortId } from "../../../run/model/commands.ts";
import { contextOf } from "../../../run/store/context.ts";
import { plural } from "../../../text/printable.ts";
import { isTeasDeliveryNote } from "../../../view/listings/delivery-note.ts";
import { messages } from "./messages.ts";
import { writeDeliveryNote } from "./show.ts";

async function seeToRun({ root, record: { run, status } }: Requirement): Promise<void> {
  const context = contextOf({ directory: root });
  const folder = run && (await import("../../../run/store/find-run.ts")).storedRunFolder(context, run.id);
  if (!run || !folder) return;
  const { isLive, observeRun } = await import("../../../run/store/observe.ts");
  if (!isLive(await observeRun(folder))) return;
  if (status !== "FAILED") {
    messages.warn({ message: `Its run ${run.id} goes on`, hint: `Stop it with: tea cancel --run ${shortId(run.id)}` });
    return;
  }
  await (await import("../../../run/control/requests/send-request.ts")).cancelAndWait(folder, undefined, context);
  messages.tell(`Its run ${run.id} was cancelled`);
}

function warnOfPassedGates({ approval, tasks }: Overview): void {
  const open = tasks.filter(({ isTicked }) => !isTicked).length;
  if (open > 0) messages.warn({ message: `tasks.md has ${plural(open, "unticked task")}` });
  if (approval === "withdrawn") messages.warn({ message: "design.md was edited after its approval" });
}

export async function afterMove(moved: Requirement): Promise<void> {
  const { status } = moved.record;
  if (status === "FAILED" || isHold(status)) return seeToRun(moved);
  if (status === "TESTING" || status === "DELIVERING" || status === "DONE") warnOfPassedGates(await overviewOf(moved));
  // It would otherwise tell for good of the state in which it was written.
  if (status === "DONE" && isTeasDeliveryNote(readDocument(moved, "report.md").text)) await writeDeliveryNote(moved);
}
