// The report as markup, so that it can be read where scripts are blocked, as in many CI systems.

import { renderToString } from "preact-render-to-string";
import type { Prerender } from "../model.ts";
import { ReportPage } from "./report-page.tsx";

export const reportMarkup: Prerender["reportMarkup"] = (report) => renderToString(<ReportPage report={report} />);
