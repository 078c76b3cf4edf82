// Moving about in a log, and searching it. The server does both, so its size does not matter.

import { useContext, useRef, useState } from "preact/hooks";
import type { LogView } from "../../view/page/model.ts";
import { AddressContext } from "../../view/page/parts/address.ts";
import { marked } from "../../view/page/parts/log.tsx";
import { type Found, type Hit, PATHS } from "../protocol.ts";
import { addressOf, connection } from "./connection.ts";

/** A hit is shown with what led up to it. */
const BYTES_BEFORE_A_HIT = 240;

const sizeText = (bytes: number) => (bytes < 1e6 ? `${Math.round(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`);

interface LogToolsProps {
  readonly run: string;
  readonly node: string;
  readonly attempt: number;
  readonly log: LogView;
}

export function LogTools({ run, node, attempt, log }: LogToolsProps) {
  const { hrefTo, go } = useContext(AddressContext);
  const [found, setFound] = useState<(Found & { text: string }) | undefined>(undefined);
  const [word, setWord] = useState("");
  const requests = useRef(0);
  if (log.isMissing || (log.pieces.length === 0 && !log.part && !log.isWiped)) return null;
  const { from = 0, to = 0, size = 0 } = log.part ?? {};
  const names = { run, node, attempt: String(attempt) };
  const linkTo = (name: string, place?: number) => (
    <a href={hrefTo({ at: place === undefined ? undefined : `${attempt}:${place}` })}>{name}</a>
  );
  const placeOf = (hit: Hit, find: string) => ({ at: `${attempt}:${Math.max(0, hit.at - BYTES_BEFORE_A_HIT)}`, find });
  /** Undefined when it has failed, or a later one has begun. */
  const ask = async (text: string, line: number) => {
    const number = ++requests.current;
    setWord("Searching…");
    const reply = await connection.ask<Found>(PATHS.find, { ...names, text, line: String(line) });
    if (number === requests.current) setWord(reply ? "" : "tea ui did not reply.");
    return number === requests.current ? reply : undefined;
  };
  const search = async (text: string, line = 1, earlier: readonly Hit[] = []) => {
    const reply = text ? await ask(text, line) : undefined;
    if (reply || !text) setFound(reply && { ...reply, text, hits: [...earlier, ...reply.hits] });
    if (reply?.hits[0] && line === 1) go(placeOf(reply.hits[0], text));
  };
  const jump = async (typed: string) => {
    const [, number, isShare] = /^(\d+(?:\.\d+)?)(%?)$/.exec(typed.replace(/[\s,_]/g, "")) ?? [];
    if (!number) return setWord("Give the number of a line, or a share such as 50%.");
    const reply = isShare ? undefined : await ask("", Math.floor(Number(number)));
    const at = isShare ? Math.floor((size * Number(number)) / 100) : reply?.hits[0]?.at;
    if (at !== undefined) go({ at: isShare && at >= size ? undefined : `${attempt}:${at}` });
    else if (reply) setWord(`The log has no line ${number}.`);
  };
  const field = (label: string, onEnter: (text: string) => unknown) => (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      enterKeyHint="search"
      onKeyDown={({ key, currentTarget }) => key === "Enter" && onEnter(currentTarget.value)}
    />
  );
  return (
    <>
      <div class="log-tools">
        {field("Search the log", search)}
        {log.part && field("Go to line or %", jump)}
        {log.part && <span>{`${sizeText(from)} to ${sizeText(to)} of ${sizeText(size)}`}</span>}
        {from > 0 && linkTo("Start", 0)}
        {from > 0 && linkTo("Earlier", -from)}
        {to < size && linkTo("Later", to)}
        {(to < size || log.at) && linkTo("End")}
        <a href={addressOf(PATHS.log, names)} download>
          Download
        </a>
      </div>
      {(word || found?.hits.length === 0) && <p role="status">{word || "No line has that."}</p>}
      {found && found.hits.length > 0 && (
        <ol class="hits" aria-label="Lines found">
          {found.hits.map((hit) => (
            <li key={hit.line}>
              <a href={hrefTo(placeOf(hit, found.text))}>
                <i>{hit.line}</i> {marked(hit.text, found.text)}
              </a>
            </li>
          ))}
          {found.next !== undefined && (
            <li>
              <button type="button" onClick={() => search(found.text, found.next, found.hits)}>
                Find more
              </button>
            </li>
          )}
        </ol>
      )}
    </>
  );
}
