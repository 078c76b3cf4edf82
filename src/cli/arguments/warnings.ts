// Shows what reading a plan or a workflow warned of.
import type { Diagnostic } from "../../text/diagnostic.ts";
import { SHOWN_WARNINGS } from "../../text/first-fault.ts";
import { printDiagnostics } from "../../view/diagnostics.ts";

export function printWarnings(warnings: readonly Diagnostic[], { quiet }: { quiet?: boolean | undefined }): void {
  if (!quiet) printDiagnostics(warnings, "warning", SHOWN_WARNINGS);
}
