// A node's attempts, each with its own command, its agent's actions, its log and its outputs.

import { type ComponentChildren, Fragment } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { AgentAction, AttemptView, LogView, NodeView, Pairs } from "../model.ts";
import { Badge, Facts } from "./basics.tsx";

const NEAR_THE_END = 30;
const ACTION_NAMES = { text: "said", tool: "used", denial: "was denied", retry: "tried again", needs_person: "asked" };

/** It stays at its end as it grows, unless the reader has scrolled up. */
function useFollowing<Kind extends HTMLElement>(content: unknown, startsAtTop = false) {
  const ref = useRef<Kind>(null);
  const isAtEnd = useRef(!startsAtTop);
  useLayoutEffect(() => {
    // A dialog has no size until it is open, which comes after this.
    queueMicrotask(() => isAtEnd.current && ref.current?.scrollTo(0, ref.current.scrollHeight));
  }, [content]);
  const onScroll = ({ currentTarget: { scrollHeight, scrollTop, clientHeight } }: { currentTarget: Kind }) => {
    isAtEnd.current = scrollHeight - scrollTop - clientHeight < NEAR_THE_END;
  };
  return { ref, onScroll, tabIndex: 0 };
}

function Log({ log: { pieces, part } }: { log: LogView }) {
  const content = useMemo(
    () =>
      pieces.map((piece, place) =>
        typeof piece === "string" ? (
          piece
        ) : (
          <span key={place} style={piece[1]}>
            {piece[0]}
          </span>
        ),
      ),
    [pieces],
  );
  return (
    <pre class="log" {...useFollowing<HTMLPreElement>(pieces, part?.from === 0)}>
      {content}
    </pre>
  );
}

function Actions({ actions }: { actions: readonly AgentAction[] }) {
  return (
    <ol class="actions" {...useFollowing<HTMLOListElement>(actions)}>
      {actions.map(({ at, kind, text }, place) => (
        <li key={place} class={kind}>
          <time>{new Date(at).toLocaleTimeString()}</time> <b>{ACTION_NAMES[kind]}</b> <span>{text}</span>
        </li>
      ))}
    </ol>
  );
}

function Texts({ texts }: { texts: Pairs }) {
  return (
    <>
      {texts.map(([name, text]) => (
        <Fragment key={name}>
          <h4>{name}</h4>
          <pre>{text}</pre>
        </Fragment>
      ))}
    </>
  );
}

function Outputs({ outputs }: { outputs: Pairs }) {
  return outputs.length > 0 ? (
    <>
      <h4>Outputs</h4>
      <Facts pairs={outputs} />
    </>
  ) : null;
}

interface AttemptsProps {
  readonly node: NodeView;
  readonly logFolder: string;
  readonly logTools?: (attempt: AttemptView) => ComponentChildren;
}

export function Attempts({ node, logFolder, logTools }: AttemptsProps) {
  return (
    <>
      {node.texts.length > 0 && (
        <section class="attempt">
          {node.attempts.length > 0 && <h3>As the plan has it now</h3>}
          <Texts texts={node.texts} />
        </section>
      )}
      <Outputs outputs={node.outputs} />
      {node.attempts.map((attempt) => {
        const { number, log, logFile, actions } = attempt;
        const isCut = log.part && log.part.to < log.part.size;
        return (
          <section key={logFile} class="attempt" aria-label={`Attempt ${number}`}>
            <h3>
              Attempt {number} <Badge status={attempt.status} /> <small>{attempt.ending}</small>
            </h3>
            <Facts pairs={attempt.facts} />
            <Texts texts={attempt.texts} />
            {actions.length > 0 && <h4>What the agent did</h4>}
            {actions.length > 0 && <Actions actions={actions} />}
            <h4>Log</h4>
            {log.isMissing && <p class="notice">The log's file is missing. It has been deleted or moved.</p>}
            {!log.isMissing && log.pieces.length === 0 && (
              <p>{log.isWiped ? "Nothing that it printed stayed on its screen." : "It has printed nothing."}</p>
            )}
            {log.pieces.length > 0 && <Log key={isCut ? log.part?.from : "end"} log={log} />}
            {logTools?.(attempt)}
            <p class="path">{logFolder + logFile}</p>
            <Outputs outputs={attempt.outputs} />
          </section>
        );
      })}
    </>
  );
}
