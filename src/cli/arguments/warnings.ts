// Shows what reading a plan or a workflow warned of.
import type { Diagnostic } from "../../text/diagnostic.ts";
import { SHOWN_WARNINGS } from "../../text/first-fault.ts";
import { printDiagnostics } from "../../view/diagnostics.ts";

export function printWarnings(warnings: readonly Diagnostic[], { quiet }: { quiet?: boolean | undefined }): void {
  // The list is cut short, and harmless ones must not push the others off it.
  const grave = warnings.filter(({ isHarmless }) => !isHarmless);
  const harmless = quiet ? [] : warnings.filter(({ isHarmless }) => isHarmless);
  printDiagnostics([...grave, ...harmless], "warning", SHOWN_WARNINGS);
}
