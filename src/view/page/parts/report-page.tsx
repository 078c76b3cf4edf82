// The whole of a report.

import { useContext } from "preact/hooks";
import type { Report } from "../model.ts";
import { AddressContext } from "./address.ts";
import { Attempts } from "./attempts.tsx";
import { NodeDialog } from "./node-dialog.tsx";
import { RunPage } from "./run-page.tsx";
import { useShown } from "./shown.ts";

export function ReportPage({ report }: { report: Report }) {
  const { node: id } = useContext(AddressContext).where;
  const shown = useShown(report, report.now);
  const node = report.nodes.find((each) => each.id === id);
  return (
    <>
      <RunPage shown={shown} graph={report.graph} />
      {id !== undefined && (
        <NodeDialog key={id} shown={shown} id={id} node={node}>
          {node && <Attempts node={node} logFolder={report.logFolder} />}
        </NodeDialog>
      )}
    </>
  );
}
