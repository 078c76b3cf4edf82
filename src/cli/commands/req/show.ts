// tea req status, list and report

import { join } from "node:path";
import { overviewOf } from "../../../requirement/overview.ts";
import { testCommandOf } from "../../../requirement/store/config.ts";
import { readDocument } from "../../../requirement/store/documents.ts";
import { allLocations, type Choice, findRequirement, readQuickly, rootOf } from "../../../requirement/store/find.ts";
import type { Requirement } from "../../../requirement/store/store.ts";
import { writeOutput } from "../../../system/files/write-output.ts";
import { EXIT, SHOWN_WARNINGS, TeaError } from "../../../text/diagnostic.ts";
import { printDiagnostics } from "../../../view/diagnostics.ts";
import { deliveryNote } from "../../../view/listings/delivery-note.ts";
import {
  requirementJson,
  requirementLines,
  requirementListJson,
  requirementListLines,
} from "../../../view/listings/requirement-view.ts";
import { paintFor, printLines } from "../../../view/style.ts";

export async function status(flags: Choice & { json?: boolean; history?: boolean }): Promise<number> {
  const overview = await overviewOf(findRequirement(flags));
  printLines(
    process.stdout,
    flags.json
      ? [JSON.stringify(requirementJson(overview))]
      : requirementLines(overview, flags.history === true, paintFor(process.stdout)),
  );
  return EXIT.success;
}

export async function list(flags: Choice & { json?: boolean }): Promise<number> {
  const root = rootOf(flags);
  const all: Requirement[] = [];
  const damage: TeaError[] = [];
  for (const location of flags.path === undefined ? allLocations(root) : [findRequirement(flags)]) {
    try {
      all.push(readQuickly(location));
    } catch (error) {
      if (!(error instanceof TeaError)) throw error;
      damage.push(error);
    }
  }
  if (flags.json) printLines(process.stdout, [JSON.stringify(requirementListJson(all))]);
  else if (all.length > 0) printLines(process.stdout, requirementListLines(all, paintFor(process.stdout)));
  else if (damage.length === 0)
    printLines(process.stderr, ["There is no requirement. Start one with: tea req init NAME"]);
  printDiagnostics(damage, "error", SHOWN_WARNINGS);
  return damage.length > 0 ? EXIT.usage : EXIT.success;
}

/** Returns its path. */
export async function writeDeliveryNote(requirement: Requirement): Promise<string> {
  const overview = await overviewOf(requirement);
  const path = join(overview.folder, "report.md");
  await writeOutput(path, deliveryNote(overview, testCommandOf(overview), readDocument(overview, "report.md").text));
  return path;
}

export async function report(flags: Choice): Promise<number> {
  printLines(process.stdout, [await writeDeliveryNote(findRequirement(flags))]);
  return EXIT.success;
}
