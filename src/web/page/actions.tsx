// The buttons and forms that steer a run. What throws work away asks first, and each result is told.

import { type ComponentChildren, createContext } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";
import type { NodeRow, Offer } from "../../view/page/model.ts";
import { AddressContext, openedAt } from "../../view/page/parts/address.ts";
import { Modal } from "../../view/page/parts/basics.tsx";
import type { Action, ActionResult } from "../protocol.ts";
import { connection } from "./connection.ts";

const SHOWN_MS = 6000;

interface Steering {
  readonly result: ActionResult | undefined;
  dismiss(): void;
  /** Whether it was done. */
  act(action: Action, warning?: string): Promise<boolean>;
}

const SteeringContext = createContext<Steering>({ result: undefined, dismiss() {}, act: async () => false });

const capitalised = (word: string) => word.charAt(0).toUpperCase() + word.slice(1);

interface ActionButtonProps {
  readonly isPrimary: boolean;
  readonly onPress: () => void;
  readonly children: ComponentChildren;
}

/** After a first click or key, another button may stand in the same place. So the rest of a double click or of a held key is dropped. */
function ActionButton({ isPrimary, onPress, children }: ActionButtonProps) {
  return (
    <button
      type="button"
      class={isPrimary ? "primary" : undefined}
      onClick={({ detail }) => detail <= 1 && onPress()}
      onKeyDown={(event) => event.repeat && event.key !== "Tab" && event.preventDefault()}
    >
      {children}
    </button>
  );
}

/** A dialog covers the page, so it has one of its own. */
export function Result() {
  const { result, dismiss } = useContext(SteeringContext);
  return (
    <div class="result" role="status">
      {result && (
        <p class={`notice ${result.isDone ? "succeeded" : "failed"}`}>
          <span class="text">{result.message}</span>
          <button type="button" aria-label="Dismiss" onClick={dismiss}>
            ×
          </button>
        </p>
      )}
    </div>
  );
}

export function Actions({ children }: { children: ComponentChildren }) {
  const { node } = useContext(AddressContext).where;
  const [result, setResult] = useState<ActionResult | undefined>(undefined);
  const [asking, setAsking] = useState<{ text: string; type: string; reply: (agrees: boolean) => void } | undefined>(
    undefined,
  );
  const dismiss = () => setResult(undefined);
  useEffect(() => {
    const timer = result?.isDone ? setTimeout(dismiss, SHOWN_MS) : undefined;
    return () => clearTimeout(timer);
  }, [result]);
  const act = async (action: Action, text?: string) => {
    const agrees = !text || (await new Promise<boolean>((reply) => setAsking({ text, type: action.type, reply })));
    setAsking(undefined);
    const outcome = agrees ? await connection.act(action) : undefined;
    setResult(outcome);
    return outcome?.isDone === true;
  };
  return (
    <SteeringContext.Provider value={{ result, dismiss, act }}>
      {children}
      {node === undefined && <Result />}
      {asking && (
        <Modal kind="confirm" label="Confirm" onClose={() => asking.reply(false)}>
          <h2>{asking.text}</h2>
          <div class="joined">
            <ActionButton isPrimary={false} onPress={() => asking.reply(false)}>
              No
            </ActionButton>
            <ActionButton isPrimary onPress={() => asking.reply(true)}>
              Yes, {asking.type}
            </ActionButton>
          </div>
        </Modal>
      )}
    </SteeringContext.Provider>
  );
}

/**
 * While one is under way, it is not sent again. Another is, since the page may show an effect before the reply has come.
 * A disabled button would lose the keyboard's focus.
 */
function useAct() {
  const { act } = useContext(SteeringContext);
  const [underWay, setUnderWay] = useState<readonly string[]>([]);
  const send = async (action: Action, warning?: string) => {
    const key = `${action.type} ${action.standing}`;
    if (underWay.includes(key)) return false;
    setUnderWay((keys) => [...keys, key]);
    return act(action, warning).finally(() => setUnderWay((keys) => keys.filter((other) => other !== key)));
  };
  return { isBusy: underWay.length > 0, send };
}

export function Offers({ run, row, offers }: { run: string; row?: NodeRow; offers: readonly Offer[] }) {
  const { isBusy, send } = useAct();
  const buttons = offers.filter(({ type }) => type !== "say");
  return (
    <div class="offers" aria-busy={isBusy}>
      {buttons.map(({ type, warning }) => (
        <ActionButton
          key={type === "resume" ? "pause" : type}
          isPrimary={type === "resume"}
          onPress={() => send({ run, type, node: row?.id, standing: row?.standing }, warning)}
        >
          {capitalised(type)}
          {row ? "" : " run"}
        </ActionButton>
      ))}
    </div>
  );
}

export function Answer({ run, row }: { run: string; row: NodeRow }) {
  const { hrefTo } = useContext(AddressContext);
  const { isBusy, send } = useAct();
  const [text, setText] = useState("");
  const { id: node, name, question, standing } = row;
  if (!question) return null;
  if (question.choices.length === 0)
    return (
      <div class="reply">
        <a href={hrefTo(openedAt(node, "terminal"))}>Answer in its terminal</a>
      </div>
    );
  const answer = async (choice: string) =>
    (await send({ run, type: "answer", node, standing, choice, text })) && setText("");
  return (
    <div class="reply" aria-busy={isBusy}>
      {question.takesNote && (
        <input
          aria-label={`Note for ${name}`}
          placeholder={question.choices[0] === "reply" ? "Your reply" : "A note, if you like"}
          value={text}
          onInput={({ currentTarget }) => setText(currentTarget.value)}
        />
      )}
      {question.choices.map((choice, place) => (
        <ActionButton key={choice} isPrimary={place === 0} onPress={() => answer(choice)}>
          {capitalised(choice)}
        </ActionButton>
      ))}
    </div>
  );
}

export function Say({ run, row }: { run: string; row: NodeRow }) {
  const { isBusy, send } = useAct();
  const [text, setText] = useState("");
  const say = async (event: Event) => {
    event.preventDefault();
    if (await send({ run, type: "say", node: row.id, text })) setText("");
  };
  return (
    <form class="reply" aria-busy={isBusy} onSubmit={say}>
      <input
        aria-label="Message for the agent"
        placeholder="Tell the agent something"
        value={text}
        onInput={({ currentTarget }) => setText(currentTarget.value)}
      />
      <button type="submit">Say</button>
    </form>
  );
}
