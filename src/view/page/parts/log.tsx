// A log in its box. It follows the end as the log grows, and stands still while somebody reads.

import type { ComponentChildren } from "preact";
import { useContext, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { literally } from "../../../text/literally.ts";
import type { LogPiece, LogView } from "../model.ts";
import { AddressContext } from "./address.ts";

const NEAR_THE_END = 30;

/**
 * What is shown is the end of something that grows, so its first lines leave as new ones come. Once the reader has
 * scrolled up or selected text, `shown` is therefore held as it was.
 */
export function useFollowing<Box extends HTMLElement, Content>(content: Content, follows = true) {
  const ref = useRef<Box>(null);
  const [isAway, setAway] = useState(false);
  const held = useRef(content);
  const selection = typeof document === "undefined" ? null : document.getSelection();
  const isSelecting = selection?.isCollapsed === false && ref.current?.contains(selection.anchorNode);
  if (!follows || !(isAway || isSelecting)) held.current = content;
  const shown = held.current;
  const toEnd = () => ref.current?.scrollTo(0, ref.current.scrollHeight);
  // A dialog has no size until it is open, which comes after this.
  useLayoutEffect(() => void (follows && !isAway && queueMicrotask(toEnd)), [shown]);
  const onScroll = ({ currentTarget: { scrollHeight, scrollTop, clientHeight } }: { currentTarget: Box }) =>
    setAway(scrollHeight - scrollTop - clientHeight >= NEAR_THE_END);
  const follow = () => {
    selection?.removeAllRanges();
    toEnd();
    setAway(false);
  };
  return { shown, follow, toEnd, box: { ref, onScroll, tabIndex: 0 } };
}

export function marked(text: string, wanted: string | undefined): ComponentChildren {
  if (!wanted) return text;
  const parts = text.split(new RegExp(`(${literally(wanted)})`, "i"));
  return parts.map((part, place) => (place % 2 === 1 ? <mark key={place}>{part}</mark> : part));
}

function drawn(piece: LogPiece, place: number, wanted: string | undefined): ComponentChildren {
  if (typeof piece === "string") return marked(piece, wanted);
  if (!("drawnOver" in piece))
    return (
      <span key={place} style={piece[1]}>
        {marked(piece[0], wanted)}
      </span>
    );
  const { length } = piece.drawnOver;
  const text = `${piece.drawnOver.join("\n")}\n`;
  return (
    <details key={place} open={!!wanted && text.toLowerCase().includes(wanted.toLowerCase())}>
      <summary data-label={length === 1 ? "1 line that was drawn over" : `${length} lines that were drawn over`} />
      {marked(text, wanted)}
    </details>
  );
}

interface LogProps {
  readonly log: LogView;
  /** Its end says why the node has failed, so it is brought into view. */
  readonly isCause: boolean;
  readonly tools: (shown: LogView) => ComponentChildren;
}

export function Log({ log, isCause, tools }: LogProps) {
  const { find } = useContext(AddressContext).where;
  const { shown, follow, toEnd, box } = useFollowing<HTMLPreElement, LogView>(log, log.at === undefined);
  const { pieces, part, at } = shown;
  const content = useMemo(() => pieces.map((piece, place) => drawn(piece, place, find)), [pieces, find]);
  const [isThere, wasPlaced] = [pieces.length > 0, useRef(false)];
  useLayoutEffect(() => {
    const isMoved = wasPlaced.current || at !== undefined;
    wasPlaced.current = isThere;
    queueMicrotask(() => {
      // The part before another is read on from its end.
      if (at === undefined || at.includes("-")) toEnd();
      else box.ref.current?.scrollTo(0, 0);
      if (isMoved || isCause) box.ref.current?.scrollIntoView({ block: "nearest" });
    });
  }, [at, isThere]);
  const hasGrown = shown !== log && JSON.stringify(pieces.at(-1)) !== JSON.stringify(log.pieces.at(-1));
  return (
    <>
      {tools(shown)}
      {part && part.from > 0 && <p class="cut">The log's start is not shown here.</p>}
      {isThere && (
        <pre class="log" {...box}>
          {content}
        </pre>
      )}
      {part && part.to < part.size && <p class="cut">The log goes on after this.</p>}
      {hasGrown && (
        <p>
          <button type="button" onClick={follow}>
            Follow the new output
          </button>
        </p>
      )}
    </>
  );
}
