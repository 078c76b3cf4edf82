// The buttons and forms that steer a run. What throws work away asks first, and each result is told.

import { type ComponentChildren, createContext } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";
import type { NodeRow, Offer } from "../../view/page/model.ts";
import { AddressContext } from "../../view/page/parts/address.ts";
import { Modal } from "../../view/page/parts/basics.tsx";
import type { ActionResult, PageAction } from "../protocol.ts";
import { connection } from "./connection.ts";

const SHOWN_MS = 6000;

interface Steering {
  readonly result: ActionResult | undefined;
  dismiss(): void;
  /** Whether it was done. */
  act(action: PageAction, warning?: string, verb?: string): Promise<boolean>;
}

const SteeringContext = createContext<Steering>({ result: undefined, dismiss() {}, act: async () => false });

export const capitalised = (word: string) => word.charAt(0).toUpperCase() + word.slice(1);

interface ActionButtonProps {
  readonly isPrimary?: boolean;
  readonly isOff?: boolean;
  readonly onPress: () => void;
  readonly children: ComponentChildren;
}

/** After a first click or key, another button may stand in the same place. So the rest of a double click or of a held key is dropped. */
export function ActionButton({ isPrimary, isOff, onPress, children }: ActionButtonProps) {
  return (
    <button
      type="button"
      class={isPrimary ? "primary" : undefined}
      aria-disabled={isOff || undefined}
      onClick={({ detail }) => detail <= 1 && !isOff && onPress()}
      onKeyDown={(event) => event.repeat && event.key !== "Tab" && event.preventDefault()}
    >
      {children}
    </button>
  );
}

interface Asking {
  readonly text: string;
  readonly lines: readonly string[];
  readonly verb: string;
  reply(agrees: boolean): void;
}

/** A dialog covers the page, so it has one of its own. */
export function ResultNotice() {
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
  const [asking, setAsking] = useState<Asking | undefined>(undefined);
  const dismiss = () => setResult(undefined);
  useEffect(() => {
    const timer = result?.isDone ? setTimeout(dismiss, SHOWN_MS) : undefined;
    return () => clearTimeout(timer);
  }, [result]);
  const act = async (action: PageAction, warning?: string, verb: string = action.type) => {
    const agrees = (text: string, lines: readonly string[]) =>
      new Promise<boolean>((reply) => setAsking({ text, lines, verb, reply })).finally(() => setAsking(undefined));
    let outcome = !warning || (await agrees(warning, [])) ? await connection.act(action) : undefined;
    // If something has changed while the person read, the server asks again.
    while (outcome?.preview) {
      const { key: agreed, lines } = outcome.preview;
      outcome = (await agrees(outcome.message, lines)) ? await connection.act({ ...action, agreed }) : undefined;
    }
    setResult(outcome);
    return outcome?.isDone === true;
  };
  return (
    <SteeringContext.Provider value={{ result, dismiss, act }}>
      {children}
      {node === undefined && <ResultNotice />}
      {asking && (
        <Modal kind="confirm" label="Confirm" onClose={() => asking.reply(false)}>
          <h2>{asking.text}</h2>
          {asking.lines.length > 0 && <pre>{asking.lines.join("\n")}</pre>}
          <div class="joined">
            <ActionButton onPress={() => asking.reply(false)}>No</ActionButton>
            <ActionButton isPrimary onPress={() => asking.reply(true)}>
              Yes, {asking.verb}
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
export function useAct() {
  const { act } = useContext(SteeringContext);
  const [underWay, setUnderWay] = useState<readonly string[]>([]);
  const send = async (action: PageAction, warning?: string, verb?: string) => {
    const key = `${action.type} ${action.moment}`;
    if (underWay.includes(key)) return false;
    setUnderWay((keys) => [...keys, key]);
    return act(action, warning, verb).finally(() => setUnderWay((keys) => keys.filter((other) => other !== key)));
  };
  return { isBusy: underWay.length > 0, send };
}

interface OffersProps {
  readonly run: string;
  readonly row?: NodeRow;
  readonly offers: readonly Offer[];
  /** What a retry is called here. */
  readonly retry?: string;
  readonly children?: ComponentChildren;
}

export function Offers({ run, row, offers, retry = "retry", children }: OffersProps) {
  const { isBusy, send } = useAct();
  const buttons = offers.filter(({ type }) => type !== "say");
  // A question's own answer has the first claim to the word.
  const verbOf = (type: string) =>
    type !== "retry" ? type : row?.question?.choices.includes(type) ? "start anew" : retry;
  return (
    <div class="offers" aria-busy={isBusy}>
      {children}
      {buttons.map(({ type, warning }) => (
        <ActionButton
          key={type === "resume" ? "pause" : type}
          isPrimary={type === "resume"}
          onPress={() => send({ run, type, node: row?.id, moment: row?.moment }, warning, verbOf(type))}
        >
          {capitalised(verbOf(type))}
          {row ? "" : " run"}
        </ActionButton>
      ))}
    </div>
  );
}
