// The secrets that this process knows, and how text is rid of them. There is one set for the whole process, since any
// text that it shows may quote any node. secrets/ fills it.

import { literally } from "./literally.ts";

const STARS = "***";
/** Terminals and tea's own displays drop it. It pads the stars in a file, where every offset must stay what it is. */
const PADDING = "\x7f";
/** A program may colour a part of a secret, as grep does. */
const COLOUR = "(?:\x1b\\[[0-9;]*[mK])*";
const LEAST_LENGTH = 3;
/** A line of a secret that has several, or the start of one at which a log breaks off. */
const LEAST_PART = 8;
/** These name things for scripts, so they stay even where a secret is a plain word. */
const NAMING = /^(?:type|id|node|of|run_id|status|window|log|timestamp|needs|tears_down)$/;

const known = new Set<string>();
let patterns: { text: RegExp; bytes: RegExp; raw: string[] } | undefined;

const asBytes = (text: string) => Buffer.from(text).toString("latin1");

/** As a shell's trace, JSON, a URL or a header would spell it. */
function spellingsOf(secret: string): string[] {
  const lines = secret.split(/[\r\n]+/).map((line) => line.trim());
  const plain = lines.length > 1 ? lines.filter((line) => line.length >= LEAST_PART) : lines;
  const bytes = Buffer.from(secret);
  const encoded = [
    JSON.stringify(secret).slice(1, -1),
    encodeURIComponent(bytes.toString()),
    bytes.toString("base64").replace(/=+$/, ""),
  ];
  return [
    ...plain,
    ...plain.map((line) => line.replaceAll("'", "'\\''")),
    ...(secret.length >= LEAST_PART ? encoded : []),
  ];
}

export function addSecret(secret: string): void {
  if (secret.trim().length < LEAST_LENGTH || known.has(secret)) return;
  known.add(secret);
  patterns = undefined;
}

export const knownSecrets = (): ReadonlySet<string> => known;

function patternsNow() {
  const patternOf = (spellings: string[]) =>
    new RegExp(
      spellings
        .map((each) => each.split("").map(literally))
        .map((chars) => (chars.length > 200 ? chars.join("") : chars.join(COLOUR)))
        .join("|") || "(?!)",
      "g",
    );
  if (patterns) return patterns;
  // The longest first, or a secret that begins with another would keep its end.
  const all = [...new Set([...known].flatMap(spellingsOf))].sort((a, b) => b.length - a.length);
  patterns = { text: patternOf(all), bytes: patternOf(all.map(asBytes)), raw: all.map(asBytes) };
  return patterns;
}

export function masked(text: string): string {
  return known.size > 0 ? text.replace(patternsNow().text, STARS) : text;
}

/** Where secrets stand in a text, each as its start and its length. */
export function secretsAt(text: string): [number, number][] {
  return known.size > 0 ? [...text.matchAll(patternsNow().text)].map((found) => [found.index, found[0].length]) : [];
}

/** A copy of plain data in which every text is masked. */
export function maskedData<T>(data: T): T {
  if (known.size === 0) return data;
  if (typeof data === "string") return masked(data) as T;
  if (Array.isArray(data)) return data.map(maskedData) as T;
  if (typeof data !== "object" || data === null) return data;
  const fields = Object.entries(data).map(([name, value]) => [
    name,
    NAMING.test(name)
      ? value
      : name === "outputs" && value && !Array.isArray(value)
        ? Object.fromEntries(maskedData(Object.entries(value)))
        : maskedData(value),
  ]);
  return Object.fromEntries(fields);
}

/** How far a secret may reach beyond a part of a file. */
export const secretReach = () => (known.size > 0 ? 2 * (patternsNow().raw[0]?.length ?? 0) + 200 : 0);

/** In place, and with the same length. With `isEnd`, a secret at which the bytes break off counts too. Returns where it has masked. */
export function maskBytes(bytes: Buffer, isEnd: boolean): [start: number, length: number][] {
  if (known.size === 0) return [];
  const found = [...bytes.toString("latin1").matchAll(patternsNow().bytes)].map((each): [number, number] => [
    each.index,
    each[0].length,
  ]);
  const cover = ([start, length]: [number, number]) =>
    bytes.write(STARS.padEnd(length, PADDING), start, length, "latin1");
  found.forEach(cover);
  const begun = isEnd ? begunSecret(bytes) : 0;
  if (begun < LEAST_PART) return found;
  cover([bytes.length - begun, begun]);
  return [...found, [bytes.length - begun, begun]];
}

/** How many of the last bytes may be the start of a secret. */
export function begunSecret(bytes: Buffer): number {
  const { raw } = patternsNow();
  const tail = bytes.subarray(Math.max(0, bytes.length - (raw[0]?.length ?? 0))).toString("latin1");
  for (let at = 0; at < tail.length; at++)
    if (raw.some((each) => each[0] === tail[at] && each.startsWith(tail.slice(at)))) return tail.length - at;
  return 0;
}
