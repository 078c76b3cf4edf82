// The node that is open: what can be done with it, and its terminal, its attempts or its changes.

import { useContext, useEffect } from "preact/hooks";
import type { AttemptView, NodeRow } from "../../view/page/model.ts";
import { AddressContext } from "../../view/page/parts/address.ts";
import { Attempts } from "../../view/page/parts/attempts.tsx";
import { NodeDialog } from "../../view/page/parts/node-dialog.tsx";
import type { Shown } from "../../view/page/parts/run-page.tsx";
import { type LiveNode, LOG_PART_BYTES, PATHS } from "../protocol.ts";
import { Answer, Offers, Result, Say } from "./actions.tsx";
import { addressOf, connection } from "./connection.ts";
import { Diff } from "./diff.tsx";
import { NodeTerminal } from "./terminal.tsx";
import { LinkTrouble } from "./top-bar.tsx";

const TAB_NAMES = { log: "Log", terminal: "Terminal", changes: "Changes" };
type Tab = keyof typeof TAB_NAMES;

const sizeText = (bytes: number) => (bytes < 1e6 ? `${Math.round(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`);

function tabsOf(node: LiveNode | undefined): Tab[] {
  return ["log", ...(node?.window ? (["terminal"] as const) : []), ...(node?.isTask ? (["changes"] as const) : [])];
}

/** What a person who is called there needs to see. */
function firstTab({ question, status }: NodeRow, { isTask }: LiveNode): Tab {
  if (question) return question.choices.length === 0 ? "terminal" : isTask ? "changes" : "log";
  return status === "running" ? "terminal" : "log";
}

function LogTools({ run, node, attempt: { number, log } }: { run: string; node: string; attempt: AttemptView }) {
  const { hrefTo } = useContext(AddressContext);
  if (log.isMissing || (log.pieces.length === 0 && !log.part && !log.isWiped)) return null;
  const { from = 0, to = 0, size = 0 } = log.part ?? {};
  const linkTo = (name: string, start?: number) => (
    <a href={hrefTo({ at: start === undefined ? undefined : `${number}:${Math.max(0, start)}` })}>{name}</a>
  );
  return (
    <p class="log-tools">
      {log.part && <span>{`${sizeText(from)} to ${sizeText(to)} of ${sizeText(size)}`}</span>}
      {from > 0 && linkTo("Start", 0)}
      {from > 0 && linkTo("Earlier", from - LOG_PART_BYTES)}
      {to < size && linkTo("Later", from + LOG_PART_BYTES)}
      {to < size && linkTo("End")}
      <a href={addressOf(PATHS.log, { run, node, attempt: String(number) })} download>
        Download
      </a>
    </p>
  );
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
  const controls = row && (
    <>
      <LinkTrouble />
      <Answer run={run} row={row} />
      {node && <Offers run={run} row={row} offers={node.offers} />}
    </>
  );
  return (
    <NodeDialog shown={shown} id={id} node={node} controls={controls}>
      {row && node?.offers.some(({ type }) => type === "say") && <Say run={run} row={row} />}
      {tabs.length > 1 && (
        <nav class="tabs" aria-label="Views of the node">
          {tabs.map((each) => (
            <a key={each} href={hrefTo({ tab: each, at: undefined })} aria-current={each === tab ? "page" : undefined}>
              {TAB_NAMES[each]}
            </a>
          ))}
        </nav>
      )}
      {node && tab === "log" && (
        <Attempts
          node={node}
          logFolder={node.logFolder}
          logTools={(attempt) => <LogTools run={run} node={id} attempt={attempt} />}
        />
      )}
      {node?.window && tab === "terminal" && <NodeTerminal key={node.window} window={node.window} />}
      {tab === "changes" &&
        (diff?.run === run && diff.node === id ? <Diff files={diff.files} /> : <p class="empty">Loading…</p>)}
      <Result />
    </NodeDialog>
  );
}
