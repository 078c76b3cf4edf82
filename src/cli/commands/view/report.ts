// tea report

import { join } from "node:path";
import { planFilesOf } from "../../../run/model/state.ts";
import { observeRun } from "../../../run/store/observe.ts";
import { refuseToReplaceInput } from "../../../system/files/write-output.ts";
import { EXIT } from "../../../text/diagnostic.ts";
import { htmlReport } from "../../../view/report/html.ts";
import { junitReport } from "../../../view/report/junit.ts";
import { markdownReport } from "../../../view/report/markdown.ts";
import { pullRequestReport } from "../../../view/report/pull-request.ts";
import { printLines } from "../../../view/style.ts";
import { shortPath } from "../../../view/wording.ts";
import { type DocumentFlags, formatOf, writeDocument } from "../../arguments/document-output.ts";
import { namedFolder, type RunFlag } from "../../arguments/stored-run.ts";

const WRITERS = { html: htmlReport, junit: junitReport, markdown: markdownReport, pr: pullRequestReport };

export async function report(flags: RunFlag & DocumentFlags<keyof typeof WRITERS>): Promise<number> {
  const format =
    formatOf<keyof typeof WRITERS>(flags, { ".html": "html", ".xml": "junit", ".md": "markdown" }) ?? "html";
  const run = await observeRun(await namedFolder(flags));
  refuseToReplaceInput(flags.output, run.folder.journal, ...planFilesOf(run.state));
  // A page is of no use on a terminal.
  const fallback =
    format === "html" && !flags.output && process.stdout.isTTY ? join(run.folder.path, "report.html") : undefined;
  await writeDocument(flags.output ?? fallback, await WRITERS[format](run, Date.now()));
  if (fallback) printLines(process.stdout, [shortPath(fallback)]);
  return EXIT.success;
}
