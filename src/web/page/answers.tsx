// Answers to a node's question, and messages for its agent. A press counts only for what the person had before them.

import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { NodeRow, Question } from "../../view/page/model.ts";
import { AddressContext, openedAt } from "../../view/page/parts/address.ts";
import { ActionButton, capitalised, useAct } from "./actions.tsx";
import { connection } from "./connection.ts";

/** Longer than a double tap, and than a hand takes to stop. */
const SETTLE_MS = 800;

/** The changes that were last on screen, by run, node and question. */
const seen = new Map<string, string>();

const keyOf = (...parts: string[]) => JSON.stringify(parts);

export function noteSeen(run: string, { id, moment }: NodeRow, candidate: string): void {
  seen.set(keyOf(run, id, moment), candidate);
}

let pressedAt = -Infinity;
addEventListener("pointerup", () => (pressedAt = performance.now()), true);

function placeOf(element: Element | null): number {
  return element instanceof HTMLElement ? element.offsetTop + placeOf(element.offsetParent) : 0;
}

/** False for a moment after the buttons have come, moved or got another meaning, since a press then was meant for something else. */
function useSettled(meaning: string) {
  const ref = useRef<HTMLDivElement>(null);
  const last = useRef<{ meaning: string; place: number; until: number } | undefined>(undefined);
  const [, setDrawn] = useState(0);
  const redraw = () => setDrawn((count) => count + 1);
  const isSettled = () => last.current?.meaning === meaning && performance.now() >= last.current.until;
  const wasSettled = isSettled();
  useLayoutEffect(() => {
    const [place, now] = [placeOf(ref.current), performance.now()];
    // Nobody was aiming at a page that has only just been drawn, unless their press has led to it.
    const isFirstSight = !last.current && now - connection.runShownAt < SETTLE_MS / 4 && now - pressedAt > SETTLE_MS;
    if (last.current?.meaning !== meaning || last.current.place !== place)
      last.current = { meaning, place, until: isFirstSight ? 0 : now + SETTLE_MS };
    if (wasSettled !== isSettled()) redraw();
    const timer = isSettled() ? undefined : setTimeout(redraw, last.current.until - now + 1);
    return () => clearTimeout(timer);
  });
  return { ref, isSettled: wasSettled };
}

/** The run's page, the node's dialog and Say all show the same one. It outlasts a reload, which a phone does unasked. */
function useNote(run: string, { id }: NodeRow): [string, (text: string) => void] {
  const key = keyOf("note", run, id);
  return [
    sessionStorage.getItem(key) ?? "",
    (text) => {
      sessionStorage.setItem(key, text);
      connection.onChange();
    },
  ];
}

interface Outcome {
  readonly verb: string;
  readonly choice: string;
  readonly note: "needed" | "sent" | "kept back";
  readonly warning?: string;
}

/** Whether rejected work goes back to its agent or fails rests on the note alone, so each has a button of its own. */
function outcomesOf({ choices, isAboutWork, takesNote }: Question, name: string): Outcome[] {
  return choices.flatMap((choice): Outcome[] => {
    if (choice !== "reject" || !isAboutWork)
      return [
        { verb: choice === "handoff" ? "hand off" : choice, choice, note: choice === "reply" ? "needed" : "sent" },
      ];
    const warning = `Give up on ${name}? It fails, nothing is merged, and its work is kept.`;
    const giveUp = { verb: "give up", choice, note: "kept back", warning } as const;
    return takesNote ? [{ verb: "send back", choice, note: "needed" }, giveUp] : [giveUp];
  });
}

function Choices({ run, row, question, isLoading }: AnswerProps & { question: Question }) {
  const { isBusy, send } = useAct();
  const [text, setText] = useNote(run, row);
  const { id: node, name, moment } = row;
  const candidate = seen.get(keyOf(run, node, moment));
  const { ref, isSettled } = useSettled(`${moment} ${candidate}`);
  const { where, hrefTo } = useContext(AddressContext);
  const isUnread = question.isAboutWork && candidate === undefined && where.node !== node;
  const outcomes = outcomesOf(question, name).filter(({ choice }) => !(isUnread && choice === "approve"));
  const answer = async ({ verb, choice, note, warning }: Outcome) => {
    const sent = note === "kept back" || !question.takesNote ? "" : text;
    if ((await send({ run, type: "answer", node, moment, candidate, choice, text: sent }, warning, verb)) && sent)
      setText("");
  };
  const needsNote = outcomes.find(({ note }) => note === "needed")?.verb;
  return (
    <div class="reply" aria-busy={isBusy}>
      {question.takesNote && (
        <textarea
          aria-label={`Note for ${name}`}
          rows={2}
          placeholder={
            needsNote === "reply"
              ? "Your reply"
              : needsNote
                ? "What should it change? Send back needs this."
                : "A note, if you like"
          }
          value={text}
          onInput={({ currentTarget }) => setText(currentTarget.value)}
        />
      )}
      <div class="offers" ref={ref}>
        {isUnread && (
          <a class="button" href={hrefTo(openedAt(node, "changes"))}>
            Read the changes
          </a>
        )}
        {outcomes.map((outcome, place) => (
          <ActionButton
            key={`${moment} ${outcome.verb}`}
            isPrimary={place === 0 && !isUnread}
            isOff={!isSettled || isLoading || connection.isBroken || (outcome.note === "needed" && !text.trim())}
            onPress={() => answer(outcome)}
          >
            {capitalised(outcome.verb)}
          </ActionButton>
        ))}
      </div>
    </div>
  );
}

interface AnswerProps {
  readonly run: string;
  readonly row: NodeRow;
  /** What the question is about is not on screen yet. */
  readonly isLoading?: boolean;
}

export function AnswerForm(props: AnswerProps) {
  const { hrefTo } = useContext(AddressContext);
  const { id, question } = props.row;
  if (!question) return null;
  if (question.choices.length > 0) return <Choices {...props} question={question} />;
  return (
    <div class="reply">
      <a href={hrefTo(openedAt(id, "terminal"))}>Answer in its terminal</a>
    </div>
  );
}

export function Say({ run, row }: { run: string; row: NodeRow }) {
  const { isBusy, send } = useAct();
  const [text, setText] = useNote(run, row);
  const say = async () => (await send({ run, type: "say", node: row.id, text })) && setText("");
  return (
    <div class="reply" aria-busy={isBusy}>
      <textarea
        aria-label="Message for the agent"
        rows={1}
        placeholder="Tell the agent something"
        value={text}
        onInput={({ currentTarget }) => setText(currentTarget.value)}
      />
      <ActionButton isOff={!text.trim()} onPress={say}>
        Say
      </ActionButton>
    </div>
  );
}
