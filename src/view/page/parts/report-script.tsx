// The report's script. It draws the page anew from the data in the file, and makes it answer.

import "../styles/page.css";
import { render } from "preact";
import type { Report } from "../model.ts";
import { AddressContext, useBrowserAddress } from "./address.ts";
import { ReportPage } from "./report-page.tsx";

const report: Report = JSON.parse(document.getElementById("report")?.textContent ?? "");

function App() {
  return (
    <AddressContext.Provider value={useBrowserAddress()}>
      <ReportPage report={report} />
    </AddressContext.Provider>
  );
}

document.body.replaceChildren();
document.body.className = "";
render(<App />, document.body);
