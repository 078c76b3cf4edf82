// Follows a service's log until a line matches its `ready_log`.

import { StringDecoder } from "node:string_decoder";
import { stripVTControlCharacters } from "node:util";
import { readLogPart } from "../../system/files/log-file.ts";
import { SERVICE_MARK } from "./launch-script.ts";

const INTERVAL_MS = 100;
const CHUNK_BYTES = 2 ** 20;
/** Of a line that has no end yet, only this much is kept. */
const LONGEST_LINE = 8192;

/** Returns the function that ends it. */
export function watchReadyLog(log: string, pattern: string, onMatch: () => void): () => void {
  const wanted = new RegExp(pattern);
  const decoder = new StringDecoder();
  let [position, rest, hasBegun] = [0, "", false];
  const timer = setInterval(() => {
    const { bytes } = readLogPart(log, position, CHUNK_BYTES);
    if (bytes.length === 0) return;
    position += bytes.length;
    rest += decoder.write(bytes);
    if (!hasBegun && rest.includes(SERVICE_MARK)) {
      hasBegun = true;
      rest = rest.slice(rest.indexOf(SERVICE_MARK) + SERVICE_MARK.length);
    }
    const lines = rest.split(/[\r\n]+/);
    rest = lines.at(-1)?.slice(-LONGEST_LINE) ?? "";
    if (!hasBegun || !lines.some((line) => wanted.test(stripVTControlCharacters(line)))) return;
    clearInterval(timer);
    onMatch();
  }, INTERVAL_MS);
  timer.unref();
  return () => clearInterval(timer);
}
