// The live page: the list of runs, or one run.

import type { NodeRow } from "../../view/page/model.ts";
import { addressHash, openedAt } from "../../view/page/parts/address.ts";
import { AnswerForm } from "./answers.tsx";
import { StoryChanges } from "./diff.tsx";
import "@xterm/xterm/css/xterm.css";
import "../../view/page/styles/page.css";
import "./live.css";
import { render } from "preact";
import { useContext, useEffect } from "preact/hooks";
import type { GraphView, RunView } from "../../view/page/model.ts";
import { AddressContext, useBrowserAddress } from "../../view/page/parts/address.ts";
import { RunPage } from "../../view/page/parts/run-page.tsx";
import { useShown } from "../../view/page/parts/shown.ts";
import { headline } from "../../view/page/wording.ts";
import { Actions, Offers } from "./actions.tsx";
import { connection, useConnection } from "./connection.ts";
import { OpenNode } from "./open-node.tsx";
import { RunList } from "./run-list.tsx";
import { TopBar } from "./top-bar.tsx";

function Run({ view, graph }: { view: RunView; graph: GraphView | undefined }) {
  const { where } = useContext(AddressContext);
  const { node } = where;
  const shown = useShown(view, connection.now());
  const { id: run, offers } = view.head;
  const controls = {
    ofRun: <Offers run={run} offers={offers} />,
    answerOf: (row: NodeRow) => <AnswerForm run={run} row={row} />,
    offersOf: (row: NodeRow) => (
      <Offers
        run={run}
        row={row}
        offers={row.story?.offers ?? []}
        retry={row.status === "succeeded" ? "redo" : "retry"}
      >
        {(row.question ?? row.story?.offers.find(({ type }) => type === "say")) && (
          <a class="button" href={addressHash({ ...where, ...openedAt(row.id) })}>
            Reply
          </a>
        )}
      </Offers>
    ),
    changesOf: (row: NodeRow) => <StoryChanges run={run} row={row} />,
  };
  return (
    <>
      <RunPage shown={shown} graph={graph} controls={controls} />
      {node !== undefined && <OpenNode key={node} shown={shown} id={node} />}
    </>
  );
}

function App() {
  useConnection();
  const address = useBrowserAddress();
  const { run, node } = address.where;
  const { runs: list } = connection.latest;
  const { view, graph, problem } = run === undefined ? {} : connection.runOf(run);
  // An open node says itself what it needs.
  useEffect(() => (node === undefined || !view ? connection.watch({ run }) : undefined));
  useEffect(() => (run === undefined ? undefined : scrollTo(0, 0)), [run]);
  const subject = view ? headline(view.head) : list?.project;
  return (
    <AddressContext.Provider value={address}>
      <TopBar subject={subject} />
      <Actions>
        {run === undefined && list ? (
          <RunList runs={list.runs} />
        ) : view && problem === undefined ? (
          <Run key={run} view={view} graph={graph} />
        ) : (
          <main>
            <p class="empty">{problem ?? "Loading…"}</p>
          </main>
        )}
      </Actions>
    </AddressContext.Provider>
  );
}

// The list comes back to its place by itself, once it has been drawn.
history.scrollRestoration = "manual";
render(<App />, document.body);
