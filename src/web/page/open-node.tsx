// The node that is open: what can be done with it, and its terminal, its attempts or its changes.

import { useContext, useEffect } from "preact/hooks";
import type { NodeRow } from "../../view/page/model.ts";
import { AddressContext } from "../../view/page/parts/address.ts";
import { Attempts } from "../../view/page/parts/attempts.tsx";
import { NodeDialog } from "../../view/page/parts/node-dialog.tsx";
import type { Shown } from "../../view/page/parts/shown.ts";
import type { LiveNode } from "../protocol.ts";
import { Offers, ResultNotice } from "./actions.tsx";
import { AnswerForm, noteSeen, Say } from "./answers.tsx";
import { connection } from "./connection.ts";
import { Diff } from "./diff.tsx";
import { LogTools } from "./log-tools.tsx";
import { NodeTerminal } from "./terminal.tsx";
import { LinkTrouble } from "./top-bar.tsx";

const TAB_NAMES = { log: "Log", terminal: "Terminal", changes: "Changes" };
type Tab = keyof typeof TAB_NAMES;

function tabsOf(node: LiveNode | undefined): Tab[] {
  return ["log", ...(node?.window ? (["terminal"] as const) : []), ...(node?.isTask ? (["changes"] as const) : [])];
}

/** What a person who is called there needs to see. */
function firstTab({ question, status }: NodeRow, { isTask }: LiveNode): Tab {
  if (question) return question.choices.length === 0 ? "terminal" : isTask ? "changes" : "log";
  return status === "running" ? "terminal" : "log";
}

export function OpenNode({ shown, id }: { shown: Shown; id: string }) {
  const { where, adjust, hrefTo } = useContext(AddressContext);
  const { node: told, diff } = connection.latest;
  const run = shown.head.id;
  const row = shown.byId.get(id);
  const node = told?.run === run && told.node.id === id ? told.node : undefined;
  const tabs = tabsOf(node);
  const tab = tabs.find((each) => each === (where.tab ?? (row && node && firstTab(row, node)))) ?? "log";
  useEffect(() => {
    connection.watch({ run, node: id, tab, at: where.at });
    // In the address, so that it does not change under the reader.
    if (node && row && !where.tab) adjust({ tab });
  });
  // Those of an earlier question are not what is being asked about.
  const isCurrent = diff?.run === run && diff.node === id && (!row?.question || diff.moment === row.moment);
  const changes = tab === "changes" && isCurrent ? diff : undefined;
  if (row && changes) noteSeen(run, row, changes.candidate);
  const controls = row && (
    <>
      <LinkTrouble />
      <AnswerForm run={run} row={row} isLoading={!node || (tab === "changes" && !changes)} />
      {node && <Offers run={run} row={row} offers={node.offers} />}
    </>
  );
  return (
    <NodeDialog shown={shown} id={id} node={node} controls={controls}>
      {row && !row.question?.takesNote && node?.offers.some(({ type }) => type === "say") && (
        <Say run={run} row={row} />
      )}
      {tabs.length > 1 && (
        <nav class="tabs" aria-label="Views of the node">
          {tabs.map((each) => (
            <a
              key={each}
              href={hrefTo({ tab: each, at: undefined, find: undefined })}
              aria-current={each === tab ? "page" : undefined}
            >
              {TAB_NAMES[each]}
            </a>
          ))}
        </nav>
      )}
      {node && tab === "log" && (
        <Attempts
          node={node}
          logFolder={node.logFolder}
          logTools={({ number }, log) => <LogTools run={run} node={id} attempt={number} log={log} />}
        />
      )}
      {node?.window && tab === "terminal" && <NodeTerminal key={node.window} window={node.window} />}
      {tab === "changes" &&
        (changes ? (
          <Diff key={row?.question && row.moment} files={changes.files} isAsked={!!row?.question} />
        ) : (
          <p class="empty">Loading…</p>
        ))}
      <ResultNotice />
    </NodeDialog>
  );
}
