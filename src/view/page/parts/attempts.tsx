// A node's attempts, each with its own command, its agent's actions, its log and its outputs.

import { type ComponentChildren, Fragment } from "preact";
import type { AgentAction, AttemptView, LogView, NodeView, Pairs } from "../model.ts";
import { shownDate } from "../wording.ts";
import { Badge, Facts } from "./basics.tsx";
import { Log, useFollowing } from "./log.tsx";

const ACTION_NAMES = { text: "said", tool: "used", denial: "was denied", retry: "tried again", needs_person: "asked" };

const timeOfDay = (time: number) => new Date(time).toLocaleTimeString();

function Actions({ actions }: { actions: readonly AgentAction[] }) {
  const { shown, box } = useFollowing<HTMLOListElement, readonly AgentAction[]>(actions);
  return (
    <ol class="actions" {...box}>
      {shown.map(({ at, kind, text }, place) => (
        <li key={place} class={kind}>
          <time>{timeOfDay(at)}</time> <b>{ACTION_NAMES[kind]}</b> <span>{text}</span>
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
  readonly logTools?: (attempt: AttemptView, shown: LogView) => ComponentChildren;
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
      {node.attempts.map((attempt, place) => {
        const { number, log, logFile, actions, startedAt, endedAt } = attempt;
        const when = `${shownDate(startedAt)}${endedAt === undefined ? "" : `, until ${timeOfDay(endedAt)}`}`;
        return (
          <section key={logFile} class="attempt" aria-label={`Attempt ${number}`}>
            <h3>
              Attempt {number} <Badge status={attempt.status} /> <small>{attempt.ending}</small>
            </h3>
            <Facts pairs={[["Started", when], ...attempt.facts]} />
            <Texts texts={attempt.texts} />
            {(actions.length > 0 || attempt.lacksActions) && <h4>What the agent did</h4>}
            {attempt.lacksActions && <p>Its earlier actions are left out here. Its log has them all.</p>}
            {actions.length > 0 && <Actions actions={actions} />}
            <h4>Log</h4>
            {log.isMissing && <p class="notice">The log's file is missing. It has been deleted or moved.</p>}
            {!log.isMissing && log.pieces.length === 0 && (
              <p>{log.isWiped ? "Nothing that it printed stayed on its screen." : "It has printed nothing."}</p>
            )}
            <Log
              log={log}
              isCause={place === 0 && attempt.status === "failed"}
              tools={(shown) => logTools?.(attempt, shown)}
            />
            <p class="path">{logFolder + logFile}</p>
            <Outputs outputs={attempt.outputs} />
          </section>
        );
      })}
    </>
  );
}
